"""How quickly a user's own agent is served, on one core.

python experiments/recipes/time_own_agents.py
"""

import tempfile

import card_agents
from card_envs import Table
from card_experiments import evaluate
from card_experiments.analysis import record
from card_experiments.benchmarks.timing import on_one_core, rate


class Trivial(card_agents.Player):
    decisions = 0

    def choose(self, table: Table) -> str:
        Trivial.decisions += 1
        return table.legal_moves()[0]


def decisions(game: str) -> int:
    before = Trivial.decisions
    evaluate(game, Trivial, "greedy", games=1000)
    return Trivial.decisions - before


def report(game: str) -> None:
    print(f"{game}: {rate(lambda: decisions(game), 1):,.0f} decisions a second of a trivial Player")
    with tempfile.TemporaryDirectory() as folder:
        recording = record(game, "greedy", games=2000, out=folder)
        for encoding in ("cards", "moves"):
            rows = rate(lambda name=encoding: len(recording.arrays(name).action), 1)
            print(f"{game}: {rows:,.0f} rows a second from arrays({encoding!r})")


if __name__ == "__main__":
    with on_one_core():
        for name in ("survive", "supply"):
            report(name)
