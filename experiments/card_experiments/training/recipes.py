"""Recipes: a training request in a file, with the keys of a run's settings.json."""

import tomllib
from pathlib import Path
from typing import Any

from card_envs import CardEnvsError
from card_envs.engine.reading import read_object, require
from card_envs.files import read_bytes, read_json
from card_envs.registry import find_game
from card_experiments.training.api import PLAN_KEYS

MAX_BYTES = 2**20


def read_recipe(path: Path, game: str) -> dict[str, Any]:
    """A TOML recipe for `game`, or the settings.json of an earlier run."""
    if path.suffix.lower() == ".json":
        contents = read_json(path, MAX_BYTES)
    else:
        data = read_bytes(path, MAX_BYTES)
        try:
            is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
            contents = tomllib.loads(data.decode("utf-16" if is_wide else "utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise CardEnvsError(f"{path} is not valid TOML: {error}") from None
    recipe = read_object(str(path), contents, ("game",), PLAN_KEYS)
    meant = find_game(recipe["game"])
    require(meant is find_game(game), f"{path} is a recipe for {meant.name}, not for {game}")
    for key in ("rules", "settings"):
        require(isinstance(recipe.get(key, {}), dict), f"{key} in {path} must be a table of values")
    return recipe
