"""The toolkit's chance, made to follow a script, so that every outcome can be listed.

Each random choice is a series of yes-or-no questions, and the script holds their answers. A shuffle
asks nothing: it leaves the cards loose, and a card is chosen only when something looks at it. So
the orders of cards that nobody ever draws do not multiply the outcomes.
"""

import threading

import numpy as np

from card_envs.declaring import piles
from card_envs.engine.cards import NO_CARD, count, first, only, only_nth, without_first
from card_envs.engine.intrinsics import global_floats
from card_envs.engine.jit import checked_kernel, kernel
from card_envs.engine.state import GameState, Ints
from card_envs.engine.streams import fraction

LOOSE = 2**32  # added to a card whose place among its pile's other loose cards is still open
# Below this chance of the answers so far, the rest are random. That ends a loop which draws
# until it is content, at no measurable cost in exactness.
NEGLIGIBLE = 1e-9
ALWAYS_RANDOM = 2  # in its place, this is above every probability

# The script's cells. `draw` is given no game, so the script is one global, under a lock.
ASKED, ANSWERED, PROBABILITY, LEAST_SCRIPTED, RANDOM_COUNT, SETTLES_AT_ONCE, ANSWERS = range(7)
SCRIPT, SCRIPT_LOCK = np.zeros(ANSWERS + 4096), threading.Lock()
_script = global_floats("card_envs_chance_script", SCRIPT)


@kernel
def clear_script() -> None:
    """The next run gives the first outcome."""
    _script()[ANSWERED] = 0


@kernel
def begin_run() -> None:
    _script()[ASKED], _script()[PROBABILITY] = 0, 1


@kernel
def run_probability() -> float:
    return float(_script()[PROBABILITY])


@kernel
def advance_script() -> bool:
    """Turn the last yes into a no, for the next outcome. False if all have been had."""
    script = _script()
    length = int(script[ANSWERED])
    while length and not script[ANSWERS + length - 1]:
        length -= 1
    script[ANSWERED] = length
    if length:
        script[ANSWERS + length - 1] = 0
    return length > 0


@kernel
def _happens(chance: float) -> bool:
    if not 0 < chance < 1:
        return chance >= 1
    script = _script()
    cell = ANSWERS + int(script[ASKED])
    if script[PROBABILITY] < script[LEAST_SCRIPTED] or cell == len(script):
        script[RANDOM_COUNT] += 1
        does = fraction(int(script[RANDOM_COUNT])) < chance
        if script[LEAST_SCRIPTED] != ALWAYS_RANDOM:  # this run stands for all that could follow
            return does
    else:
        if script[ASKED] == script[ANSWERED]:
            script[cell], script[ANSWERED] = 1, script[ANSWERED] + 1
        does, script[ASKED] = script[cell] > 0, script[ASKED] + 1
    script[PROBABILITY] *= chance if does else 1 - chance
    return bool(does)


@kernel
def _is_loose(cell: int) -> bool:
    return cell > LOOSE // 2


@kernel
def card_in(cell: int) -> int:
    return cell - LOOSE if _is_loose(cell) else cell


@checked_kernel
def _count_loose(pile: Ints, start: int) -> int:
    loose = 0
    for place in range(start, pile[0] + 1):
        loose += _is_loose(pile[place])
    return loose


@checked_kernel
def _settle(pile: Ints, place: int) -> None:
    """Choose the card at one place. The other loose ones stay sorted, so equal piles are equal."""
    if not (1 <= place <= pile[0] and _is_loose(pile[place])):
        return
    left, chosen = _count_loose(pile, 1), 1
    while True:
        while not _is_loose(pile[chosen]):
            chosen += 1
        copies, end = 0, chosen
        while end <= pile[0] and (pile[end] == pile[chosen] or not _is_loose(pile[end])):
            copies, end = copies + _is_loose(pile[end]), end + 1
        if _happens(copies / left):
            break
        left, chosen = left - copies, end
    card, step = card_in(pile[chosen]), 1 if place > chosen else -1
    for other in range(chosen + step, place + step, step):
        if _is_loose(pile[other]):
            pile[chosen], chosen = pile[other], other
    pile[place] = card


@checked_kernel
def settle_pile(pile: Ints) -> None:
    for place in range(1, pile[0] + 1):
        _settle(pile, place)


@checked_kernel
def random_below(game: GameState, limit: int) -> int:
    low, high = 0, int(limit)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _happens((middle - low) / (high - low)) else (middle, high)
    return low


@checked_kernel
def random_card(game: GameState, cards: int) -> int:
    return first(only_nth(cards, random_below(game, count(cards)))) if cards else NO_CARD


@checked_kernel
def shuffle(game: GameState, pile: Ints, cards: int) -> None:
    take_all(pile)
    while cards:
        piles.put_on_top(pile, first(cards))
        cards = without_first(cards)
    shuffle_pile(game, pile)


@checked_kernel
def shuffle_pile(game: GameState, pile: Ints) -> None:
    for end in range(1, pile[0] + 1):
        cell, place = card_in(pile[end]) + LOOSE, end
        while place > 1 and pile[place - 1] > cell:
            pile[place], place = pile[place - 1], place - 1
        pile[place] = cell
    if _script()[SETTLES_AT_ONCE]:
        settle_pile(pile)


@checked_kernel
def card_at(pile: Ints, depth: int) -> int:
    _settle(pile, pile[0] - depth)
    return piles.card_at(pile, depth)


@checked_kernel
def top_card(pile: Ints) -> int:
    return card_at(pile, 0)


@checked_kernel
def draw(pile: Ints) -> int:
    _settle(pile, pile[0])
    return piles.draw(pile)


@checked_kernel
def draw_cards(pile: Ints, number: int) -> int:
    """It asks of each loose card whether it is drawn, so a set comes once, not in every order."""
    size = pile[0]
    kept = size - max(min(number, size), 0)
    left, wanted, cards, free = _count_loose(pile, 1), _count_loose(pile, kept + 1), 0, 1
    for place in range(1, size + 1):
        cell = pile[place]
        if not _is_loose(cell):
            cards |= only(cell) if place > kept else 0
            continue
        if _happens(wanted / left):
            cards, wanted = cards | only(card_in(cell)), wanted - 1
        else:
            while not _is_loose(pile[free]):
                free += 1
            pile[free], free = cell, free + 1
        left -= 1
    for place in range(kept + 1, size + 1):
        pile[place] = 0
    pile[0] = kept
    return cards


@checked_kernel
def take_all(pile: Ints) -> int:
    return draw_cards(pile, pile[0])


@checked_kernel
def cards_in(pile: Ints) -> int:
    cards = 0
    for place in range(1, pile[0] + 1):
        cards |= 0 if card_in(pile[place]) == NO_CARD else only(card_in(pile[place]))
    return cards


_SCRIPTED = (
    random_below, random_card, shuffle, shuffle_pile, card_at, top_card, draw, draw_cards, take_all,
    cards_in,
)  # fmt: skip
SUBSTITUTES = {getattr(piles, function.__name__): function for function in _SCRIPTED}
