"""What every result records, so that it can be reproduced."""

import importlib.metadata
from typing import Any

from card_envs.ruleset import Rules, Ruleset


def provenance(rules: Rules, seed: int) -> dict[str, Any]:
    return {
        "game": Ruleset.of(rules).game.name,
        "rules": dict(rules),
        "seed": seed,
        "version": importlib.metadata.version("card-envs"),
    }
