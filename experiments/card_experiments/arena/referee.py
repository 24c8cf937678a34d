"""Playing some games of one lineup in step, and ruling on the faults of users' agents."""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from card_agents.agent_calls import Answer, Pending, Question, answer_to, blocking_line
from card_agents.users_code import failed_with
from card_envs import IllegalMoveError
from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed
from card_envs.errors import number, one_of
from card_envs.seam import next_decisions, seat_streams
from card_experiments.arena.deals import Deals
from card_experiments.arena.entries import AgentFailedError, Member
from card_experiments.arena.results import FinishedGame, Results
from card_experiments.common.replay_format import EXCEPTION, ILLEGAL, TIMEOUT, Fault

ERROR, FORFEIT, RANDOM = ON_ILLEGAL = "error", "forfeit", "random"
FAULT_COUNTS = "illegal_moves", "exceptions", "timeouts"  # what results call each kind's
LONGEST_DETAIL = 300
BLOCKED = (
    " while a blocking call held up all async players: await that call, or make choose a plain def"
)
_USERS_FOLDER = re.compile(r"\([^()]*[/\\](?=[^/\\]*, line \d+\)$)")

# Games in play, which stop at questions for whoever runs them to ask, and take the answers.
Steps = Generator[list[Question], list[Answer], None]
Saver = Callable[[list[FinishedGame]], None]


@dataclass(frozen=True)
class Referee:
    """What follows an illegal answer, an exception, or a call of more than `time_limit` seconds."""

    on_illegal: str = ERROR
    time_limit: float | None = None

    @classmethod
    def read(cls, on_illegal: object, time_limit: object) -> "Referee":
        """From a user's values. "raise" is the environments' word for an error."""
        ruling = ERROR if on_illegal == "raise" else one_of("on_illegal", on_illegal, ON_ILLEGAL)
        limit = None if time_limit is None else number("time_limit", time_limit, 1e-3, 1e6)
        return cls(ruling, limit)

    def ask(self, question: Question) -> Answer:
        if self.time_limit is None:
            return answer_to(question.call)
        pending = Pending(question.call)
        try:
            return pending.answer.result(self.time_limit)
        except TimeoutError:
            return Answer(None, None, self.time_limit)
        finally:
            pending.give_up()

    def judge(
        self, agent: Member, question: Question, answer: Answer
    ) -> Sequence[int | tuple[str, str]]:
        """For each row its action, or the kind of its fault and what happened."""
        if self.time_limit is not None and answer.seconds >= self.time_limit:
            line = blocking_line() if agent.is_async else ""
            fault = TIMEOUT, f"took more than {self.time_limit:g} s" + (line and BLOCKED + line)
        elif isinstance(answer.error, IllegalMoveError):  # as `read_move` raises
            problem = str(answer.error).partition("\n")[0].rstrip(".")
            fault = ILLEGAL, f"had no legal move to give ({problem})"
        elif answer.error is not None:
            fault = EXCEPTION, failed_with(answer.error)
        else:
            return [(ILLEGAL, a) if isinstance(a, str) else a for a in question.read(answer.value)]
        return [fault] * len(question.rows)


@dataclass
class LineupGames:
    """The games at `places` of a lineup's row of `results`, which they fill in as they end."""

    deals: Deals
    lineup: Sequence[Member]
    referee: Referee
    results: Results
    index: int  # of the lineup
    places: Array
    save: Saver | None
    _offenders: dict[int, int] = field(default_factory=dict)  # the seat, by forfeited row

    def steps(self, overlaps: Callable[[Member], bool]) -> Steps:
        """The questions for an agent that `overlaps` are handed out, and the others asked here."""
        is_logged, agents = self.results.is_logged, list(dict.fromkeys(self.lineup))
        games = self._games = self.deals.begun(logged=is_logged or any(a.remembers for a in agents))
        seating = np.tile([agents.index(agent) for agent in self.lineup], (len(games), 1))
        streams, rows = seat_streams(games.rules, self.deals.seeds), games.rows
        self._seconds, self._decisions = np.zeros((2, *seating.shape))
        while len(rows):
            due = next_decisions(games, rows, agents, seating, streams, skip_forced=True)
            going = np.concatenate([rows[:0], *(own for _, own, _ in due)])
            if self.save and len(going) < len(rows):
                self._finish(np.setdiff1d(rows, going))
            for agent, own, seeds in due:
                if overlaps(agent):
                    questions = agent.questions(games, own, seeds)
                    self._rule(agent, own, seeds, questions, (yield questions))
                elif agent.can_fault and self.referee != Referee():
                    questions = agent.questions(games, own, seeds)
                    self._rule(agent, own, seeds, questions, None)
                else:
                    began = perf_counter()
                    actions = agent.decide(games, own, seeds)
                    self._clock(own, (perf_counter() - began) / len(own))
                    games.play(own, actions)
            rows = going[~np.isin(going, [*self._offenders])] if self._offenders else going
            if self.save and len(rows) < len(going):
                self._finish(np.setdiff1d(going, rows))
        if not self.save:
            self._finish(games.rows)

    def _rule(
        self,
        agent: Member,
        rows: Array,
        seeds: Array,
        questions: list[Question],
        answers: list[Answer] | None,
    ) -> None:
        rulings: list[int | tuple[str, str]] = []
        seconds: list[float] = []
        asked = map(self.referee.ask, questions) if answers is None else answers
        for question, answer in zip(questions, asked, strict=True):
            own = self.referee.judge(agent, question, answer)
            for fault in own if self.referee.on_illegal == ERROR else ():
                if isinstance(fault, tuple):
                    raise AgentFailedError(agent.entry, question.report(fault[1])) from answer.error
            rulings += own
            seconds += [answer.seconds / len(own)] * len(own)
        self._clock(rows, np.array(seconds))
        moves = {
            row: self._penalise(row, seed, *ruling) if isinstance(ruling, tuple) else ruling
            for row, seed, ruling in zip(rows.tolist(), seeds.tolist(), rulings, strict=True)
        }
        made = {row: action for row, action in moves.items() if action is not None}
        self._games.play(np.array([*made], np.int64), np.array([*made.values()], np.int64))

    def _penalise(self, row: int, seed: int, kind: str, detail: str) -> int | None:
        """Note a fault, and give the move that is made in its place, if any."""
        games, ruling = self._games, self.referee.on_illegal
        seat, deal = int(games.states["to_move"][row]), self.results.numbers[self.places[row]]
        detail = _USERS_FOLDER.sub("(", detail)  # replays are passed on, and must not depend on it
        fault = Fault(int(games.log.lengths[row]), seat, kind, detail[:LONGEST_DETAIL], ruling)
        self.results.faults.setdefault((self.index, deal), []).append(fault)
        if ruling == FORFEIT:
            self._offenders[row] = seat
            return None
        legal = [*games.legal_moves(row).values()]
        return legal[derived_seed(seed, "fault") % len(legal)]

    def _clock(self, rows: Array, seconds: Array | float) -> None:
        if self.results.is_logged:
            at = rows, self._games.to_move(rows)
            self._seconds[at] += seconds
            self._decisions[at] += 1

    def _finish(self, rows: Array) -> None:
        games, results, at = self._games, self.results, (self.index, self.places[rows])
        returns = games.returns(rows)
        for place, row in enumerate(rows.tolist() if self._offenders else ()):
            if row in self._offenders:
                returns[place] = games.rules.outcome.forfeit_returns([self._offenders[row]])
        results.returns[at], results.truncated[at] = returns, games.states["truncated"][rows]
        if results.is_logged:
            logs = zip(games.log.actions[rows], games.log.lengths[rows].tolist(), strict=True)
            results.moves[at] = np.array([log[:length].tobytes() for log, length in logs], object)
            results.seconds[at] = self._seconds[rows] / np.maximum(self._decisions[rows], 1)
            results.answers[at] = self._decisions[rows]
        if self.save:
            self.save([results.game(self.index, results.numbers[p]) for p in at[1].tolist()])
