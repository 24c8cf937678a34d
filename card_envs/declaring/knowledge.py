"""What a seat cannot see of a declared state: dealing it again, and blanking it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from card_envs.declaring.assignment import (
    NO_OWNER,
    Slots,
    cards_left,
    deal_freely,
    remove_cards,
    restricted_dealer,
)
from card_envs.declaring.cells import CARD, CARD_COUNTS, CARD_SET, PILE, cards_at, cells_of, size_at
from card_envs.declaring.fields import Schema
from card_envs.engine import hooks
from card_envs.engine.cards import NO_CARD, has, only
from card_envs.engine.deck import Deck
from card_envs.engine.intrinsics import as_word, scratch_words
from card_envs.engine.jit import hook, implements, kernel
from card_envs.engine.reading import as_set
from card_envs.engine.state import Array, State
from card_envs.errors import CardEnvsError

ANY_CARD = -1  # as a set
TOO_FEW_CARDS = (
    "the hidden fields have more cards than are unseen. A card lies in one field only: declare a "
    "field that just remembers cards with memory=True"
)


@hook
def redeal_cards(game: State, seat: int) -> None:
    """The default redeal of the cards, for a game's own `redeal` to build on."""
    raise NotImplementedError


class Row(NamedTuple):
    """A place, as kernels read it."""

    kind: int
    cell: int
    width: int
    viewers: int
    owner: int
    entry: int
    start: int


def _rows(schema: Schema, chosen: Callable[[Any], bool]) -> Array:
    rows = [
        Row(
            p.field.kind, p.cell, schema.width(p.field), p.viewers,
            NO_OWNER if p.owner is None else p.owner, p.entry or 0, p.field.start,
        )
        for p in schema.places()
        if chosen(p.field)
    ]  # fmt: skip
    return np.array(rows, np.int64).reshape(-1, len(Row._fields))


KIND, CELL, WIDTH, VIEWERS, OWNER, ENTRY, START = range(len(Row._fields))


def layers_of(copies: Mapping[int, int]) -> Array:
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
def _any_card(game: State, viewer: int, seat: int, entry: int) -> int:
    return ANY_CARD


@kernel
def _no_card(game: State, viewer: int, seat: int) -> int:
    return 0


def knowledge_functions(calls: Mapping[str, Any]) -> tuple[Any, Any] | None:
    """`may_hold` and `must_hold`, if the game has either."""
    if not calls.keys() & {"may_hold", "must_hold"}:
        return None
    return calls.get("may_hold", _any_card), calls.get("must_hold", _no_card)


def implement_knowledge(name: str, schema: Schema, state: Any, calls: Mapping[str, Any]) -> None:
    hidden = _rows(schema, lambda field: not field.is_public)
    memories = _rows(schema, lambda field: field.memory and not field.is_public)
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
    def by_default(game: State, seat: int) -> None:
        if is_lacking:
            raise CardEnvsError(lacking)
        deal(game, seat)

    redeal = calls.get("redeal", by_default)

    @implements(hooks.shuffle_unseen, state)
    def shuffle_unseen(game: State, seat: int) -> None:
        _blank(cells_of(game), memories, seat, False)
        redeal(game, seat)
        hooks.find_legal_moves(game)

    @implements(hooks.as_seen, state)
    def as_seen(game: State, spare: State) -> State:
        cells, own = cells_of(spare), cells_of(game)
        for cell in range(len(cells)):
            cells[cell] = own[cell]
        _blank(cells, memories, game.to_move, False)
        _blank(cells, hidden, game.to_move, True)
        spare.stream = 0
        return spare


def _card_dealer(schema: Schema, knowledge: tuple[Any, Any] | None) -> Callable[..., None]:
    """A kernel that fills each hidden place, to the size that it has, from the unseen cards."""
    places, deck = _rows(schema, lambda field: field.holds_cards), layers_of(schema.deck.counted())
    new_layers, new_slots = scratch_words(len(deck)), scratch_words(schema.deck.size)
    restrict = _restricter(places, schema.deck, schema.seats, *knowledge) if knowledge else _ignore

    @kernel
    def deal(game: State, seat: int) -> None:
        cells, layers, dealt, needed = cells_of(game), new_layers(), new_slots(), 0
        for layer in range(len(deck)):
            layers[layer] = deck[layer]
        for index in range(len(places)):
            place = places[index]
            if has(place[VIEWERS], seat):
                _remove_seen(cells, place, layers)
            else:
                needed += _size(cells, place)
        unseen = cards_left(layers)
        if needed > unseen:
            raise CardEnvsError(TOO_FEW_CARDS)
        dealt[:unseen] = NO_CARD
        restrict(game, seat, layers, dealt[:unseen])
        deal_freely(game, layers, dealt[:needed])
        start = 0
        for index in range(len(places)):
            if not has(places[index, VIEWERS], seat):
                end = start + _size(cells, places[index])
                _fill(cells, places[index], dealt[start:end])
                start = end

    return deal


@kernel
def _size(cells: Array, place: Array) -> int:
    return max(size_at(cells, place[KIND], place[CELL], place[WIDTH]), 0)


@kernel
def _ignore(game: State, seat: int, layers: Array, dealt: Array) -> None:
    """Where nothing is known, nothing is restricted."""


def _restricter(
    places: Array, deck: Deck, seats: int, may_hold: Any, must_hold: Any
) -> Callable[..., None]:
    new_slots, new_sets, deal = scratch_words(deck.size), scratch_words(seats), restricted_dealer()

    @kernel
    def restrict(game: State, viewer: int, layers: Array, dealt: Array) -> None:
        allowed, owners, held = new_slots()[: len(dealt)], new_slots()[: len(dealt)], new_sets()
        allowed[:], owners[:], held[:] = ANY_CARD, NO_OWNER, 0
        cells, start = cells_of(game), 0
        for index in range(len(places)):
            place, owner = places[index], places[index, OWNER]
            end = start + (0 if has(place[VIEWERS], viewer) else _size(cells, place))
            if end > start and owner != NO_OWNER:
                allowed[start:end] = may_hold(game, viewer, owner, place[ENTRY])
                owners[start:end], held[owner] = owner, must_hold(game, viewer, owner)
            start = end
        deal(game, layers, Slots(allowed, owners, dealt), held)

    return restrict
