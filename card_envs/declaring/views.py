"""From a view of a declared game to a position that fits it."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from card_envs.declaring.cells import NO_OWNER
from card_envs.declaring.constrained_deals import Gaps, deal_freely, deal_restricted
from card_envs.declaring.fields import Kind, Place
from card_envs.declaring.positions import HEADING, PositionFormat
from card_envs.declaring.redeal import ANY_CARD, layers_of
from card_envs.engine.cards import NO_CARD
from card_envs.engine.dealing import Cards, fill, shuffled, typed_cards
from card_envs.engine.intrinsics import as_word
from card_envs.engine.plain import PlainRecord, in_python
from card_envs.engine.reading import Position, as_set, require
from card_envs.engine.streams import derived_seed


class ViewDealer:
    """Deals the hidden cards of a view, for `Table.from_view`.

    `knowledge` is the game's `may_hold` and `must_hold`, if it has either.
    """

    def __init__(
        self,
        form: PositionFormat,
        state_at: Callable[[Position], PlainRecord],
        knowledge: tuple[Any, Any] | None,
    ) -> None:
        self._form, self._deck = form, form.schema.deck
        self._blank = np.zeros(1, form.schema.dtype((), 1, "blank"))[0]
        for name, field in form.schema.fields.items():
            self._blank[name] = field.start
        self._state_at, self._knowledge = state_at, knowledge

    def deal_view(self, view: Position, seed: int) -> Position:
        """The cards that the view names nowhere fill its hidden places."""
        position = self._form.shaped("the view", view, HEADING)
        located = self._form.located(position)
        forgotten = [p for p, holder, key in located if p.field.memory and holder[key] is None]
        places = self._typed_places(position)
        hidden = [(p, n) for p, cards in places.items() for n, card in enumerate(cards) if not card]
        named = {p: self._form.read_cards(str(p), [*filter(None, c)]) for p, c in places.items()}
        left = self._deck.counted() - Counter(card for cards in named.values() for card in cards)
        cards = shuffled(self._deck.named(left.elements()), seed)
        spare: Cards | None = None if self._form.is_dealt_whole else []
        fill({str(place): own for place, own in places.items()}, cards, spare, "are left")
        self._lay(position, places)
        if hidden and (self._knowledge or self._deck.has_copies):
            game = self._state_at(position)
            game.stream = derived_seed(seed, "view")
            dealt = in_python(self._deal_evenly)(game, hidden, forgotten, named, left)
            for (place, index), card in zip(hidden, dealt, strict=False):
                places[place][index] = self._deck.names[card]
            self._lay(position, places)
        return position

    def _typed_places(self, position: Position) -> dict[Place, list[Any]]:
        """The cards of each place that holds some. Another seat's memory is forgotten."""
        places: dict[Place, list[Any]] = {}
        for place, holder, key in self._form.located(position):
            field, typed = place.field, holder[key]
            if typed is None and field.memory:
                holder[key] = self._form.written(self._blank, place)
            elif field.holds_cards:
                is_hidden = typed is None and field.kind == Kind.CARD
                places[place] = [None] if is_hidden else self._typed(place, typed)
            elif field.names_cards:
                self._lay_one(holder, key, place, self._typed(place, typed))
            require(
                holder[key] is not None or place in places,
                f"the view hides {place}, which cannot be dealt: fill it in, or give register_game "
                "a function deal_view(view, seed)",
            )
        return places

    def _typed(self, place: Place, typed: object) -> list[Any]:
        return typed_cards(str(place), typed, self._deck)

    def _lay(self, position: Position, places: dict[Place, list[Any]]) -> None:
        for place, holder, key in self._form.located(position):
            if place in places:
                self._lay_one(holder, key, place, places[place])

    def _lay_one(self, holder: Any, key: Any, place: Place, cards: list[Any]) -> None:
        holder[key] = " ".join(map(str, cards)) if place.field.kind == Kind.CARD else cards

    def _deal_evenly(
        self,
        game: Any,
        hidden: list[tuple[Place, int]],
        forgotten: list[Place],
        named: dict[Place, list[int]],
        left: Counter[int],
    ) -> list[int]:
        """A card for each gap, as the redeal would choose it for the seat whose view this is."""
        layers = layers_of(left)
        gaps = Gaps(*(np.full(left.total(), value) for value in (ANY_CARD, NO_OWNER, NO_CARD)))
        seats = sorted(range(game.players), key=lambda seat: seat != game.to_move)
        viewers = [seat for seat in seats if not any(place.is_seen_by(seat) for place, _ in hidden)]
        viewers.sort(key=lambda seat: any(place.is_seen_by(seat) for place in forgotten))
        if self._knowledge and viewers:
            (may_hold, must_hold), viewer = self._knowledge, viewers[0]
            held = np.zeros(game.players, np.int64)
            for gap, (place, _) in enumerate(hidden):
                if (owner := place.owner) is not None:
                    own = (at for at in named if at.owner == owner and not at.is_seen_by(viewer))
                    placed = as_word(as_set(card for at in own for card in named[at]))
                    gaps.allowed[gap] = may_hold(game, viewer, owner, place.entry or 0)
                    gaps.owners[gap], held[owner] = (
                        owner,
                        must_hold(game, viewer, owner) & ~placed,
                    )
            in_python(deal_restricted)(game, layers, gaps, held)
        in_python(deal_freely)(game, layers, gaps.dealt)
        return list(gaps.dealt.tolist())
