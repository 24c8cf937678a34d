"""What is wrong with a line of a typed game, and what would be right."""

from collections.abc import Sequence

from card_envs.declaring.fields import Kind, Place
from card_envs.engine.state import GAME_OVER, States
from card_envs.errors import quoted
from card_envs.rendering.phrases import counted, listed
from card_experiments.common.typed_game.chance import DEAL
from card_experiments.common.typed_game.clauses import (
    Card,
    Clause,
    Heading,
    Move,
    SlipError,
    Value,
    draw_word,
)
from card_experiments.common.typed_game.guessing import (
    Guesser,
    MisfitError,
    Outlook,
    Step,
    Told,
    UnnamedError,
    UnsettledError,
)
from card_experiments.common.typed_game.sight import Sight, names_cards

_MOST_LISTED, _REDEALS = 14, 32


def unsettled_place(sight: Sight, steps: Sequence[Step]) -> Place | None:
    """The field that best tells the steps apart, as a value that can be typed."""

    def telling(place: Place) -> tuple[int, bool, bool]:
        values = {tuple(sight.words(step.after, place.name, place.owner)) for step in steps}
        return len(values), not place.field.names_cards, place.field.kind == Kind.FLAG

    places = [*(p for p in sight.seen if not p.field.names_cards), *sight.hidden]
    best = max(places, key=telling, default=None)
    return best if best and telling(best)[0] > 1 else None


def label_of(sight: Sight, place: Place, is_deal: bool) -> str:
    """The word with which the cards that come to a place are best typed."""
    if place.owner is not None and not is_deal:
        is_held = place.field.holds_cards or sight.rules.players == 1
        return draw_word(sight.rules.game) if is_held and place in sight.seen else "see"
    is_move = any(name.startswith(place.key) for name in sight.rules.game.move_names)
    is_plain = is_deal or (place.field.pictured and place.field.kind != Kind.CARD_COUNTS)
    return "see" if is_move or not is_plain else place.key.removesuffix("s")


class Slips:
    def __init__(self, heading: Heading, guesser: Guesser, clauses: Sequence[Clause]) -> None:
        self._heading, self._guesser, self._clauses = heading, guesser, clauses
        self._sight, self._deck = guesser.sight, guesser.sight.deck

    def out_of_turn(self, move: Move, last: Step) -> SlipError:
        state = last.after
        if (mover := int(state["to_move"][0])) == GAME_OVER:
            return SlipError(move.line, f"the game is over before {quoted(move.text)}")
        turn = f"it is {self._whose(mover)} turn"
        if move.seat is not None:
            turn += f", not {'yours' if self._is_own(move.seat) else self._whose(move.seat)}"
        if last.action != DEAL and last.before["to_move"][0] == move.seat:
            name = self._guesser.move_name(last.before, last.action)
            turn += f", since {self._guesser.heard(last.before, name)!r}"
        choices = f" You can play {self._choices(state)}" if self._is_own(mover) else ""
        return SlipError(move.line, f"{turn}. Is a move missing before this?{choices}")

    def no_one_move(self, move: Move, fitting: list[str], state: States) -> SlipError:
        if fitting:
            return SlipError(move.line, f"{quoted(move.text)} fits {_some(fitting)}. Which one?")
        mover, guesser = int(state["to_move"][0]), self._guesser
        cards = [word for word in (move.exact or move.text).split() if word in self._deck.names]
        problem = f"{self._who(mover)} cannot play {quoted(move.exact or move.text)} here"
        if cards and (whereabouts := self._whereabouts(cards[0], state, mover, move.line)):
            problem += f": {whereabouts}"
        elif not self._is_own(mover):
            problem += ", with any hand"
        moves = guesser.possible_moves(state)
        if self._is_own(mover) or len(moves) <= _MOST_LISTED:
            return SlipError(move.line, f"{problem}. The moves there are {_some(moves)}")
        if own := [name for name in moves if cards and cards[0] in name.split()[:2]]:
            return SlipError(move.line, f"{problem}. With {cards[0]} there are {_some(own)}")
        verbs = [*dict.fromkeys(name.split()[0] for name in moves)]
        is_other = (move.exact or move.text).split()[0] not in verbs and bool(move.exact)
        return SlipError(
            move.line, problem + f". Moves there start {_some(verbs, 'or')}" * is_other
        )

    def misfit(self, error: MisfitError, outlook: Outlook) -> SlipError:
        clause, step = error.clause, error.step
        if isinstance(clause, Value):
            owners = outlook.owners(clause)
            if not owners:
                return SlipError(clause.line, f"you cannot have seen {quoted(clause.text)}")
            words = " ".join(self._sight.words(step.after, clause.label, owners[0]))
            example = f"'{clause.label} {words}' could be"
            return SlipError(clause.line, f"{quoted(clause.text)} cannot be right here. {example}")
        name = self._deck.names[clause.card]
        whereabouts = self._whereabouts(name, step.after, None, clause.line)
        is_new = any(card == clause.card for _, card in outlook.gains(step))
        if is_new:
            whereabouts = "it is named " + ("too often" if self._deck.has_copies else "twice")
            whereabouts += self._last_named(name, clause.line)
        reason = (
            whereabouts.replace(f"{name} is", "it is")
            or "it is not among the cards that could come"
        )
        return SlipError(clause.line, f"{name} cannot come here: {reason}")

    def unnamed(
        self, error: UnnamedError, line: int, move: str | None, outlook: Outlook, told: Told
    ) -> SlipError:
        place, example = error.place, self._deck.names[self._deck.kinds[0]]
        # What a first hand lacks is mostly the draw with which the first turn begins.
        label = label_of(self._sight, place, outlook.is_deal and not error.count)
        owner = "" if place.owner is None else f"{self._heading.names[place.owner]}: "
        target, owner = ("sight", "") if label == "see" else (self._place(place), owner)
        named = {0: "none is", 1: "only 1 is"}.get(error.count, f"only {error.count} are")
        problem = (
            f"{_when(move)}, {counted(error.needed, 'card')} came into {target}, and {named} "
            f"named. Add what you saw, as in {f'{owner}{label} {example}'!r}"
        )
        if old := [self._deck.names[card.card] for card in outlook.already_known(told)]:
            problem += f". You had seen {listed(old)} before"
        return SlipError(line, problem)

    def unsettled(self, error: UnsettledError, line: int, move: str | None) -> SlipError:
        states = [step.after for step in error.steps]
        movers = sorted({int(state["to_move"][0]) for state in states} - {GAME_OVER})
        place = unsettled_place(self._sight, error.steps)
        is_turn = place and all(
            self._sight.words(state, place.name, place.owner) == [str(state["to_move"][0])]
            for state in states
        )
        if place and not is_turn:
            values = (self._sight.words(state, place.name, place.owner) for state in states)
            owner = place.owner if place in self._sight.hidden else None
            name = "" if owner is None else f"{self._heading.names[owner]}: "
            examples = [*dict.fromkeys(f"{name}{place.key} {' '.join(v)}" for v in values)]
            problem = f"more was to be seen. Add it, as in {_some(examples[:4], 'or')}"
        elif len(movers) > 1:
            names = [f"{self._heading.names[seat]}:" for seat in movers]
            problem = f"hidden cards decide whose turn it is. Add a line {_some(names, 'or')}"
        else:
            problem = "the outcome depends on cards that stay hidden. End the text before it"
        return SlipError(line, f"{_when(move)}, {problem}")

    def surplus(self, clause: Clause, is_begun: bool) -> SlipError:
        if not isinstance(clause, Card):
            return SlipError(clause.line, f"{quoted(clause.text)} is out of place")
        name = self._deck.names[clause.card]
        if is_begun:
            return SlipError(
                clause.line, f"{name} is wrong, or one too many, in {quoted(clause.text)}"
            )
        return SlipError(
            clause.line,
            f"{name} does not come into your sight at this point. Type only the cards that you "
            "saw, each after the move that showed it",
        )

    def _whereabouts(self, card: str, state: States, holder: int | None, line: int) -> str:
        """Where the typist knows a card to be, unless that is with the `holder`, or may be."""
        sight, last = self._sight, self._last_named(card, line)
        if self._deck.has_copies:
            return ""
        for place, cards in sight.named(state):
            if card in cards:
                is_held = place.owner == holder and not place.field.is_public
                return "" if is_held else f"{card} is in {self._place(place)}{last}"
        if holder is not None and self._is_own(holder):
            return f"you do not hold {card}"
        number, states = self._deck.names.index(card), self._guesser.redeals(state, _REDEALS)
        held = (sight.holdings(states[row : row + 1]) for row in range(_REDEALS))
        places = [*dict.fromkeys(p for own in held for p, cards in own.items() if number in cards)]
        if not places:
            return f"{card} is not in play"
        if holder is not None and any(p.owner == holder for p in sight.hidden):
            if any(place.owner == holder for place in places):
                return ""
            if len({place.owner for place in places}) > 1:
                return f"by the earlier play, {self._who(holder)} cannot hold {card}"
        if len({place.owner for place in places}) == 1:
            return f"{card} is in {' or '.join(map(self._place, places))}{last}"
        return ""

    def _last_named(self, card: str, line: int) -> str:
        lines = [
            clause.line
            for clause in self._clauses
            if clause.line < line and card in (
                [self._deck.names[clause.card]] if isinstance(clause, Card) else clause.text.split()
            )
        ]  # fmt: skip
        return f" (see line {lines[-1]})" if lines else ""

    def _choices(self, state: States) -> str:
        return _some(self._guesser.possible_moves(state), "or")

    def _is_own(self, seat: int) -> bool:
        return seat == self._heading.viewer

    def _who(self, seat: int) -> str:
        return "you" if self._is_own(seat) else self._heading.names[seat]

    def _whose(self, seat: int) -> str:
        return "your" if self._is_own(seat) else f"{self._heading.names[seat]}'s"

    def _place(self, place: Place) -> str:
        words = place.key.replace("_", " ")
        if place.owner is None:
            return f"the {words}"
        is_one = names_cards(place.field) and not place.field.size
        return f"{self._whose(place.owner)} {words.removesuffix('s') if is_one else words}"


def _when(move: str | None) -> str:
    return "before the first move" if move is None else f"after {move!r}"


def _some(items: list[str], word: str = "and") -> str:
    shown = [*map(repr, items[:_MOST_LISTED])]
    more = [f"{len(items) - len(shown)} more"] * (len(items) > len(shown))
    *others, last = shown + more
    return f"{', '.join(others)} {word} {last}" if others else last
