"""What every result records, so that it can be reproduced."""

import importlib.metadata
from typing import Any

from card_envs.rules import Rules


def provenance(rules: Rules, seed: int) -> dict[str, Any]:
    return {
        "game": rules.game.name,
        "rules": dict(rules),
        "seed": seed,
        "version": importlib.metadata.version("card-envs"),
    }
