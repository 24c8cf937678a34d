"""The redeal of what a seat cannot see, and the blanked copy of a game that a bot rates."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numba import types

from card_envs.declaring.cells import (
    CARD,
    CARD_COUNTS,
    CARD_SET,
    CELL,
    CHANCE,
    ENTRY,
    KIND,
    NO_OWNER,
    OWNER,
    PILE,
    START,
    VIEWERS,
    WIDTH,
    cards_at,
    cells_of,
    chance_of,
    place_table,
    size_at,
)
from card_envs.declaring.constrained_deals import (
    Gaps,
    cards_left,
    deal_freely,
    deal_restricted,
    remove_cards,
)
from card_envs.declaring.fields import Schema
from card_envs.engine import hooks
from card_envs.engine.cards import NO_CARD, has, only
from card_envs.engine.deck import MAX_CARDS
from card_envs.engine.intrinsics import as_word, scratch_words
from card_envs.engine.jit import hook, implements, kernel
from card_envs.engine.reading import as_set
from card_envs.engine.state import Array, GameState
from card_envs.engine.subroutines import subroutine
from card_envs.errors import CardEnvsError

ANY_CARD = -1  # as a set
TOO_FEW_CARDS = (
    "the hidden fields have more cards than are unseen. A card lies in one field only: declare a "
    "field that just remembers cards with memory=True"
)
_WORDS, _TABLE = types.int64[::1], types.int64[:, ::1].copy(readonly=True)
_nothing, _for_each_card = scratch_words(0), scratch_words(MAX_CARDS)


@hook
def redeal_cards(game: GameState, seat: int) -> None:
    """Deal again, at random, all the cards that a seat cannot see. Each field keeps its size.

    This is the default redeal, which obeys `may_hold` and `must_hold`. A game's own `redeal` can
    call it, and then resample its hidden numbers.
    """
    raise NotImplementedError


def layers_of(copies: Mapping[int, int]) -> Array:
    """The layers, as `constrained_deals.py` describes them, for so many copies of each card."""
    depths = range(max([1, *copies.values()]))
    return np.array([as_word(as_set(c for c, n in copies.items() if n > d)) for d in depths])


@kernel
def _blank(cells: Array, places: Array, seat: int, keeps_size: bool) -> None:
    """Reset the places that a seat does not see."""
    for index in range(len(places)):
        place = places[index]
        if not has(place[VIEWERS], seat):
            is_face_down = keeps_size and place[KIND] == PILE
            for cell in range(int(is_face_down), place[WIDTH]):
                cells[place[CELL] + cell] = NO_CARD if is_face_down else place[START]


@kernel
def _remove_seen(cells: Array, place: Array, layers: Array) -> None:
    kind, cell, width = place[KIND], place[CELL], place[WIDTH]
    if kind == PILE:
        for index in range(min(cells[cell], width - 1)):
            remove_cards(layers, only(cells[cell + 1 + index]))
    elif kind == CARD_COUNTS:
        for card in range(width):
            for _ in range(min(cells[cell + card], len(layers))):
                remove_cards(layers, only(card))
    else:
        remove_cards(layers, cards_at(cells, kind, cell, width))


@kernel
def _fill(cells: Array, place: Array, cards: Array) -> None:
    kind, cell = place[KIND], place[CELL]
    for offset in range(int(kind == PILE), place[WIDTH]):
        cells[cell + offset] = place[START]
    for index in range(len(cards)):
        if kind == CARD_SET:
            cells[cell] |= only(cards[index])
        elif kind == CARD_COUNTS:
            cells[cell + cards[index]] += 1
        else:
            cells[cell if kind == CARD else cell + 1 + index] = cards[index]


@kernel
def _any_card(game: GameState, viewer: int, seat: int, entry: int) -> int:
    return ANY_CARD


@kernel
def _no_card(game: GameState, viewer: int, seat: int) -> int:
    return 0


def knowledge_functions(calls: Mapping[str, Any]) -> tuple[Any, Any] | None:
    """`may_hold` and `must_hold`, if the game has either."""
    if not calls.keys() & {"may_hold", "must_hold"}:
        return None
    return calls.get("may_hold", _any_card), calls.get("must_hold", _no_card)


def implement_redeal(name: str, schema: Schema, state: Any, calls: Mapping[str, Any]) -> None:
    hidden = place_table(schema, lambda field: not field.is_public)
    memories = place_table(schema, lambda field: field.memory and not field.is_public)
    deal = _card_dealer(schema, knowledge_functions(calls))
    secrets = [
        n for n, f in schema.fields.items() if not (f.is_public or f.names_cards or f.memory)
    ]
    lacking = (
        f"this needs to deal again what a seat cannot see, and {name} hides more than cards "
        f"({', '.join(secrets)}): give register_game a function redeal(game, seat)"
    )
    is_lacking = bool(secrets)
    implements(redeal_cards, state)(lambda game, seat: deal(game, seat))

    @kernel
    def by_default(game: GameState, seat: int) -> None:
        if is_lacking:
            raise CardEnvsError(lacking)
        deal(game, seat)

    redeal = calls.get("redeal", by_default)

    @implements(hooks.shuffle_unseen, state)
    def shuffle_unseen(game: GameState, seat: int) -> None:
        _blank(cells_of(game), memories, seat, False)
        redeal(game, seat)
        hooks.find_legal_moves(game)

    @implements(hooks.as_seen, state)
    def as_seen(game: GameState, spare: GameState) -> GameState:
        cells, own = cells_of(spare), cells_of(game)
        for cell in range(len(cells)):
            cells[cell] = own[cell]
        _blank(cells, memories, game.to_move, False)
        _blank(cells, hidden, game.to_move, True)
        spare.stream = 0
        return spare


def _card_dealer(schema: Schema, knowledge: tuple[Any, Any] | None) -> Callable[..., None]:
    """A kernel that fills each hidden place, to the size that it has, from the unseen cards."""
    places, deck = (
        place_table(schema, lambda field: field.holds_cards),
        layers_of(schema.deck.counted()),
    )
    if knowledge is None:

        @kernel
        def deal(game: GameState, seat: int) -> None:
            _deal(chance_of(game), cells_of(game), places, deck, seat, _nothing(), _nothing())

        return deal

    may_hold, must_hold = knowledge
    for_each_place, for_each_seat = scratch_words(len(places)), scratch_words(schema.seats)

    @kernel
    def deal_as_known(game: GameState, viewer: int) -> None:
        cells, allowed, held = cells_of(game), for_each_place(), for_each_seat()
        for seat in range(len(held)):
            held[seat] = 0
        for index in range(len(places)):
            place, owner, allowed[index] = places[index], places[index, OWNER], ANY_CARD
            if owner != NO_OWNER and _hidden_size(cells, place, viewer):
                allowed[index] = may_hold(game, viewer, owner, place[ENTRY])
                held[owner] = must_hold(game, viewer, owner)
        _deal(chance_of(game), cells, places, deck, viewer, allowed, held)

    return deal_as_known


@kernel
def _hidden_size(cells: Array, place: Array, viewer: int) -> int:
    """How many of a place's cards the viewer does not see."""
    size = size_at(cells, place[KIND], place[CELL], place[WIDTH])
    return 0 if size < 0 or has(place[VIEWERS], viewer) else size


@subroutine(CHANCE, _WORDS, _TABLE, _WORDS.copy(readonly=True), types.int64, _WORDS, _WORDS)
def _deal(
    game: GameState,
    cells: Array,
    places: Array,
    deck: Array,
    viewer: int,
    allowed: Array,
    held: Array,
) -> None:
    """Fill the places that the viewer does not see.

    `allowed` is what `may_hold` gave for each place, and `held` what `must_hold` gave for each
    seat. Both are empty if the game has neither function.
    """
    layers, needed = _for_each_card()[: len(deck)], 0
    for layer in range(len(deck)):
        layers[layer] = deck[layer]
    for place in places:
        needed += _hidden_size(cells, place, viewer)
        if has(place[VIEWERS], viewer):
            _remove_seen(cells, place, layers)
    unseen = cards_left(layers)
    if needed > unseen:
        raise CardEnvsError(TOO_FEW_CARDS)
    dealt = _for_each_card()[:unseen]
    dealt[:] = NO_CARD

    if len(held):
        gaps, start = Gaps(_for_each_card()[:unseen], _for_each_card()[:unseen], dealt), 0
        gaps.allowed[:], gaps.owners[:] = ANY_CARD, NO_OWNER
        for index, place in enumerate(places):
            end = start + _hidden_size(cells, place, viewer)
            gaps.allowed[start:end], gaps.owners[start:end] = allowed[index], place[OWNER]
            start = end
        deal_restricted(game, layers, gaps, held)
    deal_freely(game, layers, dealt[:needed])

    for place in places:
        if not has(place[VIEWERS], viewer):
            size = _hidden_size(cells, place, viewer)
            _fill(cells, place, dealt[:size])
            dealt = dealt[size:]
