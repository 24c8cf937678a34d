"""Dealing unseen cards uniformly over all the deals that fit `may_hold` and `must_hold`.

A multiset of cards is kept as layers. Each layer is a set, and a card has as many copies as there
are layers that have it.
"""

from typing import NamedTuple

import numpy as np

from card_envs.declaring.cells import NO_OWNER
from card_envs.declaring.piles import random_below
from card_envs.engine.cards import NO_CARD, count, first, has, only, only_nth, without_first
from card_envs.engine.jit import allocating_kernel, kernel
from card_envs.engine.state import Array, GameState
from card_envs.engine.streams import advanced, fraction
from card_envs.errors import CardEnvsError

MAX_GROUPS, MAX_TABLE = 62, 2**23
NO_DEAL = "no deal of the hidden cards fits may_hold and must_hold"
TOO_INTRICATE = "may_hold sets too many hands apart to deal them exactly: give a redeal of your own"


class Gaps(NamedTuple):
    """A gap is room for one hidden card. Each array has an entry for each gap."""

    allowed: Array  # the set of cards that it may get
    owners: Array
    dealt: Array  # NO_CARD until it has one


@kernel
def cards_left(layers: Array) -> int:
    total = 0
    for layer in range(len(layers)):
        total += count(layers[layer])
    return total


@kernel
def remove_cards(layers: Array, cards: int) -> int:
    """Take one copy of each of these cards out of the layers. Return those that were there."""
    missing = cards
    for layer in range(len(layers)):
        found = layers[layer] & missing
        layers[layer] &= ~found
        missing &= ~found
    return cards & ~missing


@kernel
def deal_freely(game: GameState, layers: Array, dealt: Array) -> None:
    """Give any card to each gap that has none."""
    left = cards_left(layers)
    for gap in range(len(dealt)):
        if dealt[gap] == NO_CARD:
            index, layer = random_below(game, left), 0
            while layer + 1 < len(layers) and index >= count(layers[layer]):
                index, layer = index - count(layers[layer]), layer + 1
            card = only_nth(layers[layer], index)
            layers[layer] &= ~card
            dealt[gap], left = first(card), left - 1


@allocating_kernel
def deal_restricted(game: GameState, layers: Array, gaps: Gaps, held: Array) -> None:
    """Deal the cards that some gap may not get, and those that a seat is known to have `held`.

    There is a gap for every unseen card. Gaps that take the same cards form a group. Each card in
    turn goes to a group in proportion to the number of ways to deal the rest, which makes the deal
    uniform. `deal_freely` deals the cards that are left.
    """
    held = held.copy()
    for seat in range(len(held)):
        held[seat] = remove_cards(layers, held[seat])
    groups, allowed, owners, room = _grouped(layers, gaps, held)
    cards, choices = _restricted_cards(layers, held, allowed, owners)
    strides, ways = _count_ways(choices, room)

    state, weights = 0, np.zeros(len(room))
    for index in range(len(cards)):
        for group in range(len(room)):
            is_open = has(choices[index], group) and room[group] > 0
            weights[group] = room[group] * ways[index + 1, state + strides[group]] if is_open else 0
        group = _pick(game, weights)
        skipped = random_below(game, room[group])
        for gap in range(len(groups)):
            if groups[gap] == group and gaps.dealt[gap] == NO_CARD:
                gaps.dealt[gap] = cards[index] if skipped == 0 else NO_CARD
                skipped -= 1
        state, room[group] = state + strides[group], room[group] - 1


@allocating_kernel
def _grouped(layers: Array, gaps: Gaps, held: Array) -> tuple[Array, Array, Array, Array]:
    """Each gap's group; and each group's cards, its owner if that matters, and its size."""
    in_play, found = 0, 0
    for cards in layers:
        in_play |= cards
    for cards in held:
        in_play |= cards
    groups, table = np.zeros(len(gaps.dealt), np.int64), np.zeros((3, MAX_GROUPS), np.int64)
    for gap in range(len(groups)):
        cards, owner, group = gaps.allowed[gap] & in_play, gaps.owners[gap], 0
        owner = owner if owner != NO_OWNER and held[owner] else NO_OWNER
        while group < found and (table[0, group] != cards or table[1, group] != owner):
            group += 1
        if group == MAX_GROUPS:
            raise CardEnvsError(TOO_INTRICATE)
        found, groups[gap] = max(found, group + 1), group
        table[0, group], table[1, group], table[2, group] = cards, owner, table[2, group] + 1
    return groups, table[0, :found], table[1, :found], table[2, :found]


@allocating_kernel
def _restricted_cards(
    layers: Array, held: Array, allowed: Array, owners: Array
) -> tuple[Array, Array]:
    """Take the restricted cards out of the layers. Return them, and the groups open to each."""
    free, found = -1, 0
    for own in allowed:
        free &= own
    table = np.zeros((2, cards_left(layers) + cards_left(held)), np.int64)
    for source in range(len(held) + len(layers)):
        is_held = source < len(held)
        cards = held[source] if is_held else layers[source - len(held)] & ~free
        while cards:
            table[0, found], cards = first(cards), without_first(cards)
            for group in range(len(allowed)):
                if has(allowed[group], table[0, found]) and (
                    owners[group] == source or not is_held
                ):
                    table[1, found] |= only(group)
            found += 1
    for layer in range(len(layers)):
        layers[layer] &= free
    return table[0, :found], table[1, :found]


@allocating_kernel
def _count_ways(choices: Array, room: Array) -> tuple[Array, Array]:
    """Dynamic programming: `ways[i, state]` counts the deals of card i and all later ones.

    Each row is scaled, so that it cannot overflow. A state says how many cards each group has got,
    as the digits of one number, whose place values are `strides`. The group that can get most has
    no digit, since it has the rest.
    """
    most = np.zeros(len(room), np.int64)
    for group in range(len(room)):
        for groups in choices:
            most[group] = min(most[group] + has(groups, group), room[group])
    rest, strides, states = 0, np.zeros(len(room), np.int64), 1
    for group in range(len(room)):
        rest = group if most[group] > most[rest] else rest
    for group in range(len(room)):
        if group != rest:
            strides[group], states = states, states * (most[group] + 1)
        if states * (len(choices) + 1) > MAX_TABLE:
            raise CardEnvsError(TOO_INTRICATE)

    got, ways = np.zeros((states, len(room)), np.int64), np.zeros((len(choices) + 1, states))
    for state in range(states):
        ways[len(choices), state] = 1
        for group in range(len(room)):
            if group != rest:
                got[state, group] = state // strides[group] % (most[group] + 1)
                got[state, rest] -= got[state, group]
    for index in range(len(choices) - 1, -1, -1):
        largest = 0.0
        for state in range(states):
            groups = choices[index] if index + got[state, rest] >= 0 else 0
            while groups:
                group, groups = first(groups), without_first(groups)
                used = got[state, group] + index * (group == rest)
                if used < most[group]:
                    later = ways[index + 1, state + strides[group]]
                    ways[index, state] += (room[group] - used) * later
            largest = max(largest, ways[index, state])
        for state in range(states if largest else 0):
            ways[index, state] /= largest
    if not ways[0, 0]:
        raise CardEnvsError(NO_DEAL)
    return strides, ways


@kernel
def _pick(game: GameState, weights: Array) -> int:
    """An index, at random in proportion to its weight."""
    total, chosen = 0.0, 0
    for index in range(len(weights)):
        if weights[index]:
            total, game.stream = total + weights[index], advanced(game.stream)
            chosen = index if fraction(game.stream) * total < weights[index] else chosen
    return chosen
