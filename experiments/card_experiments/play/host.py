"""Setting games up: the rules, the deals and the agents that a command offers."""

import copy
import itertools
from dataclasses import dataclass, replace
from pathlib import Path

import card_agents
from card_agents import Agent
from card_agents.loading import default_agent, load_for
from card_envs import CardEnvsError, Table
from card_envs.engine.reading import require
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import quoted, unknown, whole_number
from card_envs.ruleset import Ruleset
from card_envs.storage.files import user_path
from card_experiments.common.saved_game import HUMAN, UNKNOWN
from card_experiments.play.sitting import Sitting
from card_experiments.replays import Replay
from card_experiments.replays.story import shipped_agent


@dataclass(frozen=True)
class Earlier:
    """A game to go on with: the table at its start, and after each move."""

    tables: list[Table]
    moves: list[str]
    file: Path | None = None  # one that loses nothing if the game goes on in it

    @classmethod
    def of(cls, replay: Replay, at: int, seed: int) -> "Earlier":
        is_whole = at == len(replay.moves) and not replay.faults
        file = user_path(replay.file) if replay.file and is_whole else None
        return cls(list(itertools.islice(replay.tables(seed), at + 1)), replay.moves[:at], file)


class Host:
    """Makes the sittings of one command: a new deal each, or the `earlier` game to go on with."""

    def __init__(
        self,
        rules: Ruleset,
        seat: int,
        opponent: str | None,
        adviser: str | None,
        seed: int | None,
        earlier: Earlier | None = None,
    ) -> None:
        self.rules, self._seat, game = rules, seat, rules.game.name
        self._opponent = opponent or default_agent(game)
        self._adviser = adviser or default_agent(game)
        self.opponents = list(dict.fromkeys([*card_agents.names(game), self._opponent]))
        self._seed, self._earlier = checked_seed(seed), earlier
        self.is_resuming = earlier is not None
        later_deals = (derived_seed(self._seed, "deal", n) for n in itertools.count(1))
        self._deals = itertools.chain([self._seed], later_deals)
        self._agents: dict[str, Agent] = {}
        self._sittings = itertools.count()
        whole_number("--seat", seat, 0, rules.players - 1)
        self._loaded(self._opponent)
        self._loaded(self._adviser)

    @classmethod
    def resuming(
        cls,
        replay: Replay,
        at: int | None,
        seat: int | None,
        opponent: str | None,
        adviser: str | None,
        seed: int | None,
    ) -> "Host":
        """By default the person keeps their seat, or takes the mover's, against the same agent."""
        last = len(replay.moves)
        at = last if at is None else whole_number("--at", at, 0, last)
        earlier = Earlier.of(replay, at, checked_seed(seed))
        mover = earlier.tables[-1].to_move
        if mover is None:
            raise CardEnvsError(f"that game is over after move {at}; go on from earlier with --at")
        names = [name.strip().lower() for name in replay.agents]
        if seat is None:
            seat = names.index(HUMAN) if HUMAN in names else mover
        if at and names[seat : seat + 1] != [HUMAN]:  # a save would call its moves the person's
            earlier = replace(earlier, file=None)
        opponent = opponent or _recorded_opponent(replay, seat)
        return cls(Ruleset.of(replay.rules), seat, opponent, adviser, seed, earlier)

    def sitting(self, opponent: str | None = None, seat: int | None = None) -> Sitting:
        """With no choice made, the game that the command asked for; otherwise a new deal."""
        goes_on = opponent is None and seat is None
        opponent = self._opponent if opponent is None else opponent
        if opponent not in self.opponents:
            raise unknown("opponent", opponent, self.opponents)
        seat = self._seat if seat is None else seat
        whole_number("the seat", seat, 0, self.rules.players - 1)
        game = self._earlier if goes_on and self._earlier else Earlier([self._deal()], [])
        sitting = self._seated(game, seat, opponent)
        sitting.is_resumed = game is self._earlier
        return sitting

    def reopened(self, replay: Replay) -> Sitting:
        """The game of a tab that an earlier command served, if this one offers what it needs."""
        is_alike = replay.game == self.rules.game.name and dict(replay.rules) == dict(self.rules)
        require(is_alike, f"it is a game of {replay.rules}")
        require(HUMAN in replay.agents, "no person plays in it")
        opponent = next((name for name in replay.agents if name != HUMAN), self._opponent)
        require(opponent in self.opponents, f"its opponent is {quoted(opponent, 200)}")
        game = Earlier.of(replay, len(replay.moves), derived_seed(self._seed, "reopened"))
        sitting = self._seated(game, replay.agents.index(HUMAN), opponent)
        sitting.has_been_played = sitting.can_undo()
        return sitting

    def _seated(self, game: Earlier, seat: int, opponent: str) -> Sitting:
        number = next(self._sittings)
        rival = self._own_copy(opponent, "opponent", number)
        adviser = self._own_copy(self._adviser, "adviser", number)
        sitting = Sitting(game.tables, game.moves, seat, opponent, rival, adviser)
        sitting.source = game.file
        return sitting

    def _deal(self) -> Table:
        return Table(self.rules.game.name, seed=next(self._deals), **self.rules)

    def _own_copy(self, name: str, role: str, sitting: int) -> Agent:
        """With its own notes and random stream, which no hint and no other game disturbs."""
        agent = copy.copy(self._loaded(name))
        agent.reseed(derived_seed(self._seed, role, sitting))
        return agent

    def _loaded(self, name: str) -> Agent:
        if name not in self._agents:
            agent = load_for(name, self.rules)
            # Trial moves leave no compiling for a reply. A user's agent sees real games only.
            for table in () if agent.is_custom else _first_and_last_decisions(self.rules):
                agent.choose(table)
            self._agents[name] = agent
        return self._agents[name]


def _first_and_last_decisions(rules: Ruleset) -> tuple[Table, Table]:
    """Of one game. An agent may run other code at the end, as `champion` does its solver."""
    table = Table(rules.game.name, seed=0, **rules)
    first = last = table.copy()
    while moves := table.legal_moves():
        last = table.copy()
        table.play(moves[0])
    return first, last


def _recorded_opponent(replay: Replay, seat: int) -> str:
    name = replay.agents[(seat + 1) % len(replay.agents)]
    if len(replay.agents) == 1 or name.strip().lower() in (HUMAN, UNKNOWN):
        return default_agent(replay.game)
    if shipped := shipped_agent(name, replay.game):
        return shipped
    raise CardEnvsError(
        f"the opponent was {quoted(name, 200)}, and only the agents that come with card-envs are "
        "loaded on a file's word. Name one yourself: card-envs play --resume FILE --opponent AGENT"
    )
