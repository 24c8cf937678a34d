"""What every result records, so that it can be reproduced."""

import hashlib
import json
from typing import Any

import card_envs
from card_envs.ruleset import Rules, Ruleset


def provenance(rules: Rules, seed: int) -> dict[str, Any]:
    game = Ruleset.of(rules).game
    digest = hashlib.sha256(json.dumps(game.definition).encode()).hexdigest()
    return {
        "game": game.name,
        **({"definition_sha256": digest} if game.definition else {}),
        "rules": dict(rules),
        "seed": seed,
        "version": card_envs.__version__,
    }
