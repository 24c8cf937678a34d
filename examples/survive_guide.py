"""The strategy guide to Survive!, docs/survive-guide.md, as a player.

python examples/survive_guide.py 2000
card-envs play survive --opponent examples.survive_guide:Guide
"""

import sys

import card_agents
from card_envs import Table
from card_experiments import evaluate

RULES = (
    "one card a turn", "last card", "set up", "save a pair", "cut", "keep", "lower the ceilings",
)  # fmt: skip
NUMBERS = {"A": 1, "J": 11, "Q": 12, "K": 13}


def number(card: str) -> int:
    return NUMBERS.get(card[:-1]) or int(card[:-1])


def supports(high: str, low: str) -> bool:
    return high[-1] == low[-1] and number(high) > number(low)


def points(pool: list[str], common: list[str]) -> int:
    return sum(number(card) for card in pool if any(supports(high, card) for high in common))


def safe_points(pool: list[str], common: list[str]) -> int:
    """Those that are left after the worst cover."""
    return min((points(pool, [c for c in common if c != lost]) for lost in common), default=0)


def best_pair(hand: list[str]) -> tuple[str, ...]:
    """The highest card that another in the hand can support, and that other."""
    pairs = [(low, high) for low in hand for high in hand if supports(high, low)]
    return max(pairs, key=lambda pair: number(pair[0]), default=())


class Guide(card_agents.Player):
    def __init__(self, without: str = "") -> None:
        """`without` names a rule to leave out, to see what it is worth."""
        self.rules = [rule for rule in RULES if rule != without]

    def choose(self, table: Table) -> str:
        moves, seat = table.legal_moves(), table.to_move
        if "end" in moves and "one card a turn" in self.rules:
            return "end"
        view = table.view(seat)
        hand, pool = view["hands"][seat], view["pools"][seat]
        rivals = [cards for other, cards in enumerate(view["pools"]) if other != seat]
        pair, cards_left = best_pair(hand), len(hand) + len(view["draw_pile"])
        is_answered = sum(map(len, view["hands"])) > len(hand)

        def merits(move: str) -> list:
            """How well a move follows each rule. The first rule that tells two apart decides."""
            verb, card, *covered = move.split()
            common = [c for c in view["common"] if c not in covered] + [card] * (verb == "common")
            kept = pool + [card] * (verb == "keep")
            theirs = max(points(cards, common) for cards in rivals)
            at_the_end = (safe_points if is_answered else points)(kept, common)
            next_turn = kept + [c for c in hand if c != card]
            prospects = points(next_turn, common) - 2 * theirs, safe_points(next_turn, common)
            merit = {
                "last card": at_the_end - theirs if cards_left == 1 else 0,
                "set up": prospects if cards_left == 2 else 0,
                "save a pair": card not in pair,
                "cut": -theirs,
                "keep": points(kept, common),
                "lower the ceilings": -sum(map(number, common)),
            }
            return [*(merit[rule] for rule in self.rules if rule in merit), -number(card)]

        if "end" in moves:  # only without the first rule: it plays on while it can keep a card
            moves = [move for move in moves if move.startswith("keep")]
        return max(moves, key=merits, default="end")


def main(games: int = 2000) -> None:
    result = evaluate("survive", Guide, "greedy", games=games, seed=7, progress=True)
    print(f"{result.score:.3f} ({result.low:.3f} to {result.high:.3f}) against greedy")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
