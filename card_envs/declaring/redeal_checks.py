"""Evidence that a declared game's redeal forgets what a seat knows, or keeps what it does not."""

import itertools
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from card_envs.declaring.cells import cells_of
from card_envs.declaring.fields import Kind, Place, Schema
from card_envs.declaring.positions import PositionFormat, members, value_at
from card_envs.engine import hooks, loops
from card_envs.engine.cards import NO_CARD
from card_envs.engine.reading import as_set, require
from card_envs.engine.state import Array, States, copy_states, record
from card_envs.engine.streams import branch_seeds
from card_envs.errors import CardEnvsError
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

DEALS = 2000
# If redeals put a card somewhere this often, as many fair deals all miss it with p < 1e-6.
SIGNIFICANT_COUNT = 25
MOVES_LOOKED_BACK, REDEALS, SIGNIFICANT_POSITIONS = 60, 200, 8
REMEDY = "Say what a seat knows with may_hold"

Holdings = dict[Place, Counter[int]]


def check_first_redeals(rules: Ruleset, seed: int) -> None:
    """A redeal of a fresh deal must not put a card where no deal does."""
    schema: Schema = rules.game.declared.schema
    seeds = branch_seeds(np.array([seed]), "check", 2 * DEALS).reshape(2, -1)
    dealt = GameArray.dealt(rules, seeds[0])
    for seat in range(rules.players):
        redealt = dealt.take(dealt.rows)
        redealt.redeal(dealt.rows, np.full(DEALS, seat), seeds[1])
        for place in _hidden_places(schema, rules.players, seat):
            true, guessed = (_how_often(games.states, place) for games in (dealt, redealt))
            for card in np.flatnonzero((true == 0) & (guessed >= SIGNIFICANT_COUNT))[:1]:
                raise CardEnvsError(
                    f"a redeal for seat {seat} puts {schema.deck.names[card]} in {place}, where "
                    f"set_up did not put it once in {DEALS:,} deals. {REMEDY}"
                )


def _hidden_places(schema: Schema, players: int, seat: int) -> list[Place]:
    places = (p for p in schema.places() if p.field.holds_cards and (p.owner or 0) < players)
    return [place for place in places if not place.is_seen_by(seat)]


def _values(states: States, place: Place) -> Array:
    index: Any = slice(None), *place.index_in_field
    return np.asarray(states[place.name][index])


def _how_often(states: States, place: Place) -> Array:
    """For each card, in how many of the games the place has it."""
    values, cards = _values(states, place), np.arange(64)
    if place.field.kind == Kind.CARD_SET:
        return np.asarray((values[:, None] >> cards & 1).sum(axis=0))
    if place.field.kind == Kind.CARD_COUNTS:
        return np.pad((values > 0).sum(axis=0), (0, len(cards) - values.shape[1]))
    if place.field.kind == Kind.PILE:
        is_there = np.arange(1, values.shape[1]) <= values[:, :1]
        values = np.where(is_there, values[:, 1:], NO_CARD)
    return np.asarray((values.reshape(len(states), -1, 1) == cards).any(axis=1).sum(axis=0))


class MoveEvidence:
    """Checks that a redeal agrees with the moves that were made.

    If a seat has only lost cards since a move, then at that move it held its redealt cards plus
    those that it has shown since. The move must be legal with those.
    """

    def __init__(self, rules: Ruleset) -> None:
        self._rules, self._schema = rules, rules.game.declared.schema
        self._form = PositionFormat(self._schema, is_dealt_whole=False)
        places = (p for p in self._schema.places() if (p.owner or 0) < rules.players)
        self._places = [place for place in places if place.field.holds_cards]
        self._past: list[tuple[States, Holdings, str]] = []

    def note(self, before: States, move: str) -> None:
        self._past = [
            *self._past[-MOVES_LOOKED_BACK:],
            (copy_states(before), self._held(before), move),
        ]

    def check_knowledge(self, states: Any) -> None:
        """What `may_hold` and `must_hold` say must be true. `states` are for plain Python."""
        functions, game = self._rules.game.declared.functions, states[0]
        if not functions.keys() & {"may_hold", "must_hold"}:
            return
        held, names = self._held(np.asarray(states)), self._schema.deck.names
        may_hold = functions.get("may_hold", lambda game, viewer, seat: -1)
        must_hold = functions.get("must_hold", lambda game, viewer, seat: 0)
        for viewer, seat in itertools.product(range(self._rules.players), repeat=2):
            hidden = [place for place in held if held[place] and not place.is_seen_by(viewer)]
            if not (own := [place for place in hidden if place.owner == seat]):
                continue
            for place in own:
                given = (game, viewer, seat, place.entry or 0)[: may_hold.__code__.co_argcount]
                for card in members(as_set(held[place]) & ~int(may_hold(*given)))[:1]:
                    raise CardEnvsError(
                        f"{place} has {names[card]}, which may_hold rules out for viewer {viewer}"
                    )
            unseen, has = (as_set(c for p in places for c in held[p]) for places in (hidden, own))
            for card in members(int(must_hold(game, viewer, seat)) & unseen & ~has)[:1]:
                raise CardEnvsError(
                    f"seat {seat} does not have {names[card]}, as must_hold tells viewer {viewer}"
                )

    def check(self, now: States, redealt: States, seat: int, call: str) -> None:
        true, guessed = self._held(now), self._held(redealt)
        seen = sum(
            (true[place] for place in self._places if place.is_seen_by(seat)), Counter[int]()
        )
        later, has_gained = true, set[Place]()
        for states, then, move in reversed(self._past):
            has_gained |= self._gains(then, later)
            later, mover = then, int(states["to_move"][0])
            own = [p for p in self._places if p.is_seen_by(mover) and not p.is_seen_by(seat)]
            if not own or move in self._rules.game.secret_moves or has_gained.intersection(own):
                continue
            shown = {place: then[place] - true[place] for place in own}
            supposed = {place: guessed[place] + shown[place] for place in own}
            if all(cards <= seen and _is_plain(p, supposed[p]) for p, cards in shown.items()):
                require(
                    move in self._legal_moves(states, supposed),
                    f"{call} gives seat {mover} cards with which it could not have made its move "
                    f"{move!r}: {self._listed(supposed)}. {REMEDY}",
                )

    def _held(self, states: States) -> Holdings:
        game = record(states, 0)
        return {p: Counter(self._form.cards_at(game, p)) for p in self._places}

    def _gains(self, before: Holdings, after: Holdings) -> set[Place]:
        """The places that gained a card. If a draw replaced its copy unnoticed, all hands count."""
        stocks = [place for place in self._places if not place.viewers]
        hands = [place for place in self._places if place.viewers and not place.field.is_public]
        drawn = sum((before[place] - after[place] for place in stocks), Counter[int]())
        taken = sum((after[place] - before[place] for place in hands), Counter[int]())
        if self._schema.deck.has_copies and not drawn <= taken:
            return set(self._places)
        return {place for place in self._places if not after[place] <= before[place]}

    def _legal_moves(self, states: States, supposed: Holdings) -> Sequence[str]:
        games = GameArray(self._rules, copy_states(states))
        for place, cards in supposed.items():
            self._form.lay(record(games.states, 0), place, [*cards.elements()])
        try:
            loops.find_legal_moves(games.states)
        except CardEnvsError:
            return ()
        return list(games.legal_moves(0))

    def _listed(self, supposed: Holdings) -> str:
        held = {
            p: " ".join(self._schema.deck.named(sorted(c.elements()))) for p, c in supposed.items()
        }
        return ", ".join(
            f"{place} would have been {cards}" for place, cards in held.items() if cards
        )


def _is_plain(place: Place, cards: Counter[int]) -> bool:
    """Whether these cards can lie there in only one way."""
    return place.field.kind in (Kind.CARD_SET, Kind.CARD_COUNTS) or cards.total() <= 1


class PrivateMemories:
    """Checks that a move has the same result after the default redeal has reset the memories.

    A game's own `redeal` may fill them in again, so such a game is not checked.
    """

    def __init__(self, rules: Ruleset) -> None:
        declared, self._players = rules.game.declared, rules.players
        places = () if "redeal" in declared.functions else declared.schema.places()
        self._cells = {p: slice(p.cell, p.cell + declared.schema.width(p.field)) for p in places}

    def check(self, before: Any, after: Any, action: int, viewer: int) -> None:
        """The states are for plain Python, and `before` is overwritten."""
        game, truth = before[0], after[0]
        cells = cells_of(game)
        hidden = [p for p in self._cells if p.field.memory and not p.is_seen_by(viewer)]
        if not (reset := [p for p in hidden if (cells[self._cells[p]] != p.field.start).any()]):
            return
        for place in reset:
            cells[self._cells[place]] = place.field.start
        try:
            hooks.find_legal_moves(game)
            if not hooks.is_legal(game, action):
                return  # a seat that has forgotten something may have other moves
            hooks.play(game, action)
            change = self._difference(game, truth, hidden)
        except CardEnvsError as error:
            change = f"fails ({error})"
        require(
            not change,
            f"the rules read a memory that is hidden from seat {viewer}: once a redeal has reset "
            f"{', '.join(map(str, reset))}, the last move {change}. Declare that field without "
            "memory=True, and if it holds no cards, resample it in a redeal of your own",
        )

    def _difference(self, game: Any, truth: Any, ignored: Collection[Place]) -> str:
        own, true = cells_of(game), cells_of(truth)
        for place, cells in self._cells.items():
            if place not in ignored and (own[cells] != true[cells]).any():
                return f"gives another {place}"
        if (game.to_move, game.truncated) != (truth.to_move, truth.truncated):
            return "gives another to_move"
        seats = range(self._players)
        is_alike = all(hooks.reward(game, seat) == hooks.reward(truth, seat) for seat in seats)
        return "" if is_alike else "gives other returns"


class KeptValues:
    """Whether the redeals for each seat change each hidden field that has no cards."""

    def __init__(self, schema: Schema) -> None:
        fields = {n for n, f in schema.fields.items() if not (f.names_cards or f.memory)}
        self._places = [place for place in schema.places() if place.name in fields]
        self._changed, self._kept = set[tuple[str, int]](), Counter[tuple[str, int]]()

    def check(self, games: GameArray, seat: int, seed: int) -> None:
        seated = (p for p in self._places if (p.owner or 0) < games.rules.players)
        hidden = [p for p in seated if not (p.is_seen_by(seat) or (p.name, seat) in self._changed)]
        if not hidden:
            return
        redealt, game = games.take(np.zeros(REDEALS, np.int64)), record(games.states, 0)
        seeds = branch_seeds(np.array([seed]), "check", REDEALS)[0]
        redealt.redeal(redealt.rows, np.full(REDEALS, seat), seeds)
        changed = {
            p.name for p in hidden if (_values(redealt.states, p) != value_at(game, p)).any()
        }
        self._changed |= {(name, seat) for name in changed}
        for name in {p.name for p in hidden if value_at(game, p) != p.field.start} - changed:
            self._kept[name, seat] += 1
            require(
                self._kept[name, seat] < SIGNIFICANT_POSITIONS,
                f"no redeal for seat {seat} ever changes {name}, which it cannot see: draw it "
                "afresh in redeal. If the seat can work it out, make it public or reset it",
            )
