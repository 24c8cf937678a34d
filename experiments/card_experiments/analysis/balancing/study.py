"""A study of balance, from the user's request to its result."""

import tempfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from card_agents import Agent, names
from card_agents.games import kit_for
from card_agents.loading import load_for
from card_envs import CardEnvsError
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import quoted, whole_number
from card_envs.ruleset import Ruleset
from card_experiments.analysis.balancing import rule_sets, verdicts
from card_experiments.analysis.balancing.design import MIN_DEALS, STYLES, Design
from card_experiments.analysis.balancing.measures import measures_of
from card_experiments.analysis.balancing.result import BalanceTables
from card_experiments.analysis.balancing.series import play_all
from card_experiments.arena.schedule import Venue
from card_experiments.common.extras import require_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVELS = ("random", "greedy", "expert", "ismcts:simulations=32")
TRAINED = "trained"
DEFAULT_GAMES, GAMES_PER_SEARCH_GAME = 10_000, 50
MAX_GAMES = 20_000_000  # over all rule sets and agents: every deal's measures are kept


class Balance(BalanceTables):
    """What `balance` returns."""

    def plot(self, *measures: str) -> "Figure":
        """A panel for each of these measures, by default all."""
        require_extra("analysis", "A plot")
        from card_experiments.analysis.balancing.report import panels

        return panels(self, measures)

    def html(self) -> str:
        """The report: one page that needs no other file."""
        require_extra("analysis", "The report")
        from card_experiments.analysis.balancing.report import page

        return page(self)


def balance(
    game: str,
    vs: Any = None,
    *,
    sweep: str | None = None,
    agents: Sequence[Any] | None = None,
    styles: bool = True,
    games: int | None = None,
    search_games: int | None = None,
    train_steps: int | None = None,
    seed: int | None = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    **options: Any,
) -> Balance:
    """Measure the rules that `options` give, and compare others with them on the same deals.

    `vs` is a preset, a mapping of changed options, or a list of those; `sweep` is "NAME=A..B".
    Each of `agents` plays `games` against itself under each rule set, and a search agent
    `search_games`. With `train_steps`, so does an agent that is trained afresh for each.
    """
    base, seed = Ruleset(game, options), checked_seed(seed)
    if vs is not None and sweep is not None:
        raise CardEnvsError("give rules to compare with, or a sweep, but not both")
    swept = None if sweep is None else rule_sets.read_sweep(base, sweep)
    sides = rule_sets.swept(base, swept) if swept else rule_sets.compared(base, vs)
    if agents is None:
        agents = [level for level in LEVELS if level.partition(":")[0] in names(game)]
    levels = _levels(agents, sides)
    design = _design(sides, len(levels), styles, games, search_games)
    venue = Venue(workers, ray, progress)
    if train_steps is not None:
        require_extra("train", "Training an agent for each rule set")

    planned, trained = {}, {}
    for label, rules in sides.items():
        # On the same deals, the same rules could only differ by exactly nothing.
        own_seed = derived_seed(seed, label) if label == rule_sets.BASE_AGAIN else seed
        if train_steps is not None:
            trained = {TRAINED: _train(rules, train_steps, own_seed, progress)}
        planned[label] = design.series(rules, own_seed, levels | trained)
    every_series = [series for side in planned.values() for series in side.values()]
    played = iter(play_all(every_series, venue))
    findings = {
        label: design.findings({purpose: next(played) for purpose in side})
        for label, side in planned.items()
    }

    measures, identities = measures_of(base), [agent.identity() for agent in levels.values()]
    return Balance(
        {label: rules.public for label, rules in sides.items()},
        identities + ([] if train_steps is None else [{"name": TRAINED, "steps": train_steps}]),
        seed,
        verdicts.estimates(findings, measures),
        verdicts.differences(findings, measures),
        verdicts.style_edges(findings),
        swept,
    )


def _levels(agents: Any, sides: Mapping[str, Ruleset]) -> dict[str, Agent]:
    levels: dict[str, Agent] = {}
    for given in agents if isinstance(agents, list | tuple) else [agents]:
        agent = given
        for rules in sides.values():
            agent = load_for(agent, rules)
        if agent.name in (*levels, STYLES, TRAINED):
            raise CardEnvsError(f"the name {quoted(agent.name)} is taken: each agent needs its own")
        levels[agent.name] = agent
    if not levels:
        raise CardEnvsError("a study of balance needs at least one agent")
    return levels


def _design(
    sides: Mapping[str, Ruleset],
    levels: int,
    styles: bool,
    games: int | None,
    search_games: int | None,
) -> Design:
    most, base = MAX_GAMES // (len(sides) * levels), next(iter(sides.values()))
    if games is None:
        games = max(DEFAULT_GAMES * 2 // max(len(sides), 2), DEFAULT_GAMES // 5)
    games = whole_number("games", games, MIN_DEALS, most)
    if search_games is None:
        search_games = max(games // GAMES_PER_SEARCH_GAME, MIN_DEALS)
    bots = kit_for(base.game.name).styles
    return Design(
        games,
        whole_number("search games", search_games, MIN_DEALS, most),
        [load_for(name, base) for name in bots] if styles else [],
        has_last_seat=any(rules.players > 2 for rules in sides.values()),
    )


def _train(rules: Ruleset, steps: int, seed: int, progress: bool) -> Agent:
    from card_experiments.training.api import train

    with tempfile.TemporaryDirectory() as folder:
        train(rules.game.name, steps=steps, out=folder, seed=seed, progress=progress, **rules)
        return load_for(folder, rules)
