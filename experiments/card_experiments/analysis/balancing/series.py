"""The games of a study, and playing them on the workers."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from card_agents import Agent
from card_agents.search.ismcts import SearchAgent
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.analysis.balancing.measures import self_play_measures
from card_experiments.arena.jobs import play_every_seat
from card_experiments.arena.playing import deal_seeds
from card_experiments.arena.transcripts import transcripts
from card_experiments.common.workers import map_chunks, progress_bar

_CHUNK, _SEARCH_CHUNK = 2500, 10  # deals

Samples = dict[str, Array]  # for each measure, its value in each deal


@dataclass(frozen=True)
class Series:
    """An agent's deals against itself, or from every seat against an opponent."""

    rules: Ruleset
    seed: int
    deals: int
    agent: Agent
    opponent: Agent | None = None

    def play(self, deals: range) -> Samples:
        if self.opponent is None:
            lineup = [self.agent] * self.rules.players
            games = transcripts(self.rules, lineup, self.seed, deals)
            return _joined([self_play_measures(transcript) for transcript in games])
        seeds = deal_seeds(self.seed, deals.start, deals.stop)
        returns = play_every_seat(self.rules, self.agent, self.opponent, seeds).returns
        return {"edge": returns.mean(axis=0)}


def searches(agent: Agent) -> bool:
    """Whether an agent takes a thousand times longer over a move than a script does."""
    return isinstance(agent, SearchAgent)


def play_all(
    series: Sequence[Series], *, workers: int | None, ray: str | None, progress: bool
) -> list[Samples]:
    if workers is None and ray is None and any(s.agent.identity().get("custom") for s in series):
        workers = 1  # a user's policy may not survive being copied, so that is theirs to ask
    chunks = [(index, deals) for index, one in enumerate(series) for deals in _chunks(one)]
    played = map_chunks(functools.partial(_play, series), chunks, workers=workers, ray=ray)
    parts: list[list[Samples]] = [[] for _ in series]
    with progress_bar("Batches of games" if progress else None, len(chunks)) as advance:
        for (index, _), samples in zip(chunks, played, strict=True):
            parts[index].append(samples)
            advance(1)
    return [_joined(part) for part in parts]


def _chunks(series: Series) -> list[range]:
    size = _SEARCH_CHUNK if searches(series.agent) else _CHUNK
    return [range(series.deals)[start : start + size] for start in range(0, series.deals, size)]


def _play(series: Sequence[Series], chunk: tuple[int, range]) -> Samples:
    return series[chunk[0]].play(chunk[1])


def _joined(parts: Sequence[Samples]) -> Samples:
    return {name: np.concatenate([p[name] for p in parts], dtype=np.float32) for name in parts[0]}
