"""The one judge of positions: exact where the solver reaches, and elsewhere by play-outs.

What it estimates is a seat's expected merit if the cards that the seat cannot see are dealt at
random, and the judge's agent then plays every seat to the end.
"""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from card_agents.endgames import EndgameSolver
from card_agents.loading import load_for
from card_agents.networks.agent import NetworkAgent
from card_agents.search.lookahead import (
    PLAYOUTS_AT_ONCE,
    TO_THE_END,
    Progress,
    force,
    play_ahead,
    require_affordable,
    runs_compiled,
)
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.state import GAME_OVER, Array, put_states
from card_envs.engine.streams import checked_seed, derived_seed, row_seeds
from card_envs.errors import number
from card_envs.ruleset import Ruleset
from card_envs.seam import ONLY_ROW, GameArray, table_at
from card_experiments.coach.playouts import InfoState, Playouts, Question
from card_experiments.coach.reasons import Facts
from card_experiments.coach.strongest import LONGEST_PLAYOUT, strongest_agent
from card_experiments.common.saved_game import short_name

SOLVER = "the solver"
MAX_BUDGET = 3600
MOST_DEALS = 20_000  # of one question on a budget: the interval is then under a percentage point

# What work costs, in seconds. Costs are stated and not timed, so a seed gives one answer anywhere.
_A_MOVE, _A_DEAL, _A_QUESTION = 1e-6, 4e-6, 1e-4
_A_STEP = 6e-5  # one move of a whole batch, where the agent is called from Python
_A_SOLVED_POSITION = 2e-7
_FOR_SOLVING, _LEAST_FOR_SOLVING = 0.25, 1.0  # a share of the budget, and seconds
_MOVES_A_SECOND = 100  # of budget: the most that one play-out may take, beyond LONGEST_PLAYOUT
_PILOTS = 8
_SCREENING_TURNS = 3


class Judge:
    """Judges games under one set of rules, and counts the seconds of one core that it has spent."""

    def __init__(
        self, rules: Ruleset, agent: Any, seed: int | None, budget: float, solver: bool = True
    ) -> None:
        self.rules, self._seed, self.facts = rules, checked_seed(seed), Facts(rules)
        self.budget = number("the budget, in seconds,", budget, 0.01, MAX_BUDGET)
        self.spent, self.has_cut = 0.0, False
        self.most_moves = LONGEST_PLAYOUT + int(_MOVES_A_SECOND * self.budget)
        self.agent = strongest_agent(rules) if agent is None else load_for(agent, rules)
        self.name = short_name(self.agent.name)
        self.is_compiled = runs_compiled(self.agent, rules)
        self.can_screen = (
            isinstance(self.agent, NetworkAgent)
            and not self.agent.is_slow
            and self.agent.checkpoint_for(rules).values_are_returns
        )
        seconds = max(_FOR_SOLVING * self.budget, _LEAST_FOR_SOLVING)
        positions = int(seconds / _A_SOLVED_POSITION)
        self._solver = EndgameSolver.for_rules(rules, positions) if solver else None
        self._credits: set[str] = set()

    @property
    def credit(self) -> str:
        """Who has judged so far."""
        return " and ".join(n for n in (self.name, SOLVER) if n in self._credits) or self.name

    @property
    def seconds_left(self) -> float:
        """The solver has a little time even on a small budget, so it may have taken more."""
        return max(self.budget - self.spent, self.budget / 10)

    def is_endgame(self, state: InfoState) -> bool:
        solver, games = self._solver, state.games
        return bool(solver and len(games) == 1 and solver.applies(games.states, ONLY_ROW)[0])

    def exact(self, state: InfoState, move: str | None = None) -> float | None:
        """The merit with best play, after the seat's `move` if given; None if out of reach."""
        games, solver, [mover] = state.games, self._solver, state.games.to_move(ONLY_ROW)
        if mover == GAME_OVER:
            return float(self.rules.outcome.merits(games.returns(ONLY_ROW))[0, state.seat])
        if solver is None or not self.is_endgame(state):
            return None
        before = solver.searched
        result = solver.result(games.states, 0, NO_ACTION if move is None else state.moves[move])
        solver.budget = max(solver.budget - (solver.searched - before), 1)
        self.spent += (solver.searched - before) * _A_SOLVED_POSITION
        if result is None:
            return None
        self._credits.add(SOLVER)
        return float(self.rules.outcome.share_of(result if mover == state.seat else -result))

    def liking(self, state: InfoState) -> dict[str, float]:
        """The agent's probability of each move, the likeliest first."""
        if len(state.moves) < 2:
            return dict.fromkeys(state.moves, 1.0)
        self.spent += self.agent.seconds_per_move + _A_QUESTION
        with warnings.catch_warnings(action="ignore"):  # its rules were checked when it was loaded
            shares = self.agent.probabilities(table_at(state.games, 0))
        return {move: shares[move] for move in sorted(state.moves, key=lambda m: -shares[m])}

    def seeds(self, purpose: str, luck: int, deals: range) -> Array:
        """Each purpose has its own deals, so that a choice can be measured on fresh ones."""
        return row_seeds(derived_seed(self._seed, purpose, luck), np.array(deals))

    def seconds_a_playout(self, states: Sequence[InfoState]) -> float:
        """On average over these positions, as a few pilots tell."""
        places = (np.arange(_PILOTS) + 0.5) * len(states) / _PILOTS
        pilots = [Question(states[int(place)], luck=n) for n, place in enumerate(places)]
        before = self.spent
        self.play_out(pilots, "pilot", range(1))
        return (self.spent - before) / _PILOTS

    def play_out(
        self, questions: Sequence[Question], purpose: str, deals: range, *, explain: bool = False
    ) -> list[list[Playouts]]:
        """For each question, each line's play-outs on the numbered `deals`."""
        require_affordable(len(deals) * sum(len(question.lines) for question in questions))
        self._credits |= {self.name} if questions else set()

        def finish(games: GameArray, seats: Array, seeds: Array) -> list[Array]:
            return self._finish(games, seats, seeds, explain)

        answers, found = self._answers(questions, purpose, deals, finish), []
        for (state, _, luck), columns in zip(questions, answers, strict=True):
            sources = state.sources(self.seeds(purpose, luck, deals))
            found.append(
                [Playouts(state.seat, sources, *own) for own in zip(*columns, strict=True)]
            )
        return found

    def play_for(
        self, questions: Sequence[Question], purpose: str, seconds: float, *, explain: bool = False
    ) -> list[list[Playouts]]:
        """The same, on as many deals as `seconds` pay for."""
        parts = [
            self.play_out(questions, purpose, deals, explain=explain)
            for deals in self._deals_for(seconds if questions else 0)
        ]
        return [
            [Playouts.joined(line) for line in zip(*answers, strict=True)]
            for answers in zip(*parts, strict=True)
        ]

    def screen(self, questions: Sequence[Question], seconds: float) -> list[Array]:
        """A guess at each line's merit, from the network's value a few turns on.

        It is biased, so it only chooses what to play out.
        """

        def value(games: GameArray, seats: Array, seeds: Array) -> list[Array]:
            values = self._play(games, seats, seeds, _SCREENING_TURNS).values
            return [np.nan_to_num(values) / self.rules.largest_return]

        parts = [
            [values for [values] in self._answers(questions, "screen", deals, value)]
            for deals in self._deals_for(seconds if questions else 0, most=200)
        ]
        edges = [np.hstack(values).mean(axis=1) for values in zip(*parts, strict=True)]
        outcome = self.rules.outcome
        return [
            (edge + 1) / 2 if outcome.counts_points else outcome.share_of(edge) for edge in edges
        ]

    def _deals_for(self, seconds: float, most: int = MOST_DEALS) -> Iterator[range]:
        """Two deals, and then more, by what the earlier ones have cost, until the time is spent."""
        start, deals = self.spent, range(2)
        while len(deals):
            yield deals
            used, done = self.spent - start, deals.stop
            affordable = done * seconds / used if used else 0
            more = min(math.floor(affordable), 16 * done, most) - done
            deals = range(done, done + more * (more > done / 10))

    def _answers(
        self,
        questions: Sequence[Question],
        purpose: str,
        deals: range,
        measure: Callable[[GameArray, Array, Array], list[Array]],
    ) -> list[list[Array]]:
        """For each question, what `measure` finds after its lines, by line and deal."""
        parts: list[list[list[Array]]] = [[] for _ in questions]
        for batch in _batches(questions, deals):
            dealt = [self._dealt(questions[n], purpose, some) for n, some in batch]
            games = GameArray.joined([games for games, _ in dealt], logged=self.agent.remembers)
            sizes = [len(seeds) for _, seeds in dealt]
            seats = np.repeat([questions[n].state.seat for n, _ in batch], sizes)
            found = measure(games, seats, np.concatenate([seeds for _, seeds in dealt]))
            split = zip(*(np.split(column, np.cumsum(sizes)[:-1]) for column in found), strict=True)
            for (n, some), columns in zip(batch, split, strict=True):
                shape = len(questions[n].lines), len(some)
                parts[n].append([column.reshape(shape + column.shape[1:]) for column in columns])
        return [[np.concatenate(c, axis=1) for c in zip(*own, strict=True)] for own in parts]

    def _dealt(self, question: Question, purpose: str, deals: range) -> tuple[GameArray, Array]:
        """Each deal after each line, and its seed."""
        (state, lines, luck), logged = question, self.agent.remembers
        seeds = self.seeds(purpose, luck, deals)
        copies = np.tile(np.arange(len(deals)), len(lines))
        games = state.redealt(seeds, logged=logged).take(copies, logged=logged)
        padded = np.array([*itertools.zip_longest(*lines, fillvalue=NO_ACTION)], np.int64)
        forced = padded.reshape(-1, len(lines)).T.repeat(len(deals), axis=0)
        force(games, np.full(len(games), state.seat), forced)
        self.spent += _A_QUESTION + _A_DEAL * len(games)
        return games, seeds[copies]

    def _finish(self, games: GameArray, seats: Array, seeds: Array, explain: bool) -> list[Array]:
        """The columns of `Playouts`. Lines that have met by the next turn share the rest."""
        first = self._play(games, seats, seeds, turns=1)
        at_next_turn = self.facts.amounts(games, seats) if explain else None
        distinct, copies = (games.rows,) * 2 if games.is_logged else _distinct(games, seeds)
        ends = games if games.is_logged else games.take(distinct)
        rest = self._play(ends, seats[distinct], seeds[distinct], TO_THE_END, first.moves.max())
        put_states(games.states, games.rows, ends.take(copies).states)
        is_cut = games.to_move(games.rows) != GAME_OVER
        self.has_cut |= bool(is_cut.any())
        facts = np.empty((len(games), 0))
        if at_next_turn is not None:
            last = np.where(rest.moves[copies], rest.last_movers[copies], first.last_movers)
            last = np.where(last == GAME_OVER, seats, last)  # the line itself ended the game
            facts = self.facts.of(at_next_turn, games, seats, last)
        return [self.rules.outcome.merits(games.returns(games.rows)), is_cut, facts]

    def _play(
        self, games: GameArray, seats: Array, seeds: Array, turns: int, made: int = 0
    ) -> Progress:
        agent, seed = self.agent, derived_seed(self._seed, "agents", turns)
        found = play_ahead(
            games,
            seats,
            agent,
            agent,
            seed=seed,
            deals=seeds,
            turns=turns,
            most_moves=self.most_moves - made,
        )
        self.spent += float(
            found.choices.sum() * agent.seconds_per_move
            + found.moves.sum() * _A_MOVE
            + found.moves.max() * (0 if self.is_compiled else _A_STEP)
        )
        return found


def _distinct(games: GameArray, seeds: Array) -> tuple[Array, Array]:
    """A row for each different pair of a game and its seed, and each game's place among those."""
    parts = (array.view(np.uint8).reshape(len(games), -1) for array in (seeds, games.states))
    keys = np.hstack([*parts])
    _, rows, places = np.unique(keys.view(f"V{keys.shape[1]}"), True, True)
    return rows, places.ravel()


def _batches(questions: Sequence[Question], deals: range) -> Iterator[list[tuple[int, range]]]:
    """Pieces of the work, each a question's index and some deals, in batches that fit memory."""
    batch, games = [], 0
    for n, question in enumerate(questions):
        step = max(1, PLAYOUTS_AT_ONCE // len(question.lines))
        for start in range(0, len(deals), step):
            batch.append((n, some := deals[start : start + step]))
            games += len(some) * len(question.lines)
            if games >= PLAYOUTS_AT_ONCE:
                yield batch
                batch, games = [], 0
    if batch:
        yield batch
