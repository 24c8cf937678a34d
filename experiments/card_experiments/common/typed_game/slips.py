"""What is wrong with a line of a typed game, and what would be right."""

from collections.abc import Sequence

from card_envs.declaring.fields import Kind, Place
from card_envs.engine.state import GAME_OVER, States
from card_envs.errors import quoted
from card_envs.rendering.phrases import counted, listed
from card_experiments.common.typed_game.chance import DEAL
from card_experiments.common.typed_game.clauses import (
    NAME_EVERY_CARD,
    Card,
    Clause,
    Heading,
    Move,
    SlipError,
    Value,
    draw_word,
    form_of,
)
from card_experiments.common.typed_game.guessing import (
    Guesser,
    MisfitError,
    Outlook,
    Told,
    Transition,
    UnnamedError,
    UnsettledError,
)
from card_experiments.common.typed_game.sight import Sight, names_cards

_MOST_LISTED, _REDEALS = 14, 32


def unsettled_place(sight: Sight, steps: Sequence[Transition]) -> Place | None:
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

    def out_of_turn(self, move: Move, last: Transition) -> SlipError:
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

    def ambiguous(self, move: Move, fitting: list[str]) -> SlipError:
        problem = f"{quoted(move.text)} fits {_some(fitting)}. Which one?"
        lacks_card = all(map(self._cards_in, fitting)) and not self._cards_in(move.text)
        return SlipError(move.line, problem + f" {NAME_EVERY_CARD}" * lacks_card)

    def illegal(self, move: Move, state: States) -> SlipError:
        mover, moves = int(state["to_move"][0]), self._guesser.possible_moves(state)
        is_own, who, cards = self._is_own(mover), self._who(mover), self._cards_in(move.text)
        verbs = [*dict.fromkeys(name.split()[0] for name in move.fitting)]
        alike = [name for name in moves if name.split()[0] in verbs]
        problem = f"{who} cannot play {quoted(move.exact or move.text)} here"
        reasons = (self._misplaced(card, move, alike, state) for card in cards)
        if reason := next(filter(None, reasons), ""):
            problem += f": {reason}."
        else:
            problem += "" if is_own else f", whichever cards {who} holds"
            problem += "." if alike else f": no {_some(verbs, 'or')} is allowed at this point."
            # From the typist's view, so that it tells of no guessed card.
            prompt = self._sight.rules.game.looks.narration.prompt(self._sight.view(state), moves)
            problem += f' The game tells {who}: "{prompt}"'
        with_card = [name for name in moves if cards and self._cards_in(name)[:1] == cards[:1]]
        # Another's moves are those of every hand that they may have, and too many to help.
        if not is_own and len(alike or moves) > _MOST_LISTED and (reason or with_card):
            choices = with_card
        else:
            choices = list(dict.fromkeys(alike + with_card)) or moves
        if not choices:
            return SlipError(move.line, problem.removesuffix("."))
        can = "You can" if is_own else f"{who} might"
        return SlipError(move.line, f"{problem} {can} play {_some(choices, 'or')}")

    def _misplaced(self, card: str, move: Move, legal: list[str], state: States) -> str:
        """Where a card lies, if the legal moves of the same form take theirs from elsewhere."""
        sight, names, mover = self._sight, self._deck.names, int(state["to_move"][0])
        meant = [m for m in ([move.exact] if move.exact else move.fitting) if card in m.split()]
        slots = dict.fromkeys((form_of(m, names), m.split().index(card)) for m in meant)
        taken = [m.split()[at] for m in legal for form, at in slots if form_of(m, names) == form]
        if not taken or self._deck.has_copies:
            return ""
        places = sight.places_of_cards(state)
        sources = [places[other] for other in taken if other in places]
        if len(sources) < len(taken):
            if self._is_own(mover):
                return ""  # the move may name any card, seen or not
            sources += [place for place in sight.hidden if place.owner == mover]
        if lies := places.get(card):
            is_right = (lies.name, lies.owner) in {(p.name, p.owner) for p in sources}
            return "" if is_right else self._lying(card, lies, move.line)
        if hidden := [place for place in sources if place in sight.hidden]:
            return self._whereabouts(card, state, hidden[0].owner, move.line)
        if self._is_own(mover) and all(place.owner == mover for place in sources):
            return f"you do not hold {card}"
        return f"{card} is not in {' or '.join(dict.fromkeys(map(self._place, sources)))}"

    def misfit(self, error: MisfitError, outlook: Outlook) -> SlipError:
        clause, step = error.clause, error.step
        if isinstance(clause, Value):
            owners = outlook.owners(clause)
            if not owners:
                return SlipError(clause.line, f"you cannot have seen {quoted(clause.text)}")
            if not outlook.is_open(clause):
                problem = "is not needed, since the game keeps track of that: leave it out"
                return SlipError(clause.line, f"{quoted(clause.text)} {problem}")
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
        """Where the typist knows a card to be, unless it is unseen and may be the `holder`'s."""
        sight, last = self._sight, self._last_named(card, line)
        if self._deck.has_copies:
            return ""
        if place := sight.places_of_cards(state).get(card):
            return self._lying(card, place, line)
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

    def _lying(self, card: str, place: Place, line: int) -> str:
        return f"{card} is in {self._place(place)}{self._last_named(card, line)}"

    def _cards_in(self, move: str) -> list[str]:
        return [word for word in move.split() if word in self._deck.names]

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
