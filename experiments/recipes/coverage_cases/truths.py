"""Small games of every kind, and their figures as exact sums over the whole tree."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import card_agents
import card_envs
from card_agents import Agent
from card_envs import toolkit
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.equilibria.asking import plans_of
from card_experiments.equilibria.tree import Tree, build_tree

EXAMPLES = Path(__file__).parents[3] / "examples"
GAMBLE, TOP, JACKPOT = 1, 3, 50


class Gamble(toolkit.State):
    """Each seat has a secret number from 0 to 2, and in turn holds it or gambles it for 0 or 3."""

    number = toolkit.number(0, TOP, per_seat=True, seen_by="owner")
    has_gambled = toolkit.flag(per_seat=True)
    is_lucky = toolkit.flag()


def _deal(game: Any) -> None:
    for seat in range(game.players):
        game.number[seat] = toolkit.random_below(game, TOP)


def _is_legal(game: Any, move: int) -> bool:
    return True


def _play(game: Any, move: int) -> None:
    if move == GAMBLE:
        game.has_gambled[game.to_move] = True
        game.number[game.to_move] = TOP * toolkit.random_below(game, 2)
    game.to_move = game.to_move + 1 if game.to_move + 1 < game.players else toolkit.GAME_OVER
    if game.has_jackpot and game.to_move == toolkit.GAME_OVER:
        game.is_lucky = toolkit.random_below(game, JACKPOT) == 0


def _redeal(game: Any, seat: int) -> None:
    for other in range(game.players):
        if other != seat:
            dealt, gambled = toolkit.random_below(game, TOP), TOP * toolkit.random_below(game, 2)
            game.number[other] = gambled if game.has_gambled[other] else dealt


def _highest_wins(game: Any, seat: int) -> Any:
    winners = 0
    for other in range(game.players):
        winners |= toolkit.only(other) if game.number[other] == max(game.number) else 0
    return toolkit.reward_of_winners(game, seat, winners)


def _total(game: Any, seat: int) -> Any:
    return sum(game.number) * (JACKPOT if game.is_lucky else 1) / game.players


def _options(players: int, least: int, most: int) -> list[Any]:
    seats = toolkit.Option("players", players, "", least, most)
    return [seats, toolkit.Option("has_jackpot", False, "One game in 50 pays 50 times as much.")]


GAMBLES: dict[str, dict[str, Any]] = {
    "gamble": {"returns": _highest_wins, "options": _options(2, 2, 6)},
    "team_gamble": {
        "returns": _highest_wins, "options": _options(4, 4, 4), "teams": [(0, 2), (1, 3)],
    },
    "shared_gamble": {
        "returns": _total, "options": _options(1, 1, 3), "payoff": "shared",
        "largest_return": TOP * JACKPOT,
    },
}  # fmt: skip


class Figures(NamedTuple):
    """Expectations, by seat."""

    score: Array
    share: Array
    mean_return: Array


@dataclass(frozen=True)
class Small:
    """A game under some options. It is registered, and its tree is built, on first use."""

    title: str
    name: str
    pairs: tuple[tuple[str, Any], ...] = ()

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.pairs)

    @property
    def game(self) -> str:
        if self.name not in card_envs.registry.GAMES:
            if self.name in GAMBLES:
                card_envs.register_game(
                    self.name, state=Gamble, moves=["hold", "gamble"], set_up=_deal,
                    legal=_is_legal, play=_play, redeal=_redeal, **GAMBLES[self.name],
                )  # fmt: skip
            elif self.name == "kuhn":
                card_envs.load_game(EXAMPLES / f"{self.name}.py")
        return self.name

    @functools.cached_property
    def tree(self) -> Tree:
        return build_tree(Ruleset(self.game, self.options), with_examples=True)

    def mixer(self, chance: float) -> Agent:
        """It makes its last legal move with this chance, and otherwise any other."""
        counts = np.diff(self.tree.firsts)
        policy = np.append(1, np.repeat((1 - chance) / np.maximum(counts - 1, 1), counts))
        policy[self.tree.firsts[1:] - 1] = np.where(counts > 1, chance, 1)
        return self.tree.agent(f"mixer {chance:.6f}", policy)

    def figures(self, lineup: Sequence[Any]) -> Figures:
        tree, outcome = self.tree, self.tree.rules.outcome
        plans = [plans_of(tree, card_agents.load(one, self.game), 0).rows[0] for one in lineup]
        made = [plan[own] for plan, own in zip(plans, tree.sequences.T, strict=True)]
        chances = tree.chances * np.prod(made, axis=0)
        returns = (tree.payoffs / tree.chances[:, None]).round(9)
        parts = outcome.half_points(returns) / 2, outcome.shares(returns), returns
        return Figures(*(chances @ part for part in parts))

    def against(self, agent: Any, opponent: Any, partner: Any = None) -> Figures:
        """The agent's own, averaged over its sides, or with a partner over its seats."""
        rules, found = self.tree.rules, []
        for side in rules.outcome.sides:
            for held in [(seat,) for seat in side] if partner else [side]:
                lineup = [
                    agent if seat in held else partner if seat in side else opponent
                    for seat in range(rules.players)
                ]
                found.append(np.array(self.figures(lineup))[:, held[0]])
        return Figures(*np.mean(found, axis=0))


KUHN, LEDUC = Small("Kuhn poker", "kuhn"), Small("Leduc", "leduc")
KUHN_FOR_3 = Small("Kuhn poker for 3", "kuhn", (("players", 3),))
FOR_2, FOR_4, FOR_6 = (Small(f"Gamble for {n}", "gamble", (("players", n),)) for n in (2, 4, 6))
TEAMS = Small("Gamble for teams", "team_gamble")
SOLO = Small("Gamble alone, with a jackpot", "shared_gamble", (("has_jackpot", True),))
SHARED = Small("Gamble for 3 together", "shared_gamble", (("players", 3),))
