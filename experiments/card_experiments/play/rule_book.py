"""The rules in plain words, and what each preset changes."""

import re

from card_envs.engine.options import Options
from card_envs.ruleset import Ruleset


def rules_and_presets(rules: Ruleset) -> dict[str, str]:
    """Paragraphs under headings. A preset's has what its rules say and the usual ones do not."""
    game = rules.game

    def sentences(options: Options) -> list[str]:
        text = " ".join(game.looks.narration.rules_text(options).values())
        return re.split(r"(?<=\.) ", text)

    usual, found = sentences(Ruleset(game)), dict(game.looks.narration.rules_text(rules))
    for name, options in game.presets.items():
        changes = [line for line in sentences(Ruleset(game, options)) if line not in usual]
        is_in_force = options.items() <= rules.items()
        how = "You are playing it." if is_in_force else f"To play it, add --preset {name}."
        found[f"The preset {name}"] = " ".join([*changes, how])
    return found
