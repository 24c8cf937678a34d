"""Which games a study plays under each rule set, and the samples that they give."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from card_agents import Agent
from card_agents.ladder import beginner
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.arena.entries import Entry
from card_experiments.arena.match import Match
from card_experiments.arena.results import Results
from card_experiments.arena.schedule import Execution, Schedule
from card_experiments.arena.transcripts import GameLogs, transcripts
from card_experiments.balance.measures import (
    GAMES_A_SKILL_DEAL,
    GAMES_A_STYLE_DEAL,
    PICKING,
    self_play_measures,
)

STYLES = "styles"  # in the place of an agent's name, for what all the styles show together
TRAINED = "trained"  # the agent that a study trains under each rule set
SKILL = "skill"
MIN_DEALS = 10

# What a match shows: ("self-play" or SKILL, the agent's name), or ("styles", one, another)
Purpose = tuple[str, ...]
Samples = dict[str, Array]  # for each measure, its value in each deal


def play_all(
    matches: Sequence[Match], execution: Execution, so_far: Sequence[Samples] = ()
) -> list[Samples]:
    """Each match's samples. The deals of those `so_far` are not played again."""
    so_far = so_far or [{}] * len(matches)
    parts = [[samples] if samples else [] for samples in so_far]
    wanted = [[range(_deals_in(s), m.deals)] for s, m in zip(so_far, matches, strict=True)]
    for index, _, samples in Schedule(matches, execution).summaries(_measured, wanted):
        parts[index].append(samples)
    return [_joined(part) for part in parts]


def _measured(match: Match, results: Results) -> Samples:
    """Of one entry against itself, or from every seat against a second."""
    if len(match.entries) == 1:
        played = GameLogs.of_results(match, results)
        return _joined([self_play_measures(transcript) for transcript in transcripts([played])])
    rotation = match.rotation(results)
    return {
        "skill": match.rules.outcome.edge_of(rotation.shares).mean(0),
        "skill_points": (rotation.returns - rotation.par_returns).mean(0),
    }


def _deals_in(samples: Samples) -> int:
    return max(map(len, samples.values()), default=0)


def _joined(parts: Sequence[Samples]) -> Samples:
    return {name: np.concatenate([p[name] for p in parts], dtype=np.float32) for name in parts[0]}


def baseline_of(agent: Agent) -> str | None:
    """Against whom an agent's skill is measured. Nobody is below `random`."""
    name = agent.name.partition(":")[0]
    return {"random": None, "greedy": "random"}.get(name, beginner(agent.game))


@dataclass
class Evidence:
    """One rule set's samples, by agent and measure, and by pair of styles."""

    measures: dict[tuple[str, str], Array] = field(default_factory=dict)
    edges: dict[tuple[str, str], Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Design:
    games: int
    search_games: int
    styles: Sequence[Agent]
    measures: Collection[str]  # those that are kept

    def games_of(self, agent: Agent) -> int:
        return self.search_games if agent.is_slow else self.games

    def matches(
        self, rules: Ruleset, seed: int, levels: Mapping[str, Agent]
    ) -> dict[Purpose, Match]:
        def match(deals: int, *agents: Agent | str) -> Match:
            deals, entries = max(deals, MIN_DEALS), [Entry.of_agent(it, rules) for it in agents]
            if len(entries) > 1:
                return Match.of_meetings(rules, seed, deals, entries)
            alike = [entries[0].members[0]] * rules.players
            return Match.of_lineups(rules, seed, deals, entries, [alike], logged=deals)

        planned: dict[Purpose, Match] = {}
        for name, agent in levels.items():
            games = self.games_of(agent)
            planned["self-play", name] = match(games, agent)
            if rival := baseline_of(agent):
                planned[SKILL, name] = match(games // GAMES_A_SKILL_DEAL, agent, rival)
        pairs = itertools.combinations if rules.outcome.contenders == 2 else itertools.permutations
        for style, other in pairs(self.styles, 2):
            deals = self.games // GAMES_A_STYLE_DEAL
            planned[STYLES, style.name, other.name] = match(deals, style, other)
        return planned

    def evidence(self, played: Mapping[Purpose, Samples]) -> Evidence:
        found = Evidence()
        for (kind, name, *rival), samples in played.items():
            if kind == STYLES:
                found.edges[name, rival[0]] = samples["skill"]
                found.edges.setdefault((rival[0], name), -samples["skill"])
            else:
                found.measures |= {(name, m): samples[m] for m in samples if m in self.measures}
        if found.edges and "top_style" in self.measures:
            found.measures[STYLES, "top_style"] = self._top_style(found.edges)
        return found

    def _top_style(self, edges: Mapping[tuple[str, str], Array]) -> Array:
        """Picked on some deals and measured on the rest, or luck would count as strength."""
        against_all = np.array(
            [
                np.mean([edge for (name, _), edge in edges.items() if name == style.name], axis=0)
                for style in self.styles
            ]
        )
        picking, measuring = np.split(against_all, [int(against_all.shape[1] * PICKING)], axis=1)
        return np.asarray(measuring[picking.mean(axis=1).argmax()])
