"""Time `card-envs record` and `card-envs balance`, start-up included. Use a quiet machine.

python experiments/recipes/time_analysis.py
"""

import tempfile
from pathlib import Path

from time_evaluation import cost

from card_experiments.recordings.storage import count_rows

MOVES, TRIAL_GAMES = 10_000_000, 5000
CHANGES = {"survive": "same_suit", "supply": "tweaks"}


def main() -> None:
    for game, change in CHANGES.items():
        with tempfile.TemporaryDirectory() as name:
            folder, report = Path(name) / "games", Path(name) / "report.html"
            # This also fills the compile cache.
            trial = Path(name) / "trial"
            cost("record", game, "greedy", "--games", TRIAL_GAMES, "--out", trial)
            moves_a_game = count_rows(trial, "moves") / TRIAL_GAMES
            games = round(1.03 * MOVES / moves_a_game, -3)
            recording = cost("record", game, "greedy", "--games", int(games), "--out", folder)
            size = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
            moves = count_rows(folder, "moves")
            print(
                f"{game}: {games:,.0f} games, {moves:,} moves: {recording}, {size:.0f} MB on disk"
            )

            study = "balance", game, "--vs", change, "--out", report
            cost(*study, "--games", 10)
            print(f"{game}: default balance against {change}: {cost(*study)}")
            print(f"{game}: the same with --train: {cost(*study, '--train')}")
            if game == "supply":
                search = "balance", game, "--find", "bonus_health", "--out", report
                print(f"{game}: balance --find bonus_health: {cost(*search)}")


if __name__ == "__main__":
    main()
