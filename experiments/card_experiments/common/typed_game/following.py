"""A typed game's clauses, followed from the deal."""

from card_envs.engine.state import GAME_OVER, States
from card_experiments.common.typed_game.clauses import (
    DRAW,
    Card,
    Clause,
    Heading,
    Move,
    SlipError,
    Value,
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
from card_experiments.common.typed_game.sight import Sight
from card_experiments.common.typed_game.slips import Slips
from card_experiments.common.typed_moves import abbreviates

END = "end"  # a move of this name follows from the next line's being another player's
MOST_MOVES = 5000
_MOST_TRIED = 8  # of the moves that an abbreviation fits, with the search for rare hands


class _UndrawnError(SlipError):
    """The text stops without the typist's last draw, which none of their moves depends on."""


class Follower:
    """`steps` has the deal, and then each move. `lines` has the line of each.

    If they stop short of the typist's last draw, `undrawn` asks for it.
    """

    def __init__(self, heading: Heading, clauses: list[Clause]) -> None:
        self.guesser = Guesser(Sight(heading.rules, heading.viewer))
        self.steps: list[Transition] = []
        self.lines: list[int] = []
        self.undrawn: SlipError | None = None
        self._viewer, self._clauses = heading.viewer, clauses
        self._slips = Slips(heading, self.guesser, clauses)
        self._used: dict[Clause, None] = {}
        self._first_open = 0  # the clauses before this one are all used
        moves = [(at, clause) for at, clause in enumerate(clauses) if isinstance(clause, Move)]
        if moves[MOST_MOVES:]:
            raise _too_long(moves[MOST_MOVES][1].line)
        early = clauses[: moves[0][0]] if moves else clauses
        self._line = early[0].line if early else heading.line  # of the latest move
        self._speaker: int | None = None  # who made that move
        self._make(self.guesser.deal(), None, self._line)
        try:
            for at, clause in enumerate(clauses):  # which grow where a move is taken apart
                if isinstance(clause, Move):
                    self._follow(at, clause)
        except _UndrawnError as error:
            self.undrawn = error
        else:
            self._finish()

    @property
    def _state(self) -> States:
        return self.steps[-1].after

    @property
    def _mover(self) -> int:
        return int(self._state["to_move"][0])

    def _follow(self, at: int, move: Move) -> None:
        """Make a typed move, after any that were left out before it."""
        refusal = None
        while True:
            is_theirs = self._mover != GAME_OVER and move.seat in (None, self._mover)
            if is_theirs and not move.fitting:
                self._used[move] = None
                return
            try:
                if is_theirs:
                    name, outlook = self._meant(move)
                    break
            except SlipError as error:
                if self._is_several(move):
                    self._clauses[at : at + 1] = move.parts
                    move = move.parts[0]
                    continue
                refusal = refusal or error
            line = move.line if is_theirs and self._mover != self._speaker else self._line
            try:
                if not self._imply(line, may_end=not is_theirs or move.line > self._line):
                    raise self._slips.out_of_turn(move, self.steps[-1])
            except SlipError as error:
                raise refusal or error from None
        self._check_all_used(at)
        self._used[move], self._line, self._speaker = None, move.line, self._mover
        self._make(outlook, name, move.line)

    def _is_several(self, move: Move) -> bool:
        """Whether "common Ks Qc" means two moves: not if only one of its cards is on the table."""
        if not move.parts:
            return False
        places, words = self.guesser.sight.places_of_cards(self._state), move.text.split()
        first, last = (places.get(words[at]) for at in (-len(move.parts), -1))
        return first == last or not any(p and p.field.is_public for p in (first, last))

    def _meant(self, move: Move) -> tuple[str, Outlook]:
        state, guesser = self._state, self.guesser
        exact = guesser.heard(state, move.exact) if move.exact else ""
        if exact and (outlook := guesser.outlook(state, exact)):
            return exact, outlook
        said = {name: guesser.heard(state, name) for name in move.fitting}
        # A bare card is not a secret move, whose card the typist would not know.
        heard = dict.fromkeys(h for n, h in said.items() if h == n or abbreviates(move.text, h))
        heard.pop(exact, None)
        if self._mover == self._viewer or len(heard) > _MOST_TRIED:
            possible = set(guesser.possible_moves(state))
            heard = dict.fromkeys(name for name in heard if name in possible)
        found = [(name, outlook) for name in heard if (outlook := guesser.outlook(state, name))]
        if not found:
            raise self._slips.illegal(move, state)
        if found[1:]:
            raise self._slips.ambiguous(move, [name for name, _ in found])
        return found[0]

    def _imply(self, line: int, *, may_end: bool) -> bool:
        """Make a move that goes without saying, if there is one."""
        if self._mover == GAME_OVER:
            return False
        if len(self.steps) > MOST_MOVES:
            raise _too_long(self._line)
        name, outlook = END, self.guesser.outlook(self._state, END) if may_end else None
        if outlook is None:
            [name, *others] = self.guesser.possible_moves(self._state)
            outlook = None if others else self.guesser.outlook(self._state, name)
        if outlook:
            self._make(outlook, name, line)
        return outlook is not None

    def _make(self, outlook: Outlook, name: str | None, line: int) -> None:
        told = self._told()
        try:
            step, used = outlook.settle(told)
        except MisfitError as error:
            raise self._slips.misfit(error, outlook) from None
        except UnnamedError as error:
            slip = self._slips.unnamed(error, self._line, name, outlook, told)
            if self._is_last_draw(error, outlook, name):
                raise _UndrawnError(slip.line, slip.problem) from None
            raise slip from None
        except UnsettledError as error:
            raise self._slips.unsettled(error, self._line, name) from None
        self.steps.append(step)
        self.lines.append(line)
        self._used |= dict.fromkeys(used)

    def _is_last_draw(self, error: UnnamedError, outlook: Outlook, name: str | None) -> bool:
        """Whether the cards are for the typist's next turn, of which the text says nothing."""
        if outlook.is_deal or error.count or error.place.owner != self._viewer:
            return False
        if self._mover == self._viewer and name != END:
            return False
        rest = [c for c in self._unused(len(self._clauses)) if not isinstance(c, Move) or c.fitting]
        if outlook.sample(0).after["to_move"][0] in (self._viewer, GAME_OVER):
            return not rest
        return all(clause.seat not in (None, self._viewer) for clause in rest)

    def _told(self) -> Told:
        """Cards may be typed anywhere in their move's line, and draws until the typist's next."""
        while self._first_open < len(self._clauses):
            if self._clauses[self._first_open] not in self._used:
                break
            self._first_open += 1
        near: list[Card | Value] = []
        far, late = list[Card](), list[Card]()
        later: list[Move] = []
        for at in range(self._first_open, len(self._clauses)):
            clause = self._clauses[at]
            if clause in self._used:
                continue
            if isinstance(clause, Move):
                later.append(clause)
                if clause.line > self._line and clause.seat in (None, self._viewer):
                    break
            elif not later and isinstance(clause, Card | Value):
                near.append(clause)
            elif isinstance(clause, Card) and self.steps and clause.line == self._line:
                far.append(clause)
            elif isinstance(clause, Card) and self._is_own_draw(clause):
                late.append(clause)
        cards = [clause for clause in near if isinstance(clause, Card)]
        values = [clause for clause in near if isinstance(clause, Value)]
        return Told(cards, far, late, values, later[0].seat if later else None)

    def _is_own_draw(self, clause: Clause) -> bool:
        is_draw = isinstance(clause, Card) and clause.label == DRAW
        return is_draw and clause.seat in (None, self._viewer)

    def _unused(self, end: int) -> list[Clause]:
        return [c for c in self._clauses[self._first_open : end] if c not in self._used]

    def _check_all_used(self, end: int) -> None:
        """But for a draw that is typed early, with the turn before it."""
        may_wait = self._mover not in (self._viewer, GAME_OVER)
        for clause in self._unused(end):
            at = self._clauses.index(clause, self._first_open)
            earlier = self._clauses[max(at - 1, 0)]
            is_begun = earlier in self._used and earlier.text is clause.text
            if is_begun or not (may_wait and self._is_own_draw(clause)):
                raise self._slips.surplus(clause, is_begun)

    def _finish(self) -> None:
        """Add the moves that go without saying, if they lead to the typist's turn or the end."""
        end, has_waited = len(self._clauses), self._mover == self._viewer
        kept = len(self.steps), self._used.copy(), self._first_open
        is_said = any(isinstance(last, Move) and not last.fitting for last in self._clauses[-1:])
        try:
            while not is_said:
                was_own, is_owed = self._mover == self._viewer, bool(self._unused(end))
                if not self._imply(self._line, may_end=is_owed or not was_own):
                    break
                is_turn = self._mover == self._viewer and not has_waited
                if is_turn or self._mover == GAME_OVER or (was_own and is_owed):
                    kept = len(self.steps), self._used.copy(), self._first_open
                    has_waited = self._mover == self._viewer
        except SlipError as error:
            if self._unused(end):
                raise
            if isinstance(error, _UndrawnError) and not has_waited:
                self.undrawn = error
        count, self._used, self._first_open = kept
        del self.steps[count:], self.lines[count:]
        self._check_all_used(end)


def _too_long(line: int) -> SlipError:
    return SlipError(line, f"a typed game has at most {MOST_MOVES:,} moves")
