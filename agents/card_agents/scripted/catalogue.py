"""Finding what a game's own folder of agents holds."""

import functools
import importlib
import json
from pathlib import Path
from types import ModuleType
from typing import Any


def game_module(game: str, name: str) -> ModuleType:
    """One of the modules that every game's folder of agents has."""
    return importlib.import_module(f"card_agents.games.{game}.{name}")


@functools.cache
def bot_styles(game: str) -> dict[str, list[Any]]:
    """The styles of each scripted bot: one for the whole game, or one for each stage."""
    script = game_module(game, "script")
    styles = {name: [style] for name, style in game_module(game, "styles").STYLES.items()}
    tuned = json.loads(Path(str(script.__file__)).with_name("expert.json").read_bytes())
    return {**styles, "expert": [script.Style(**tuned[stage]) for stage in script.STAGES]}
