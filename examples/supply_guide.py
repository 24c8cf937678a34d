"""The strategy guide to Supply, docs/supply-guide.md, as a player.

python examples/supply_guide.py 2000
card-envs play supply --opponent examples.supply_guide:Guide
"""

import itertools
import sys

import card_agents
from card_envs import Table
from card_experiments import evaluate

RULES = (
    "diamonds first", "no small cards", "money early", "fresh row",
    "money to buy", "attack to land",
)  # fmt: skip
FACES = {"A": 1, "J": 1, "Q": 10, "K": 10, "joker": 0}
EARLY_TURNS = 6  # three each


def value(card: str) -> int:
    return FACES[card[:-1]] if card[:-1] in FACES else int(card[:-1])


def price(card: str) -> int:
    return 15 if card[:-1] in FACES else value(card)


def total(cards: list[str], suits: str) -> int:
    return sum(value(card) for card in cards if card[-1] in suits)


class Guide(card_agents.Player):
    def __init__(self, without: str = "") -> None:
        """`without` names a rule to leave out, to see what it is worth."""
        self.rules = set(RULES) - {without}

    def start(self, seat: int, seed: int) -> None:
        self.seat, self.plan = seat, []

    def choose(self, table: Table) -> str:
        moves = table.legal_moves()
        obvious = [move for move in moves if move.startswith(("play Q", "break"))]
        if obvious or len(moves) == 1:
            self.plan = []
            return (obvious or moves)[-1]
        if not (self.plan and self.plan[0] in moves):
            self.view = table.view(self.seat)
            self.plan = (
                self.plays() if self.view["phase"] == "play" else [max(moves, key=self.appeal)]
            )
        return self.plan.pop(0)

    def worth(self, card: str) -> float:
        """Of buying a card. Only those above 0 are bought."""
        is_late = self.view["turn"] >= EARLY_TURNS and "money early" in self.rules
        weight = 1.5 if card[-1] == "D" and "diamonds first" in self.rules else 1
        if card[-1] in "SC" and is_late:
            return 0
        return value(card) * weight - (4.5 if "no small cards" in self.rules else 0)

    def plays(self) -> list[str]:
        """The cards to play this turn, chosen together."""
        view = self.view
        hand, rival = view["players"][self.seat]["hand"], view["players"][1 - self.seat]
        walls = [total(barrier, "H") for barrier in rival["barriers"]]

        def good_done(cards: list[str]) -> float:
            money, attack = view["money"] + total(cards, "SC"), view["attack"] + total(cards, "D")
            if attack - sum(walls) >= rival["health"]:
                return 1000
            if attack < sum(walls) and "attack to land" in self.rules:
                attack = max((wall for wall in walls if wall <= attack), default=0)
            if "money to buy" in self.rules:
                money = 2 * max([0, *(self.worth(c) for c in view["row"] if price(c) <= money)])
            return money + attack + total(cards, "H")

        choices = itertools.combinations(hand, min(view["plays_left"], len(hand)))
        return [f"play {card}" for card in max(choices, key=good_done)]

    def appeal(self, move: str) -> float:
        verb, _, card = move.partition(" ")
        if move == "scrap row":
            return 0.1 if self.view["money"] >= 5 and "fresh row" in self.rules else -1
        if verb == "buy":
            return self.worth(card) - 0.01
        return -value(card) if card else 0  # a Jack makes it discard its smallest card


def main(games: int = 2000) -> None:
    result = evaluate("supply", Guide, "greedy", games=games, seed=7, progress=True)
    print(f"{result.score:.3f} ({result.low:.3f} to {result.high:.3f}) against greedy")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
