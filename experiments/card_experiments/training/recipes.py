"""What a run is asked to do.

A `Request` is a plain mapping with the keys of settings.json, from `train`'s arguments, the command
line or a file. `check_request` checks it, loads what it names, and gives a `Recipe`.
"""

import copy
import dataclasses
import functools
import os
import tomllib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from card_agents import Agent
from card_agents.ladder import beginner, best_bot
from card_agents.loading import load, load_for
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import NOT_A_USERS_NETWORK, Checkpoint, Ranges, read_ranges
from card_agents.networks.inputs import sizes_of
from card_agents.scripted.bot import Bot
from card_agents.scripted.trivial import TrivialAgent
from card_agents.users_code import import_object, import_path, name_of
from card_envs import CardEnvsError
from card_envs.declaring.stored_definitions import check_definition
from card_envs.engine.layout import Encoding
from card_envs.engine.reading import read_object, require
from card_envs.engine.state import States
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import quoted
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray, table_at
from card_envs.starts import read_starts
from card_envs.storage.files import PathLike, read_bytes, read_json, user_path
from card_experiments.arena.deals import seatings
from card_experiments.arena.transcripts import GameLogs
from card_experiments.common.extras import require_extra
from card_experiments.training.defaults import Situation, apply_defaults
from card_experiments.training.settings import Settings, read_settings

LEAGUE, SELF = "league", "self"
AN_OBJECT = " (a Python object)"  # ends the saved name of what cannot be loaded again by name
KEYS = (
    "rules", "opponent", "seed", "settings", "init", "draw", "positions", "network", "reward",
    "imitate",
)  # fmt: skip
MAY_CHANGE_ON_RESUME = ("exploitability", "steps", "minutes", "threads")
POSITIONS_FILE, INIT_FILE = "positions.json", "init.safetensors"  # copies in a run's folder
RULE_SETS = 4096  # drawn at the start, for games to draw from
MAX_BYTES = 2**20
MOST_IMITATED_MOVES = 2_000_000  # each is held in memory with its whole game

Request = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Recipe:
    """A checked request. Each `x_name` is what settings.json calls the loaded `x`."""

    rules: Ruleset
    opponent_name: str
    opponent: Agent | None  # None for a league, and for self-play
    seed: int
    settings: Settings
    init_name: str | None = None
    init: Checkpoint | None = None
    drawn: Ranges = field(default_factory=dict)  # the options that vary from game to game
    starts: States | None = None  # the positions that games begin from, in the place of deals
    encoding: str = "moves"
    network_name: str | None = None
    network: Any = None  # the class of a user's torch module
    reward_name: str | None = None
    reward: Any = None
    imitate_name: str | None = None
    recorded: Sequence[GameLogs] = ()  # the games to imitate

    @property
    def is_self_play(self) -> bool:
        return self.opponent is None and self.opponent_name == SELF

    @property
    def rewards_are_returns(self) -> bool:
        settings = self.settings
        return self.reward is None and not settings.dense_reward and settings.gamma == 1

    def yardstick(self) -> Agent:
        """The agent against which the run's score is measured."""
        if self.opponent and not self.rules.outcome.is_shared:
            return self.opponent
        return load_for(best_bot(self.rules.game.name), self.rules)

    @property
    def partner(self) -> Agent | None:
        """With a shared payoff, whoever holds the other seats plays with the learner."""
        return self.opponent if self.rules.outcome.is_shared and self.rules.players > 1 else None

    @property
    def games_a_deal(self) -> int:
        """How often the run's final score plays each deal."""
        return len(seatings(self.rules, self.partner is not None))

    @property
    def company(self) -> str:
        """Who the learner plays with or against, in words."""
        if not self.rules.outcome.is_shared:
            return f"against {self.opponent_name}"
        return f"with {self.opponent_name}" if self.partner else "by itself"

    def positions(self) -> list[dict[str, Any]] | None:
        if self.starts is None:
            return None
        games = GameArray(self.rules, self.starts)
        return [table_at(games, row).position() for row in range(len(games))]

    @functools.cached_property
    def rule_sets(self) -> list[Ruleset]:
        """The rule sets that games draw from, or none if all games have the run's own rules.

        Each randomises a different share of the options, so some are near the rules and some far.
        """
        if all(ends == (self.rules[name],) * 2 for name, ends in self.drawn.items()):
            return []
        generator, found = np.random.default_rng(derived_seed(self.seed, "rules")), []
        lows, highs = np.array(list(self.drawn.values())).T
        outside = np.array([not a <= self.rules[name] <= b for name, (a, b) in self.drawn.items()])
        for _ in range(RULE_SETS):
            redrawn = outside | (generator.random(len(lows)) < generator.random() ** 0.5)
            values = zip(self.drawn, generator.integers(lows, highs + 1), redrawn, strict=True)
            changes = {name: int(value) for name, value, is_new in values if is_new}
            try:
                found.append(Ruleset(self.rules.game, {**self.rules, **changes}))
            except CardEnvsError as error:
                refusal = error
        if not found:
            raise CardEnvsError(f"no options in the ranges to draw go together: {refusal}")
        return found

    def problem_with(self, opponent: Agent) -> str | None:
        """Why an agent cannot follow the drawn options. Only bots and networks can."""
        if not self.rule_sets:
            return None
        if not (isinstance(opponent, Bot | TrivialAgent) or type(opponent) is NetworkAgent):
            return f"with drawn options the opponent must be a bot, a network, {LEAGUE} or {SELF}"
        for checkpoint in getattr(opponent, "checkpoints", ()):
            if not all(map(checkpoint.weights.fits, set(self.rule_sets))):
                observed = f"what {opponent.name!r} observes"
                return f"these options change the size of {observed}: draw others"
        return None

    def pinned(self, opponent: Agent) -> Agent:
        """An agent with several networks keeps the one trained nearest to the drawn rules."""
        if not (self.rule_sets and isinstance(opponent, NetworkAgent)):
            return opponent
        agent = copy.copy(opponent)
        nearest = min(agent.checkpoints, key=lambda own: sum(map(own.distance, self.rule_sets)))
        agent.checkpoints = (nearest,)
        return agent

    def check_opponent(self, opponent: Agent) -> None:
        if problem := self.problem_with(opponent):
            raise CardEnvsError(problem)

    def to_json(self) -> dict[str, Any]:
        rarer = {
            "init": self.init_name,
            "draw": {name: list(limits) for name, limits in self.drawn.items()},
            "positions": None if self.starts is None else POSITIONS_FILE,
            "network": self.network_name,
            "reward": self.reward_name,
            "imitate": self.imitate_name,
        }
        return {
            "game": self.rules.game.name,
            "rules": dict(self.rules),
            "opponent": self.opponent_name,
            "seed": self.seed,
            "settings": dataclasses.asdict(self.settings),
            **{key: value for key, value in rarer.items() if value},
        }


def check_request(request: Request, *, is_under_way: bool = False) -> Recipe:
    """A run that is under way has weights of its own, and needs no `init` or recording."""
    rules, starts = read_starts(
        request["game"], request.get("rules") or {}, request.get("positions")
    )
    name, opponent = _read_opponent(request.get("opponent"), rules)
    drawn, seed = read_ranges(request.get("draw") or {}, rules), request.get("seed")
    network_name, network = _read_code("network", request.get("network"))
    reward_name, reward = _read_code("reward", request.get("reward"))
    init_name, init = _read_init(request.get("init"), rules, network, is_under_way)
    if init and init.maker and not network:
        network_name, network = _read_code("network", init.maker)
    if init and not init.weights.encoding.by_index:  # its observations end with those options
        learned = ", ".join(init.drawn) or "none"
        require(set(drawn) <= set(init.drawn), f"draw only options that the init drew: {learned}")
        drawn = {name: (int(rules[name]),) * 2 for name in init.drawn} | drawn
    asked_encoding = None
    if network:
        require_extra("train", "Training")
        from card_agents.networks.torch_networks import encoding_of  # torch is slow to import

        asked_encoding = encoding_of(network, rules)
    imitate = request.get("imitate")
    situation = Situation(
        rules, starts, opponent_kind=name if opponent is None else None, is_drawn=bool(drawn),
        init=init.weights if init else None, is_imitated=imitate is not None, asked=asked_encoding,
    )  # fmt: skip
    settings, encoding = apply_defaults(read_settings(request.get("settings") or {}), situation)
    imitate_name, recorded = _read_recording(imitate, rules, encoding, settings, is_under_way)
    recipe = Recipe(
        rules, name, opponent, checked_seed(0 if seed is None else seed), settings, init_name, init,
        drawn, starts, encoding.key, network_name, network, reward_name, reward, imitate_name,
        recorded,
    )  # fmt: skip
    if recipe.rule_sets:
        require(starts is None, "positions bring their own rules, so no options can be drawn")
        size = sizes_of(rules.encoding(encoding.key))
        if others := [
            r for r in set(recipe.rule_sets) if sizes_of(r.encoding(encoding.key)) != size
        ]:
            culprits = [name for name in drawn if all(r[name] != rules[name] for r in others)]
            raise CardEnvsError(
                f"drawing {' and '.join(culprits or drawn)} would change the observation's size: "
                'draw other options, or use the "moves" encoding'
            )
    has_league = name == LEAGUE or (name == SELF and settings.league)
    require(
        not (has_league and rules.outcome.is_shared),
        f"a league is of rivals, and {rules} has none: give {SELF}, or an agent as the partner",
    )
    if opponent:
        recipe.check_opponent(opponent)
    return recipe


def _refuse_object(what: str, given: object) -> None:
    if isinstance(given, str) and given.endswith(AN_OBJECT):
        raise CardEnvsError(f"the {what} was {given}: pass it to train again")


def _read_opponent(opponent: Any, rules: Ruleset) -> tuple[str, Agent | None]:
    if opponent is None:
        bot = beginner(rules.game.name)
        opponent = SELF if bot == "random" or rules.outcome.is_shared else bot
    if isinstance(opponent, str) and opponent.strip().lower() in (LEAGUE, SELF):
        return opponent.strip().lower(), None
    _refuse_object("opponent", opponent)
    agent = load_for(opponent, rules)
    if not agent.is_custom:
        return agent.name, agent
    # A user's agent may call itself anything, but only its import path loads it again.
    return opponent.strip() if isinstance(opponent, str) else agent.name + AN_OBJECT, agent


def _read_code(what: str, given: Any) -> tuple[str | None, Any]:
    """A user's class or function, or its "module:attribute", and what a recipe calls it."""
    if given is None:
        return None, None
    _refuse_object(what, given)
    code = import_object(what, given) if isinstance(given, str) else given
    require(callable(code), f"the {what} must be a class or a function, not {quoted(code)}")
    if isinstance(given, str):
        return given.strip(), code
    return import_path(code) or name_of(code) + AN_OBJECT, code


def _read_init(
    init: Any, rules: Ruleset, network: Any, is_under_way: bool
) -> tuple[str | None, Checkpoint | None]:
    """An init that no name or path would find again is copied into the run's folder."""
    is_text = isinstance(init, str | os.PathLike)
    is_copied = not is_text or Path(init).name == INIT_FILE
    if init is None or is_under_way:
        return init and (INIT_FILE if is_copied else str(init)), None
    if live := Checkpoint.of_model(init):
        checkpoint = dataclasses.replace(live, weights=live.weights.frozen())  # type: ignore[attr-defined]
        agent: Agent = NetworkAgent("the model", live.rules.game.name, (checkpoint,))
        agent = load(agent, rules.game.name)
    else:
        agent = load(init, rules.game.name, network=network if is_text else None)
    if not isinstance(agent, NetworkAgent):
        raise CardEnvsError(
            f"init must be a checkpoint, ppo, or a model that train returned, not {agent.name!r}"
        )
    checkpoint = agent.checkpoint_for(rules)
    checkpoint.check_game(f"the init {agent.name!r}", rules.game)
    require(
        checkpoint.weights.fits(rules), f"{agent.name!r} cannot read the observations of {rules}"
    )
    require(checkpoint.maker or not network, f"{agent.name!r} {NOT_A_USERS_NETWORK}")
    return INIT_FILE if is_copied else agent.name, checkpoint


def _read_recording(
    given: Any, rules: Ruleset, encoding: Encoding, settings: Settings, is_under_way: bool
) -> tuple[str | None, Sequence[GameLogs]]:
    is_text = isinstance(given, str | os.PathLike)
    name = str(given).strip() if is_text else f"a recording{AN_OBJECT}"
    if given is None or is_under_way:
        return given and name, ()
    _refuse_object("recording to imitate", given)
    from card_experiments.recordings.recording import Recording  # pandas is slow to import

    recording = Recording.load(name) if is_text else given
    is_recording = isinstance(recording, Recording)
    require(is_recording, f"imitate takes a recording or its folder, not {quoted(given)}")
    recorded = Ruleset.of(recording.rules)
    mismatch = f"the recording to imitate is of {recorded}, and the run is of {rules}"
    require(recorded.game.name == rules.game.name, mismatch)
    check_definition("the recording to imitate", recorded.game.definition, rules.game)
    require(sizes_of(recorded.encoding(encoding.key)) == sizes_of(encoding), mismatch)
    if recorded != rules:
        warnings.warn(mismatch, stacklevel=1)
    return name, recording.first_games(min(2 * settings.imitation_steps, MOST_IMITATED_MOVES))


def resumed_request(saved: Request, asked: Request, source: Path) -> dict[str, Any]:
    """The request of a saved run, if the new one contradicts none of it."""
    game = find_game(saved["game"])
    require(find_game(asked["game"]) is game, f"a resumed run cannot change the game: see {source}")
    rules, starts = read_starts(game.name, saved.get("rules") or {}, saved.get("positions"))
    settings = vars(Settings().updated(saved.get("settings") or {}))
    changes = read_settings(asked.get("settings") or {})

    def is_renamed(key: str) -> bool:
        if not isinstance(asked.get(key), str | os.PathLike):
            return asked.get(key) is not None and saved.get(key) is None
        if Path(asked[key]).name == Path(str(saved.get(key))).name == INIT_FILE:
            return False  # a copy of a copy
        return str(asked[key]).strip().lower() != str(saved.get(key)).lower()

    def asked_starts() -> bytes | None:
        found = read_starts(game.name, {}, asked["positions"])[1]
        return None if found is None else found.tobytes()

    conflicts = {
        "the rules": asked.get("rules") and Ruleset(game.name, asked["rules"]) != rules,
        "the seed": asked.get("seed") is not None
        and checked_seed(asked["seed"]) != saved.get("seed"),
        "the opponent": is_renamed("opponent"),
        **{f"the {key}": is_renamed(key) for key in ("init", "network", "reward")},
        "the recording to imitate": is_renamed("imitate"),
        "the options drawn": asked.get("draw")
        and read_ranges(asked["draw"], rules) != read_ranges(saved.get("draw", {}), rules),
        "the positions": asked.get("positions") is not None
        and (starts is None or asked_starts() != starts.tobytes()),
        **{n: v != settings[n] for n, v in changes.items() if n not in MAY_CHANGE_ON_RESUME},
    }
    if changed := [name for name, differs in conflicts.items() if differs]:
        raise CardEnvsError(f"a resumed run cannot change {', '.join(changed)}: see {source}")
    objects = ("opponent", "network", "reward", "imitate")  # which a file cannot hold
    given_again = {key: asked[key] for key in objects if asked.get(key) is not None}
    return {**saved, **given_again, "settings": settings | changes}


def read_request(file: PathLike, game: str | None = None) -> dict[str, Any]:
    """A TOML recipe, or the settings.json of an earlier run. If given, it must be for `game`."""
    path = user_path(file)
    if path.suffix.lower() == ".json":
        contents = read_json(path, MAX_BYTES)
    else:
        data = read_bytes(path, MAX_BYTES)
        try:
            is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
            contents = tomllib.loads(data.decode("utf-16" if is_wide else "utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise CardEnvsError(f"{path} is not valid TOML: {error}") from None
    request = read_object(str(path), contents, ("game",), KEYS)
    meant = find_game(request["game"])
    is_meant = game is None or meant is find_game(game)
    require(is_meant, f"{path} is a recipe for {meant.name}, not for {game}")
    for key in ("rules", "settings"):
        require(
            isinstance(request.get(key, {}), dict), f"{key} in {path} must be a table of values"
        )
    # Under their own names, so that a flag replaces a value however that was spelt.
    request["settings"] = read_settings(request.get("settings", {}))
    if path.suffix.lower() == ".json" and "value_weight" in request["settings"]:
        # A run lists all its settings, so one that lacks these was made without them.
        request["settings"] = {"magnet": 0.0, "exploration": 0.0} | request["settings"]
    Ruleset(meant.name).read_changes(request.get("rules", {}))
    rules = request.get("rules", {}).items()
    request["rules"] = {name.strip().lower().replace("-", "_"): value for name, value in rules}
    if isinstance(request.get("positions"), str):
        request["positions"] = path.parent / user_path(request["positions"])
    if request.get("init") == INIT_FILE and (path.parent / INIT_FILE).exists():
        request["init"] = path.parent / INIT_FILE
    return request
