"""A study of balance, from the user's request to its result."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from card_agents import Agent
from card_agents.ladder import ready_names, styles_of, trained
from card_agents.loading import load_for
from card_envs import CardEnvsError
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import quoted, whole_number
from card_envs.ruleset import Ruleset, check_keywords
from card_experiments.arena.schedule import Execution
from card_experiments.balance import rule_sets, summary, verdicts
from card_experiments.balance.aims import Aim, read_aims
from card_experiments.balance.candidates import Search
from card_experiments.balance.measures import measures_of
from card_experiments.balance.result import BalanceTables, Found
from card_experiments.balance.sampling import (
    MIN_DEALS,
    SKILL,
    STYLES,
    TRAINED,
    Design,
    Evidence,
    baseline_of,
    play_all,
)
from card_experiments.balance.search import SHORTLIST, find_rules
from card_experiments.common.extras import require_extra
from card_experiments.reporting import Block, Reportable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVELS = ("random", "greedy", "expert", "ismcts:simulations=32", "ppo")  # the weakest first
DEFAULT_GAMES, GAMES_PER_SEARCH_GAME = 10_000, 50
MAX_GAMES = 20_000_000  # over all rule sets and agents: every deal's measures are kept


class Balance(BalanceTables, Reportable):
    """What `balance` returns."""

    def report(self) -> Iterator[Block]:
        return summary.report(self)

    def plot(self, *measures: str) -> "Figure":
        """A panel for each of these measures, by default all."""
        require_extra("analysis", "A plot")
        from card_experiments.balance.page import panels

        return panels(self, measures)

    def html(self) -> str:
        """The report: one page that needs no other file."""
        require_extra("analysis", "The report")
        from card_experiments.balance.page import page

        return page(self)


def balance(
    game: str,
    vs: Any = None,
    *,
    sweep: str | None = None,
    find: str | Sequence[str] | None = None,
    aim: Mapping[str, Any] | None = None,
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
    `find` names options to search, as "NAME" or "NAME=A..B", for the smallest change that meets
    `aim`, by default {"first_seat": 0}, when the last of `agents` plays.

    Each of `agents` plays `games` against itself under each rule set, and a search agent
    `search_games`. `train_steps` adds an agent that first trains by self-play under each rule set.
    """
    check_keywords(balance, game, options)
    base, seed = Ruleset(game, options), checked_seed(seed)
    if sum(given is not None for given in (vs, sweep, find)) > 1:
        raise CardEnvsError("give rules to compare with, or a sweep, or options to find: not both")
    if aim is not None and find is None:
        raise CardEnvsError("an aim needs options to search: name them with --find")
    swept = None if sweep is None else rule_sets.read_sweep(base, sweep)
    sides = rule_sets.swept(base, swept) if swept else rule_sets.compared(base, vs)
    if agents is None:
        agents = [level for level in LEVELS if level.partition(":")[0] in ready_names(game)]
    levels, execution = _levels(agents, sides), Execution(workers, ray, progress)
    most_sides = len(sides) if find is None else 1 + SHORTLIST
    if games is None:
        games = max(DEFAULT_GAMES * 2 // max(len(sides), 2), DEFAULT_GAMES // 5)
    design = _design(base, MAX_GAMES // (most_sides * len(levels)), styles, games, search_games)
    if train_steps is not None:
        require_extra("train", "Training an agent for each rule set")
        from card_experiments.training.settings import MAX_STEPS

        whole_number("steps", train_steps, 1, MAX_STEPS)

    searched = None
    if find is not None:
        judge = [*levels.values()][-1]
        if aim is None and base.outcome.is_shared:
            raise CardEnvsError(
                "this game has no first-seat edge: give an --aim, as mean_return=10"
            )
        aims = read_aims(aim, {n: m for n, m in measures_of(base).items() if n != "top_style"})
        if not baseline_of(judge) and any(it.measure.startswith(SKILL) for it in aims):
            raise CardEnvsError(
                "random has no skill to aim for: the last --agent judges, so name a stronger one"
            )
        ranges, own_deals = rule_sets.read_ranges(base, find), derived_seed(seed, "search")
        most = design.games_of(judge)
        searched = find_rules(Search(base, ranges, aims, judge, most, own_deals, execution))
        sides |= {candidate.label: candidate.rules for candidate in searched.shortlist}

    evidence = _play(design, sides, levels, train_steps, seed, execution)
    measures = measures_of(base)
    _drop_idle_measures(evidence, sides, searched.search.aims if searched else ())
    estimates = verdicts.estimates(evidence, measures)
    identities = [agent.identity() for agent in levels.values()]
    if train_steps is not None:
        identities.append({"name": TRAINED, "steps": train_steps, "init": trained(game)})
    return Balance(
        {label: rules.public for label, rules in sides.items()},
        identities,
        seed,
        estimates,
        verdicts.differences(evidence, measures),
        verdicts.style_edges(evidence),
        None if searched is None else Found.of(searched, estimates),
        swept,
        [name for name, agent in levels.items() if agent.is_slow],
    )


def _play(
    design: Design,
    sides: Mapping[str, Ruleset],
    levels: dict[str, Agent],
    train_steps: int | None,
    seed: int,
    execution: Execution,
) -> dict[str, Evidence]:
    planned, newly_trained = {}, {}
    for label, rules in sides.items():
        # On the same deals, the same rules could only differ by exactly nothing.
        own_seed = derived_seed(seed, label) if label == rule_sets.BASE_AGAIN else seed
        if train_steps is not None:
            newly_trained = {TRAINED: _train(rules, train_steps, own_seed, execution.progress)}
        planned[label] = design.matches(rules, own_seed, levels | newly_trained)
    played = iter(play_all([it for side in planned.values() for it in side.values()], execution))
    return {
        label: design.evidence({purpose: next(played) for purpose in side})
        for label, side in planned.items()
    }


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


def _design(base: Ruleset, most: int, styles: bool, games: int, search_games: int | None) -> Design:
    games = whole_number("games", games, MIN_DEALS, most)
    if search_games is None:
        search_games = max(games // GAMES_PER_SEARCH_GAME, MIN_DEALS)
    bots = styles_of(base.game.name) if styles else []
    return Design(
        games,
        whole_number("search games", search_games, MIN_DEALS, most),
        [load_for(name, base) for name in bots if len(bots) > 1],
        measures_of(base),
    )


def _drop_idle_measures(
    evidence: Mapping[str, Evidence], sides: Mapping[str, Ruleset], aims: Sequence[Aim]
) -> None:
    """Between two players the last seat mirrors the first; a user's game may not say who leads."""
    samples = [side.measures for side in evidence.values()]
    is_idle = {
        "last_seat": all(len(rules.outcome.sides) == 2 for rules in sides.values()),
        "comebacks": all(rules.game.carried for rules in sides.values())
        and not any(it[key].any() for it in samples for key in it if key[1] == "comebacks"),
    } | {aim.measure: False for aim in aims}
    for side in evidence.values():
        side.measures = {key: it for key, it in side.measures.items() if not is_idle.get(key[1])}


def _train(rules: Ruleset, steps: int, seed: int, progress: bool) -> Agent:
    from card_experiments.training.api import train

    with tempfile.TemporaryDirectory() as folder:
        train(
            rules.game.name, opponent="self", init=trained(rules.game.name), steps=steps,
            out=folder, seed=seed, progress=progress, **rules,
        )  # fmt: skip
        return load_for(folder, rules)
