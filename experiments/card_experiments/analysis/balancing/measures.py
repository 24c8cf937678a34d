"""What is measured. Each measure is a number for each deal, so that rule sets pair up by deal."""

from dataclasses import dataclass

import numpy as np

from card_envs.engine.columns import of_seats
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.analysis.estimates import SHARE, SIGNED
from card_experiments.arena.outcomes import NO_WINNER, edges, winners
from card_experiments.arena.transcripts import Transcript
from card_experiments.common.statistics.intervals import Bounds

NEGLIGIBLE = 0.05  # of a measure's range, or of its base value if it has no bounds


@dataclass(frozen=True)
class Measure:
    title: str
    meaning: str
    bounds: Bounds | None

    def negligible(self, base: float) -> float:
        """The largest change, either way, that counts as none."""
        if self.bounds is None:
            return NEGLIGIBLE * base
        return NEGLIGIBLE * (self.bounds[1] - self.bounds[0]) / 2


def measures_of(rules: Ruleset) -> dict[str, Measure]:
    endings = {
        name: Measure(ending.title, ending.meaning, SHARE)
        for name, ending in rules.game.columns.ENDINGS.items()
    }
    return {
        "first_seat": Measure("First-seat edge", "The edge of the player who starts.", SIGNED),
        "last_seat": Measure("Last-seat edge", "The edge of the last player to start.", SIGNED),
        "draws": Measure("Draws", "Games that nobody won alone, for any reason.", SHARE),
        **endings,
        "turns": Measure("Turns", "The length of a game, counting every player's turns.", None),
        "comebacks": Measure(
            "Comebacks", "Games won by a player who was behind after half of the moves.", SHARE
        ),
        "skill": Measure(
            "Skill", "The agent's edge over greedy; for greedy itself, over random.", SIGNED
        ),
        "top_style": Measure(
            "Top-style edge", "The best scripted style's mean edge over the others.", SIGNED
        ),
    }


def self_play_measures(transcript: Transcript) -> dict[str, Array]:
    source, winner = transcript.rules.game.columns, winners(transcript.returns)
    halfway = source.standings(
        transcript.before.take(transcript.firsts + transcript.lengths // 2).states
    )
    return {
        "first_seat": edges(transcript.returns)[:, 0],
        "last_seat": edges(transcript.returns)[:, -1],
        "draws": winner == NO_WINNER,
        **{name: np.array(end.applies(transcript.endings)) for name, end in source.ENDINGS.items()},
        "turns": transcript.turns_taken,
        "comebacks": (winner != NO_WINNER) & (of_seats(halfway, winner) < halfway.max(axis=1)),
    }
