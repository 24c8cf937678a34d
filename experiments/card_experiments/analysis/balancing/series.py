"""The games of a study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from card_envs.engine.state import Array
from card_experiments.analysis.balancing.measures import self_play_measures
from card_experiments.arena.chunking import Schedule, Venue
from card_experiments.arena.deals import lineups
from card_experiments.arena.entries import Member
from card_experiments.arena.jobs import Job
from card_experiments.arena.transcripts import Played, transcripts

Samples = dict[str, Array]  # for each measure, its value in each deal


@dataclass(frozen=True)
class Series(Job[Samples]):
    """One entry's deals against itself, or from every seat against a second."""

    def lineups(self) -> list[list[Member]]:
        agent, *opponent = (entry.members[0] for entry in self.entries)
        return lineups(self.rules, agent, *opponent) if opponent else [[agent] * self.rules.players]

    def play(self, numbers: range) -> Samples:
        deals, agents = self.numbered(numbers), [entry.members[0] for entry in self.entries]
        if len(agents) > 1:
            rotation = deals.from_every_seat(*agents)
            return {
                "skill": self.rules.outcome.edge_of(rotation.shares).mean(0),
                "skill_points": (rotation.returns - rotation.par_returns).mean(0),
            }
        played = Played.of(deals, numbers, *self.lineups())
        return _joined([self_play_measures(transcript) for transcript in transcripts([played])])


def play_all(
    series: Sequence[Series], venue: Venue, so_far: Sequence[Samples] = ()
) -> list[Samples]:
    """Each series' samples. The deals of those `so_far` are not played again."""
    so_far = so_far or [{}] * len(series)
    parts = [[samples] if samples else [] for samples in so_far]
    wanted = [[range(deals_in(s), job.deals)] for s, job in zip(so_far, series, strict=True)]
    for index, _, samples in Schedule(series, venue).results(wanted):
        parts[index].append(samples)
    return [_joined(part) for part in parts]


def deals_in(samples: Samples) -> int:
    return max(map(len, samples.values()), default=0)


def _joined(parts: Sequence[Samples]) -> Samples:
    return {name: np.concatenate([p[name] for p in parts], dtype=np.float32) for name in parts[0]}
