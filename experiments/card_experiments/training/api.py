"""`train`, and its stages, which the command line and sweeps call one by one."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from card_agents.loading import files_of
from card_envs import CardEnvsError, Table
from card_envs.engine.reading import require
from card_envs.registry import find_game
from card_envs.ruleset import check_keywords
from card_envs.starts import Positions
from card_envs.storage.files import PathLike
from card_experiments.common.extras import require_extra
from card_experiments.evaluation.match import DEFAULT_GAMES
from card_experiments.training.folder import RunFolder
from card_experiments.training.recipes import (
    Recipe,
    Request,
    check_request,
    read_request,
    resumed_request,
)
from card_experiments.training.scoring import final_score
from card_experiments.training.settings import read_settings

if TYPE_CHECKING:
    from sb3_contrib import MaskablePPO

    from card_experiments.training.run import Run

# The final score takes one game for this many of the run's, so that a short run stays short.
GAMES_PER_SCORED_GAME, LEAST_SCORED_DEALS = 10, 10


def train(
    game: str,
    *,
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
    progress: bool = True,
    callback: Any = None,
    **options: Any,
) -> "MaskablePPO":
    """Train an agent for `game`, under any of its options or a `preset`, and return the model.

    - `opponent` is "self", "league", or anything that `card_agents.load` takes. The default is
      "greedy", or "self" in a game without that bot or without rivals.
    - `init` is the network to start from.
    - `draw` says which options are randomised for each game: "all", or a dict of their ranges.
    - `network` is the class of a torch module to train in the place of the built-in one.
    - `reward(table, seat)` replaces the return of each finished game.
    - `imitate` is a recording whose moves are learned first.
    - `out` is a folder for the run and its final score, and `resume` continues the run in it.
    - `callback` is as for Stable-Baselines3's `learn`.
    """
    check_keywords(train, game, options)
    request = {
        "game": game, "rules": options, "opponent": opponent, "seed": seed, "init": init,
        "draw": draw, "positions": positions, "network": network, "reward": reward,
        "imitate": imitate,
        "settings": read_settings(settings or {}) | ({} if steps is None else {"steps": steps}),
    }  # fmt: skip
    require(out is not None or not resume, "resume needs the folder of a run")
    held = nullcontext() if out is None else claim(out, request, resume=resume, overwrite=overwrite)
    with held as folder:
        recipe = recipe_for(request, folder, resume=resume)
        run = start(recipe, folder, resume, device, progress=progress, callback=callback)
        if folder:
            each = recipe.games_a_deal
            deals = min(run.logbook.games // GAMES_PER_SCORED_GAME, DEFAULT_GAMES) // each
            deals = max(
                deals, LEAST_SCORED_DEALS, 0 if recipe.starts is None else len(recipe.starts)
            )
            final_score(recipe, folder, deals * each, check_device(device))
        return run.model


def claim(
    out: PathLike, request: Request, *, resume: bool, overwrite: bool
) -> AbstractContextManager[RunFolder]:
    """Lock the output folder. It is refused if it holds a run, or one of the run's inputs."""
    require(not (resume and overwrite), "resume does not go with overwrite")
    inputs = [] if resume else files_of(request.get("opponent"), request.get("init"))
    remedy = "go on with --resume, or replace it with --overwrite"
    return RunFolder.claimed(out, overwrite=resume or overwrite, inputs=inputs, remedy=remedy)


def claim_or_choose(
    out: PathLike | None,
    request: Request,
    *,
    resume: bool,
    overwrite: bool,
    as_parent: bool = False,
) -> AbstractContextManager[RunFolder]:
    """Claim `out`, or else a new folder in runs/, or to resume or overwrite the game's latest.

    `as_parent` is for a sweep, whose runs go into subfolders: the folder itself may hold a run.
    """
    game = find_game(request["game"]).name
    if out is None and not (resume or overwrite):
        return RunFolder.claimed_anew(game)
    path, replaces = RunFolder.latest(game) if out is None else out, as_parent and not resume
    return claim(path, request, resume=resume, overwrite=overwrite or replaces)


def recipe_for(request: Request, folder: RunFolder | None, *, resume: bool) -> Recipe:
    """Check a request, before anything is written."""
    if not (folder and resume):
        return check_request(request)
    require(folder.settings.is_file(), f"there is no run to resume in {folder.path}")
    request = resumed_request(read_request(folder.settings), request, folder.settings)
    recipe = check_request(request, is_under_way=folder.state.exists())
    folder.read_state(recipe)
    return recipe


def start(
    recipe: Recipe,
    folder: RunFolder | None,
    resume: bool,
    device: str,
    *,
    progress: bool,
    callback: Any = None,
) -> "Run":
    """Carry out a recipe in this process."""
    device = check_device(device)
    from card_experiments.training.run import Run  # torch takes seconds to import

    run = Run(recipe, folder, device)
    run.train(resume=resume, progress=progress, callback=callback)
    return run


def check_device(device: str) -> str:
    """A device that works here. "auto" is a GPU if there is one."""
    require_extra("train", "Training")
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise CardEnvsError(f"cannot train on the device {device!r}: {cause}") from None
    return device
