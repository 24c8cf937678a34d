"""The exact mean return at Blackjack of the best play, and of an agent.

python experiments/recipes/solve_blackjack.py [AGENT ...]

The sums state the rules afresh. A hand is its total with Aces as 1, and whether it has an Ace.
"""

import functools
import itertools
import sys

import card_agents
from card_envs import Table

CHANCES = {value: (4 if value == 10 else 1) / 13 for value in range(1, 11)}


def total(hard, has_ace):
    return hard + 10 if has_ace and hard <= 11 else hard


@functools.cache
def after_sticking(own, is_natural, hard, has_ace, cards):
    """The mean return, when the dealer has that hand in so many cards."""
    dealers = total(hard, has_ace)
    if dealers < 17:
        return sum(
            chance * after_sticking(own, is_natural, hard + card, has_ace or card == 1, cards + 1)
            for card, chance in CHANCES.items()
        )
    if is_natural and not (dealers == 21 and cards == 2):
        return 1
    return 1 if dealers > 21 else (own > dealers) - (own < dealers)


def mean_return(chance_of_hitting=None):
    """By a function of the hand and the dealer's card, or else with the best play."""
    values = {}

    def value(hand, shown):
        if sum(hand) > 21:
            return -1
        own = total(sum(hand), 1 in hand)
        is_natural = own == 21 and len(hand) == 2
        if (key := (sum(hand), 1 in hand, is_natural, shown)) not in values:
            stick = after_sticking(own, is_natural, shown, shown == 1, 1)
            hit = sum(chance * value((*hand, card), shown) for card, chance in CHANCES.items())
            share = chance_of_hitting(hand, own, shown) if chance_of_hitting else hit > stick
            values[key] = share * hit + (1 - share) * stick
        return values[key]

    deals = itertools.product(CHANCES, repeat=3)
    return sum(CHANCES[a] * CHANCES[b] * CHANCES[c] * value((a, b), c) for a, b, c in deals)


def exact_return(name):
    """For an agent that goes by the totals, as `random`, `greedy` and the networks do."""
    agent, start = card_agents.load(name, "blackjack"), Table("blackjack", seed=0).position()

    def chance_of_hitting(hand, own, shown):
        *cards, dealers = (f"{'A' if value == 1 else value}S" for value in (*hand, shown))
        changes = {"dealer": [dealers], "dealer_total": total(shown, shown == 1)}
        table = Table.from_position(start | changes | {"players": [{"hand": cards, "total": own}]})
        if name == "random" or getattr(agent, "temperature", 0):
            return agent.probabilities(table)["hit"]
        return agent.choose(table) == "hit"

    return mean_return(chance_of_hitting)


if __name__ == "__main__":
    print(f"The best play: {mean_return():+.5f}")
    for name in sys.argv[1:] or ["ppo", "greedy", "random"]:
        print(f"{name}: {exact_return(name):+.5f}")
