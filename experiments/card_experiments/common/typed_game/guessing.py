"""One step of a typed game: hidden cards with which it shows just what the typist saw.

The step is first made in many redeals of the typist's view. Whatever of their sight then differs
is news, which must have been typed. One redeal is steered to it by exchanging hidden cards.
"""

import contextlib
import functools
import itertools
import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from card_envs.declaring.fields import Kind, Place
from card_envs.engine import hooks, loops
from card_envs.engine.state import GAME_OVER, Array, States, copy_states, take_states
from card_envs.seam import ONLY_ROW, GameArray
from card_experiments.common.typed_game.chance import DEAL, Chance
from card_experiments.common.typed_game.clauses import DRAW, SEE, Card, Value
from card_experiments.common.typed_game.sight import Sight, is_unordered

_FEW, _MANY = 96, 1536  # redeals: usually, and where too few of those fit
_ENOUGH = 24  # that allow a move, to tell what it may show
_MOST_STARTS, _MOST_EXCHANGES = 8, 600


class Transition(NamedTuple):
    before: States
    action: int
    script: list[int]
    after: States


class Told(NamedTuple):
    """What may have been typed of a step."""

    near: Sequence[Card] = ()  # before the next move
    far: Sequence[Card] = ()  # later in the line
    late: Sequence[Card] = ()  # the typist's draws in later lines
    values: Sequence[Value] = ()
    next_seat: int | None = None


@dataclass
class MisfitError(Exception):
    """What was typed cannot have been seen."""

    clause: Card | Value
    step: Transition


@dataclass
class UnnamedError(Exception):
    """Cards came into sight, and were not typed."""

    place: Place
    count: int
    needed: int


@dataclass
class UnsettledError(Exception):
    """Something else was seen, and was not typed."""

    steps: list[Transition]  # which differ in it


class Guesser:
    def __init__(self, sight: Sight) -> None:
        self.sight, self.rules, self.chance = sight, sight.rules, Chance(sight)
        self._random = random.Random(0)
        self._every_action = np.arange(self.rules.encoding("cards").actions)
        names = self.rules.game.move_names
        self._name_index = {name: index for index, name in enumerate(names)}
        # The default redeal forgets the others' private notes, which their own moves may need.
        notes = {p.name for p in sight.places if p.field.memory and not p.field.names_cards}
        declared = self.rules.game.declared
        self._notes = notes if declared and "redeal" not in declared.functions else set()

    def redeals(self, state: States, count: int) -> States:
        games = GameArray(self.rules, take_states(state, np.zeros(count, np.int64)))
        seeds = np.arange(count) + self._random.getrandbits(62)
        games.redeal(games.rows, np.full(count, self.sight.seat), seeds)
        for name in self._notes:
            games.states[name] = state[name]
            loops.find_legal_moves(games.states)
        return games.states

    def move_name(self, state: States, action: int) -> str:
        return GameArray(self.rules, state).move_name(0, action)

    def heard(self, state: States, name: str) -> str:
        is_own = state["to_move"][0] == self.sight.seat
        return name if is_own else self.rules.game.heard(name)

    def possible_moves(self, state: States) -> list[str]:
        """Those that some hidden cards allow, as the typist would hear them."""
        states = state if state["to_move"][0] == self.sight.seat else self.redeals(state, _MANY)
        games, legal, found = GameArray(self.rules, states), states["legal"], dict[str, int]()
        while len(rows := np.flatnonzero(legal.any(axis=1))):
            found |= games.legal_moves(int(rows[0]))
            legal = legal & ~legal[rows[0]]
        names = sorted(found, key=found.__getitem__)
        return list(dict.fromkeys(self.heard(state, name) for name in names))

    def deal(self) -> "Outlook":
        blank = self.rules.blank_states(_FEW * 2)
        blank["stream"] = np.arange(len(blank))
        return Outlook(self, blank, np.full(len(blank), DEAL))

    def outlook(self, state: States, heard: str) -> "Outlook | None":
        """For a move as the typist heard it. None if no hidden cards allow it."""
        secret = self.rules.game.secret_moves if state["to_move"][0] != self.sight.seat else {}
        names = [name for name, said in secret.items() if said == heard] or [heard]
        wanted = np.array([self._name_index.get(name, -1) for name in names])
        games = GameArray(self.rules, state)
        named = games.name_indices(np.zeros_like(self._every_action), self._every_action)
        actions = np.flatnonzero((named == wanted[:, None]).any(axis=0))
        if not len(actions):
            return None
        for count in (_FEW, _MANY):
            states, chosen = self._allowing(self.redeals(state, count), actions)
            if len(states) >= _ENOUGH:
                break
        if not len(states):
            states = self._made_legal(state, int(actions[0]))
        if 0 < len(states) < _ENOUGH:
            states, chosen = self._allowing(self._varied(states), actions)
        return Outlook(self, states, chosen) if len(states) else None

    def _allowing(self, states: States, actions: Array) -> tuple[States, Array]:
        """The states in which some of the actions are legal, and any of those for each."""
        rows = np.arange(len(states))
        ids = np.empty((len(actions), len(states)), np.int64)
        for action, own in zip(actions.tolist(), ids, strict=True):
            loops.check_actions(states, rows, np.full(len(rows), action), False, own)
        odds = (ids != hooks.NO_ACTION) * 1.0
        if len(actions) > 1:
            odds *= 1 + np.random.default_rng(self._random.getrandbits(62)).random(ids.shape)
        rows = rows[odds.any(axis=0)]
        return take_states(states, rows), actions[odds.argmax(axis=0)[rows]]

    def is_legal(self, state: States, action: int) -> bool:
        found = loops.check_actions(state, ONLY_ROW, np.array([action]), False, np.empty(1, int))
        return action == DEAL or found == loops.ALL_LEGAL

    def _made_legal(self, state: States, action: int) -> States:
        """For a card that only a rare hand may play, such as one without the suit that was led."""
        mover, sight = int(state["to_move"][0]), self.sight
        own = [place for place in sight.hidden if place.owner == mover]
        verb, *words = self.move_name(state, action).split()
        cards = {sight.deck.names.index(w) for w in (verb, *words) if w in sight.deck.names}
        cards &= {card for held in sight.holdings(state).values() for card in held}
        if mover == sight.seat or not cards:
            return state[:0]
        if words and all(move.split()[0] != verb for move in self.possible_moves(state)):
            return state[:0]

        def holds(state: States) -> bool:
            return cards <= {card for place in own for card in sight.cards(state, place)}

        def distance(state: States) -> float:
            """How many cards must go: those that the hand must play first, then the next such."""
            if not holds(state):
                return math.inf
            gone = 0
            while not self.is_legal(state, action):
                playable = set(" ".join(GameArray(self.rules, state).legal_moves(0)).split())
                held = {place: sight.cards(state, place) for place in own}
                rest = {
                    place: [c for c in had if c in cards or sight.deck.names[c] not in playable]
                    for place, had in held.items()
                }
                if rest == held:
                    return math.inf
                gone += sum(len(held[place]) - len(rest[place]) for place in own)
                state = sight.with_cards(state, rest)
            return gone

        samples = self.redeals(state, _FEW)
        start = next(filter(holds, (samples[row : row + 1] for row in range(_FEW))), None)
        found = None if start is None else self.climb(start, own, distance)
        return state[:0] if found is None else found

    def _varied(self, states: States) -> States:
        """More of them, so that what a rare move turns up from a pile is seen to be news."""
        rows = itertools.islice(itertools.cycle(range(len(states))), _ENOUGH)
        others = (self._shuffled(states[row : row + 1]) for row in rows)
        more = GameArray.joined([GameArray(self.rules, s) for s in (states, *others)]).states
        more["stream"] += np.arange(len(more))
        return more

    def _shuffled(self, state: States) -> States:
        held = self.sight.holdings(state)
        piles = {place: cards for place, cards in held.items() if place.field.kind == Kind.PILE}
        mixed = {place: self._random.sample(cards, len(cards)) for place, cards in piles.items()}
        return self.sight.with_cards(state, mixed)

    def climb(
        self, state: States, own: list[Place], distance: Callable[[States], float]
    ) -> States | None:
        """Exchange cards of the places in `own` at random, until the distance is 0."""
        nearest, held = distance(state), self.sight.holdings(state)
        slots = [(place, index) for place, cards in held.items() for index in range(len(cards))]
        pairs = [(slot, other) for slot in slots if slot[0] in own for other in slots]
        pairs = [(slot, other) for slot, other in pairs if not _is_same_set(slot[0], other[0])]
        self._random.shuffle(pairs)
        patience = left = min(len(pairs), _MOST_EXCHANGES)  # tries since the last gain
        for (one, at), (other, other_at) in itertools.cycle(pairs):
            if (left := left - 1) < 0:
                break
            changes = {place: held[place].copy() for place in (one, other)}
            changes[one][at], changes[other][other_at] = held[other][other_at], held[one][at]
            if not _are_sets_whole(changes):
                continue
            changed = self.sight.with_cards(state, changes)
            is_nearer = (found := distance(changed)) < nearest
            if is_nearer and self.sight.allows(state, changed, (one, other)):
                state, nearest, held, left = changed, found, held | changes, patience
            if not nearest:
                return state
        return None

    def run(self, before: States, action: int, script: Sequence[int] = ()) -> Transition:
        after, given = self.chance.run(before, action, list(script))
        return Transition(before, action, given, after)

    def renamed(self, state: States, action: int, names: dict[int, int]) -> int:
        """A secret move's card is a hidden card, and is exchanged with the others."""
        if action == DEAL or (declared := self.rules.game.declared) is None:
            return action
        name, moves = declared.moves.names[action], declared.moves
        if self.heard(state, name) == name or (card := int(moves.cards[action])) not in names:
            return action
        is_same = (moves.indices == moves.indices[action]) & (moves.cards == names[card])
        return int(is_same.argmax())

    def exchanges(self, step: Transition, wrong: list[tuple[int, int]]) -> Iterator[Transition]:
        """The step with the first card that it got wrong put right, in each way that may do."""
        before, sight, (got, wanted) = step.before, self.sight, wrong[0]
        if wrong[1:] and len(set(step.script)) == len(step.script):  # all at once, for speed
            script = step.script.copy()
            for at, card in ((step.script.index(c), w) for c, w in wrong if c in step.script):
                if card in script:
                    script[script.index(card)] = script[at]
                script[at] = card
            yield self.run(before, step.action, script)
        for at in (at for at, card in enumerate(step.script) if card == got):
            for source in (*(n for n, card in enumerate(step.script) if card == wanted), at):
                script = step.script.copy()
                script[source], script[at] = got, wanted
                yield self.run(before, step.action, script)
        held = {} if step.action == DEAL else sight.holdings(before)
        slots = (
            [(p, n) for p, cards in held.items() for n, card in enumerate(cards) if card == which]
            for which in (got, wanted)
        )
        names = {got: wanted, wanted: got}
        for (one, at), (other, other_at) in itertools.product(*slots):
            changes = {place: held[place].copy() for place in (one, other)}
            changes[one][at], changes[other][other_at] = wanted, got
            if not _are_sets_whole(changes):
                continue
            changed = sight.with_cards(before, changes)
            action = self.renamed(before, step.action, names)
            if self.is_legal(changed, action) and sight.allows(before, changed, (one, other)):
                yield self.run(changed, action, step.script)


def _is_same_set(one: Place, other: Place) -> bool:
    return one == other and is_unordered(one)


def _are_sets_whole(changes: dict[Place, list[int]]) -> bool:
    sets = (cards for place, cards in changes.items() if place.field.kind == Kind.CARD_SET)
    return all(len(set(cards)) == len(cards) for cards in sets)


class Outlook:
    """One step, made in each of many redeals."""

    def __init__(self, guesser: Guesser, befores: States, actions: Array) -> None:
        self._guesser, self._sight = guesser, guesser.sight
        self._befores, self._actions, self.is_deal = befores, actions, actions[0] == DEAL
        games = GameArray(guesser.rules, copy_states(befores))
        if self.is_deal:
            loops.deal(games.states, games.rows, befores["stream"].copy())
        else:
            games.play(games.rows, actions)
        self._afters, sight = games.states, self._sight
        over = np.flatnonzero(self._afters["to_move"] == GAME_OVER)
        self._shown = sight.shown(take_states(self._afters, over[:1])) if len(over) else []
        self._differing = sight.differing(self._afters)
        self._in_sight = sight.seen_cards + self._shown
        places = [p for p in self._differing if p.field.names_cards and p in self._in_sight]
        # A memory repeats cards that lie elsewhere, unless they lie nowhere in sight.
        self._news = [place for place in places if place.field.holds_cards] or places

    def gains(self, step: Transition) -> list[tuple[Place, int]]:
        """The cards that came into sight and could have been others."""
        is_over = step.after["to_move"][0] == GAME_OVER
        places = [place for place in self._news if is_over or place not in self._shown]
        gained = ((place, card) for place in places for card in self._gained(step, place))
        return [(p, card) for p, card in gained if p.field.memory or card not in self._old_cards]

    @functools.cached_property
    def _old_cards(self) -> set[int]:
        """Those that were in sight, unless they may have been shuffled since."""
        is_random = (self._afters["stream"] != self._befores["stream"]).any()
        if self.is_deal or is_random or self._sight.deck.has_copies:
            return set()
        places = (place for place in self._sight.seen_cards if place.field.holds_cards)
        return {card for place in places for card in self._sight.cards(self._befores[:1], place)}

    def _gained(self, step: Transition, place: Place) -> list[int]:
        """A pile's are in the order in which they were laid."""
        cards = self._sight.cards(step.after, place)[::-1]
        if not (self.is_deal or place.field.kind == Kind.CARD or place in self._shown):
            for card in self._sight.cards(step.before, place):
                with contextlib.suppress(ValueError):
                    cards.remove(card)
        return cards

    def sample(self, row: int) -> Transition:
        before, after = (states[row : row + 1] for states in (self._befores, self._afters))
        return Transition(before, int(self._actions[row]), [], after)

    def settle(self, told: Told) -> tuple[Transition, list[Card | Value]]:
        """The step as it was seen, and the clauses that told of it."""
        known = self.already_known(told)
        told = told._replace(
            near=[card for card in told.near if card not in known],
            late=[card for card in told.late if card not in known],
        )
        found: list[tuple[Transition, list[Card]]] = []
        errors: list[Exception] = []
        for rows in self._starts(told):
            for row in rows:
                try:
                    found.append(self._steered(self.sample(row), told))
                    break
                except (MisfitError, UnnamedError) as error:
                    errors.append(error)
                    # Where hints bind the cards, one exchange does in some redeals only.
                    if (
                        self.is_deal
                        or isinstance(error, UnnamedError)
                        or error.clause in told.values
                    ):
                        break
        if not found and told.values and not self._news and not self.is_deal:
            found = [(step, []) for step in self._climbed(told.values)]
        if not found:
            raise min(errors, key=lambda error: isinstance(error, MisfitError))
        most = max(len(used) for _, used in found)
        found = [(step, used) for step, used in found if len(used) == most]
        found = [f for f in found if f[0].after["to_move"][0] == told.next_seat] or found
        steps = [step for step, _ in found]
        if len(steps) > 1 and not self._look_alike(steps):
            raise UnsettledError(steps)
        return steps[0], [*known, *found[0][1], *told.values]

    def _look_alike(self, steps: list[Transition]) -> bool:
        rules, sight = self._guesser.rules, self._sight
        afters = GameArray.joined([GameArray(rules, step.after) for step in steps]).states
        outlines = sight.outlines(afters)
        is_seen = (place.is_seen_by(sight.seat) for place in sight.differing(afters))
        return bool((outlines == outlines[0]).all()) and not any(is_seen)

    def _starts(self, told: Told) -> list[list[int]]:
        """The redeals of each outline that the step may have."""
        outlines = self._sight.outlines(self._afters)
        if (outlines == outlines[0]).all():
            return [list(range(min(len(outlines), _FEW)))]
        kinds: dict[bytes, list[int]] = {}
        for row, outline in enumerate(outlines):
            kinds.setdefault(outline.tobytes(), []).append(row)
        starts = [rows[: _FEW // 2] for rows in kinds.values()]
        starts.sort(key=lambda rows: self._afters["to_move"][rows[0]] != told.next_seat)
        fitting = [r for r in starts if not self._distance(self.sample(r[0]).after, told.values)]
        return (fitting or starts)[:_MOST_STARTS]

    def _steered(self, step: Transition, told: Told) -> tuple[Transition, list[Card]]:
        pairs, missing = self._paired(step, told)
        while (right := _leading_matches(pairs)) < len(pairs):
            wrong = [(got, clause.card) for got, clause in pairs if got != clause.card]
            if not step.script:
                step = self._guesser.run(step.before, step.action)
            for other in self._guesser.exchanges(step, wrong):
                other_pairs, other_missing = self._paired(other, told)
                if _leading_matches(other_pairs) > right:
                    step, pairs, missing = other, other_pairs, other_missing
                    break
            else:
                raise MisfitError(pairs[right][1], step)
        if missing:
            raise missing
        for value in told.values:
            if self._distance(step.after, [value]):
                raise MisfitError(value, step)
        return step, [clause for _, clause in pairs]

    def _paired(
        self, step: Transition, told: Told
    ) -> tuple[list[tuple[int, Card]], UnnamedError | None]:
        """Each card that came into sight, with the clause that says what it should have been."""
        pairs: list[tuple[int, Card]] = []
        left, missing = [*told.near, *told.far, *told.late], None
        for _, group in itertools.groupby(self.gains(step), lambda gain: gain[0].cell):
            [place, *_], gained = zip(*group, strict=True)
            cards = list(gained)
            ranks = {c: (c not in told.near, self._rank(c, place, c in told.near)) for c in left}
            fitting = sorted((c for c in left if ranks[c][1] >= 0), key=ranks.__getitem__)
            chosen = fitting[: len(cards)]
            left = [clause for clause in left if clause not in chosen]
            if len(chosen) < len(cards) and missing is None:
                missing = UnnamedError(place, len(chosen), len(cards))
            if is_unordered(place):
                for clause in chosen.copy():
                    if clause.card in cards:
                        pairs.append((clause.card, clause))
                        cards.remove(clause.card)
                        chosen.remove(clause)
            pairs += zip(cards, chosen, strict=False)
        return pairs, missing

    def _rank(self, clause: Card, place: Place, is_near: bool) -> int:
        """How well a clause suits a card that came to a place: 0 is best, and -1 not at all."""
        if clause.label == DRAW:
            if place.owner is None:
                return 3 if is_near else -1
            return 1 if clause.seat in (None, place.owner) else -1
        if self._is_label_of(clause, place):
            return 0
        if clause.label != SEE and any(self._is_label_of(clause, p) for p in self._in_sight):
            return -1
        return 2 if is_near or place.field.is_public else -1

    def _is_label_of(self, clause: Card, place: Place) -> bool:
        owner = self._sight.seat if clause.seat is None else clause.seat
        return clause.label == place.name and place.owner in (None, owner)

    def already_known(self, told: Told) -> list[Card]:
        """The clauses that are right, and tell what could not have been otherwise."""
        clauses = [*told.near, *told.late]
        if not clauses:
            return []
        step, sight, known = self.sample(0), self._sight, list[Card]()
        for place in self._in_sight:
            field, is_certain = place.field, place not in self._differing
            if field.kind == Kind.CARD and sight.deck.has_copies and self._news:
                continue  # cards that move up a place would pass for new ones
            is_private = place.owner is not None and not field.is_public
            suiting = [
                clause
                for clause in clauses
                if clause not in known
                and (clause.label != DRAW or is_private)
                and self._rank(clause, place, True) >= 0
            ]
            if not suiting:
                continue
            gained = Counter(self._gained(step, place) if is_certain else ())
            is_unique = not sight.deck.has_copies and (
                field.holds_cards or field.kind == Kind.CARD_SET
            )
            is_old = is_certain or not (self.is_deal or place in self._shown)
            lying = sight.cards(step.after if is_certain else step.before, place) if is_old else []
            for clause in suiting:
                is_restated = is_unique or (is_certain and clause.label == place.name)
                if gained[clause.card] or (
                    clause.label != DRAW and is_restated and clause.card in lying
                ):
                    gained[clause.card] = max(gained[clause.card] - 1, 0)
                    known.append(clause)
        return known

    def owners(self, value: Value) -> list[int | None]:
        """Whose field a value may tell of. A hint is typed in its giver's line."""
        sight = self._sight
        places = [
            p for p in sight.places
            if p.name == value.label and (p.is_seen_by(sight.seat) or p.field.holds_cards)
        ]  # fmt: skip
        if places and not places[0].field.names_cards:
            places = [place for place in places if place in self._differing] or places
            if not any(place in self._differing for place in places):
                return list(dict.fromkeys(place.owner for place in places))
        owners = list(dict.fromkeys(place.owner for place in places))
        return [value.seat] if value.seat in owners else owners

    def is_open(self, value: Value) -> bool:
        """Whether chance or hidden cards have a say in it."""
        return any(place.name == value.label for place in self._differing)

    def _distance(self, after: States, values: Sequence[Value]) -> int:
        def distance(value: Value, owner: int | None) -> int:
            words = self._sight.words(after, value.label, owner)
            field = next(p.field for p in self._sight.places if p.name == value.label)
            is_list = field.kind == Kind.FLAG and field.size
            return len(set(words) ^ set(value.words)) if is_list else words != value.words

        return sum(min((distance(v, o) for o in self.owners(v)), default=1) for v in values)

    def _climbed(self, values: Sequence[Value]) -> list[Transition]:
        """For values that few hidden cards give."""
        guesser, (before, action, _, _) = self._guesser, self.sample(0)
        owners = {owner for value in values for owner in self.owners(value)}
        if not any(map(self.is_open, values)):
            return []

        def distance(state: States) -> float:
            if not guesser.is_legal(state, action):
                return math.inf
            return self._distance(guesser.run(state, action).after, values)

        own = [place for place in self._sight.hidden if owners & {None, place.owner}]
        found = guesser.climb(before, own, distance)
        return [] if found is None else [guesser.run(found, action)]


def _leading_matches(pairs: list[tuple[int, Card]]) -> int:
    return next((n for n, (got, clause) in enumerate(pairs) if got != clause.card), len(pairs))
