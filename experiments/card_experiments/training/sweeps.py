"""A sweep: a run for each mix of seeds and settings, all scored on the same deals."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from card_agents import Agent
from card_agents.ladder import best_bot
from card_agents.loading import load_for
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import read_checkpoint
from card_envs import Table
from card_envs.ruleset import check_keywords
from card_envs.starts import Positions
from card_envs.storage.files import PathLike
from card_envs.storage.outputs import claim_folder
from card_experiments.arena.deal_counts import deals_for
from card_experiments.arena.entries import Entry, Member
from card_experiments.common.progress import progress_bar
from card_experiments.common.workers import check_workers
from card_experiments.evaluation.match import DEFAULT_GAMES, evaluate
from card_experiments.training.api import check_device, claim_or_choose
from card_experiments.training.recipes import Request
from card_experiments.training.scoring import FinalScore
from card_experiments.training.settings import read_settings
from card_experiments.training.sweep_arms import Arm
from card_experiments.training.sweep_results import FILES, Sweep, write_outputs
from card_experiments.training.variants import Variant, claim_variants, read_varied, train_variants


def sweep(
    game: str,
    *,
    seeds: int | Iterable[int] | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    against: Any = None,
    games: int | None = None,
    opponent: Any = None,
    init: Any = None,
    draw: Any = None,
    positions: Positions = None,
    network: Any = None,
    reward: Callable[[Table, int], float] | str | None = None,
    imitate: Any = None,
    steps: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, float] | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: str = "cpu",
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = True,
    **options: Any,
) -> Sweep:
    """Train a grid of configurations on several seeds each, and score them all on the same deals.

    `vary` maps each thing to vary to its values, as in `{"entropy": [0.01, 0.04]}`. It takes
    training settings, options of the game, "preset", "opponent", "init", "network", "reward" and
    "imitate". `seeds` is a list of seeds, or how many to use, counting up from `seed`.

    After training, each run plays `games` games against the agent `against`. The runs, a figure
    and a table are saved in the folder `out`, by default a new one in runs/. The other arguments
    are those of `train`.
    """
    check_keywords(sweep, game, options)
    request = {
        "game": game, "rules": options, "opponent": opponent, "seed": seed, "init": init,
        "draw": draw, "positions": positions, "network": network, "reward": reward,
        "imitate": imitate,
        "settings": read_settings(settings or {}) | ({} if steps is None else {"steps": steps}),
    }  # fmt: skip
    return run_sweep(
        request, seeds, vary, against, games, out, resume=resume, overwrite=overwrite,
        device=device, workers=workers, ray=ray, progress=progress,
    )  # fmt: skip


def run_sweep(
    request: Request,
    seeds: object,
    vary: object,
    against: Any,
    games: int | None,
    out: PathLike | None,
    *,
    resume: bool,
    overwrite: bool,
    device: str,
    workers: int | None,
    ray: str | None,
    progress: bool,
    announce: Callable[[str], None] = lambda line: None,
) -> Sweep:
    check_workers(workers, ray)
    varied = read_varied(request, seeds, vary)
    if ray is None:
        device = check_device(device)
    with ExitStack() as claims:
        # A run that is in the folder itself is left alone.
        claim = claim_or_choose(out, request, resume=resume, overwrite=overwrite, as_parent=True)
        parent = claims.enter_context(claim).path
        claims.enter_context(claim_folder(parent, "sweep", FILES, overwrite=True))
        variants = claim_variants(
            request, varied, parent, claims, resume=resume, overwrite=overwrite
        )
        opponents = _opponents(variants, against)
        for variant in variants:  # fails now, not after training
            deals_for(games, variant.recipe.games_a_deal, DEFAULT_GAMES)
        announce(f"Training {len(variants)} runs into {parent}")
        scores: dict[Variant, FinalScore] = {}
        with progress_bar("Runs" if progress else None, len(variants)) as advance:
            for variant, score in train_variants(
                variants, resume=resume, device=device, games=games, workers=workers, ray=ray
            ):
                scores[variant] = score
                advance(1)
        how = {"games": games, "seed": variants[0].recipe.seed, "progress": progress}
        how["workers"] = None if ray else workers
        arms = (list(arm) for _, arm in itertools.groupby(variants, lambda one: one.values))
        result = Sweep(parent, tuple(_score(a, scores, opponents[a[0]], how) for a in arms))
        write_outputs(result)
    return result


def _opponents(variants: Sequence[Variant], against: Any) -> dict[Variant, Agent]:
    """One for all: by default that of the runs' own scores, or if those differ the best bot."""
    own = {variant: variant.recipe.yardstick() for variant in variants}
    if against is None and len({agent.name for agent in own.values()}) == 1:
        return own
    common = best_bot(variants[0].recipe.rules.game.name) if against is None else against
    return {variant: load_for(common, variant.recipe.rules) for variant in variants}


def _score(
    runs: Sequence[Variant],
    scores: Mapping[Variant, FinalScore],
    opponent: Agent,
    how: Mapping[str, Any],
) -> Arm:
    """The seeds of one mix play as one entry, so that its interval allows for their spread."""
    import pandas as pd

    recipe, members = runs[0].recipe, []
    for run in runs:
        checkpoint, own = read_checkpoint(run.folder.agent, recipe.network), scores[run]
        name, temperature = own.evaluation.agent["name"], int(own.needs_mixed_play)
        members.append(
            Member(NetworkAgent(name, recipe.rules.game.name, (checkpoint,), temperature), name)
        )
    evaluation = evaluate(
        recipe.rules.game.name, Entry(members[0].name, tuple(members)), opponent,
        partner=recipe.partner, positions=recipe.positions(), **how, **recipe.rules,
    )  # fmt: skip
    return Arm(
        runs[0].values,
        evaluation,
        tuple(run.recipe.seed for run in runs),
        tuple(scores[run] for run in runs),
        tuple(pd.read_csv(run.folder.curve) for run in runs),
        recipe.yardstick().name,
    )
