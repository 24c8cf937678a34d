"""What every result records, so that it can be reproduced."""

from typing import Any

import card_envs
from card_envs.ruleset import Rules, Ruleset


def provenance(rules: Rules, seed: int) -> dict[str, Any]:
    return {
        "game": Ruleset.of(rules).game.name,
        "rules": dict(rules),
        "seed": seed,
        "version": card_envs.__version__,
    }
