"""What every result records, so that it can be reproduced."""

import importlib.metadata
from typing import Any

from card_envs.ruleset import Ruleset


def provenance(rules: Ruleset, seed: int) -> dict[str, Any]:
    return {
        "game": rules.game.name,
        "rules": dict(rules),
        "seed": seed,
        "version": importlib.metadata.version("card-envs"),
    }
