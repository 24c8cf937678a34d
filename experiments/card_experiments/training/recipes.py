"""A recipe is all that a run is asked to do. A request is one as typed, and not yet checked.

Both have the keys of a run's settings.json.
"""

import dataclasses
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from card_agents import Agent, names
from card_agents.games import knowledge_of
from card_agents.loading import load, load_for
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import Ranges, read_ranges
from card_agents.networks.network import Weights
from card_envs import CardEnvsError
from card_envs.engine.reading import read_object, require
from card_envs.engine.state import States
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray, table_at
from card_envs.starts import read_starts
from card_envs.storage.files import PathLike, read_bytes, read_json, user_path
from card_experiments.training.settings import (
    FOR_INIT,
    FOR_SELF_PLAY,
    FOR_UNKNOWN_GAMES,
    MAX_STEPS,
    Settings,
    read_settings,
)

LEAGUE, SELF = "league", "self"
AN_OBJECT = " (a Python object)"
KEYS = ("rules", "opponent", "seed", "settings", "init", "draw", "positions")
MAY_CHANGE_ON_RESUME = ("steps", "minutes", "threads")
POSITIONS_FILE = "positions.json"
RULE_SETS = 4096  # drawn at the start, for games to draw from
MAX_BYTES = 2**20

Request = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Recipe:
    rules: Ruleset
    opponent_name: str
    opponent: Agent | None  # None for a league, and for self-play
    seed: int
    settings: Settings
    init_name: str | None = None
    init: Weights | None = None
    drawn: Ranges = field(default_factory=dict)
    starts: States | None = None

    @property
    def is_self_play(self) -> bool:
        return self.opponent is None and self.opponent_name == SELF

    @property
    def encoding(self) -> str:
        return f"moves:version={self.settings.encoding_version}"

    def yardstick(self) -> Agent:
        """The agent against which the run's score is measured."""
        best_bot = "expert" if "expert" in names(self.rules.game.name) else "random"
        return self.opponent or load_for(best_bot, self.rules)

    def positions(self) -> list[dict[str, Any]] | None:
        if self.starts is None:
            return None
        games = GameArray(self.rules, self.starts)
        return [table_at(games, row).position() for row in range(len(games))]

    def rule_sets(self, count: int = RULE_SETS) -> list[Ruleset]:
        """Each redraws its own share of the options, so some are near the rules and some far."""
        generator, found = np.random.default_rng(derived_seed(self.seed, "rules")), []
        lows, highs = np.array(list(self.drawn.values())).T
        outside = np.array([not a <= self.rules[name] <= b for name, (a, b) in self.drawn.items()])
        for _ in range(count):
            redrawn = outside | (generator.random(len(lows)) < generator.random() ** 0.5)
            values = zip(self.drawn, generator.integers(lows, highs + 1), redrawn, strict=True)
            changes = {name: int(value) for name, value, is_new in values if is_new}
            try:
                found.append(Ruleset(self.rules.game.name, {**self.rules, **changes}))
            except CardEnvsError as error:
                refusal = error
        if not found:
            raise CardEnvsError(f"no options in the ranges to draw go together: {refusal}")
        return found

    def to_json(self) -> dict[str, Any]:
        rarer = {
            "init": self.init_name,
            "draw": {name: list(limits) for name, limits in self.drawn.items()},
            "positions": None if self.starts is None else POSITIONS_FILE,
        }
        return {
            "game": self.rules.game.name,
            "rules": dict(self.rules),
            "opponent": self.opponent_name,
            "seed": self.seed,
            "settings": dataclasses.asdict(self.settings),
            **{key: value for key, value in rarer.items() if value},
        }


def check_request(request: Request, *, loads_init: bool = True) -> Recipe:
    """A run that has weights of its own needs those of its `init` no more."""
    rules, starts = read_starts(
        request["game"], request.get("rules") or {}, request.get("positions")
    )
    name, opponent = _read_opponent(request.get("opponent"), rules)
    init_name, init = request.get("init"), None
    if init_name is not None and loads_init:
        init_name, init = _read_init(init_name, rules)
    is_self_play = opponent is None and name == SELF
    drawn, seed = read_ranges(request.get("draw") or {}, rules), request.get("seed")
    given = read_settings(request.get("settings") or {})
    if drawn:  # the first version does not show the rules in force
        given.setdefault("encoding_version", newest_encoding(rules))
    settings = _settle(given, rules, init, is_self_play)
    seed = checked_seed(0 if seed is None else seed)
    recipe = Recipe(rules, name, opponent, seed, settings, init_name, init, drawn, starts)
    encoding = rules.encoding(recipe.encoding)
    if drawn:
        require(starts is None, "positions bring their own rules, so no options can be drawn")
        require(
            opponent is None or not (opponent.is_custom or opponent.is_slow),
            f"with drawn options the opponent must be a bot, a network, {LEAGUE} or {SELF}",
        )
        others = [other.encoding(encoding.key) for other in recipe.rule_sets(256)]
        sizes = {(e.head.size, e.block.size) for e in (encoding, *others)}
        require(len(sizes) == 1, "these options change the observation's size: draw others")
    return recipe


def newest_encoding(rules: Ruleset) -> int:
    return max(encoding.version for encoding in rules.encodings.values() if encoding.by_index)


def _read_opponent(opponent: Any, rules: Ruleset) -> tuple[str, Agent | None]:
    if opponent is None:
        opponent = "greedy" if "greedy" in names(rules.game.name) else SELF
    if isinstance(opponent, str) and opponent.strip().lower() in (LEAGUE, SELF):
        return opponent.strip().lower(), None
    if isinstance(opponent, str) and opponent.endswith(AN_OBJECT):
        raise CardEnvsError(f"the opponent was {opponent}: pass it to train again")
    agent = load_for(opponent, rules)
    if not agent.is_custom:
        return agent.name, agent
    # A user's agent may call itself anything, but only its import path loads it again.
    return opponent.strip() if isinstance(opponent, str) else agent.name + AN_OBJECT, agent


def _read_init(init: Any, rules: Ruleset) -> tuple[str, Weights]:
    agent = load(init, rules.game.name)
    if isinstance(agent, NetworkAgent):
        weights = agent.checkpoint_for(rules).weights
    elif hasattr(getattr(init, "policy", None), "frozen"):
        weights = init.policy.frozen()
    else:
        raise CardEnvsError(
            f"init must be a checkpoint, ppo, or a model that train returned, not {agent.name!r}"
        )
    require(weights.fits(rules), f"{agent.name!r} cannot read the observations of {rules}")
    return agent.name, weights


def _settle(
    given: dict[str, Any], rules: Ruleset, init: Weights | None, is_self_play: bool
) -> Settings:
    """The user's settings, over the defaults that suit the rest of the recipe."""
    defaults: dict[str, Any] = {}
    if is_self_play:
        defaults = vars(FOR_SELF_PLAY) | ({"steps": MAX_STEPS} if given.get("minutes") else {})
        defaults |= {} if knowledge_of(rules.game.name).experts else FOR_UNKNOWN_GAMES
    if init:
        shape = {**init.widths, "encoding_version": init.encoding.version}
        defaults |= shape | FOR_INIT
        for name, least in shape.items():
            require(given.get(name, least) >= least, f"{name} must be at least the init's, {least}")
    return Settings().updated(defaults | given)


def resumed_request(saved: Request, asked: Request, source: Path) -> dict[str, Any]:
    """The request of a saved run, if the new one contradicts none of it."""
    game = find_game(saved["game"])
    require(find_game(asked["game"]) is game, f"a resumed run cannot change the game: see {source}")
    rules, starts = read_starts(game.name, saved.get("rules") or {}, saved.get("positions"))
    settings = vars(Settings().updated(saved.get("settings") or {}))
    changes = read_settings(asked.get("settings") or {})

    def is_renamed(key: str) -> bool:
        is_text = isinstance(asked.get(key), str | os.PathLike)
        return is_text and str(asked[key]).strip().lower() != str(saved.get(key)).lower()

    def asked_starts() -> bytes | None:
        found = read_starts(game.name, {}, asked["positions"])[1]
        return None if found is None else found.tobytes()

    conflicts = {
        "the rules": asked.get("rules") and Ruleset(game.name, asked["rules"]) != rules,
        "the seed": asked.get("seed") is not None
        and checked_seed(asked["seed"]) != saved.get("seed"),
        "the opponent": is_renamed("opponent"),
        "the init": is_renamed("init"),
        "the options drawn": asked.get("draw")
        and read_ranges(asked["draw"], rules) != read_ranges(saved.get("draw", {}), rules),
        "the positions": asked.get("positions") is not None
        and (starts is None or asked_starts() != starts.tobytes()),
        **{n: v != settings[n] for n, v in changes.items() if n not in MAY_CHANGE_ON_RESUME},
    }
    if changed := [name for name, differs in conflicts.items() if differs]:
        raise CardEnvsError(f"a resumed run cannot change {', '.join(changed)}: see {source}")
    opponent = saved.get("opponent") if asked.get("opponent") is None else asked["opponent"]
    return {**saved, "opponent": opponent, "settings": settings | changes}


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
    Ruleset(meant.name).read_changes(request.get("rules", {}))
    rules = request.get("rules", {}).items()
    request["rules"] = {name.strip().lower().replace("-", "_"): value for name, value in rules}
    if isinstance(request.get("positions"), str):
        request["positions"] = path.parent / user_path(request["positions"])
    return request
