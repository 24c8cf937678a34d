"""Training from Python, and the reading of a request that the command line shares."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from card_envs import CardEnvsError
from card_envs.engine.reading import read_object
from card_envs.engine.streams import checked_seed
from card_envs.files import PathLike
from card_envs.ruleset import Ruleset
from card_experiments.common.extras import require_extra
from card_experiments.training.folder import RunFolder
from card_experiments.training.plan import Plan, check_device, read_opponent
from card_experiments.training.settings import Settings

if TYPE_CHECKING:
    from sb3_contrib import MaskablePPO

    from card_experiments.training.session import Session

PLAN_KEYS = ("rules", "opponent", "seed", "settings")
MAY_CHANGE_ON_RESUME = ("steps", "minutes", "threads")


def train(
    game: str,
    *,
    opponent: Any = None,
    steps: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, float] | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: str = "cpu",
    progress: bool = True,
    **options: Any,
) -> "MaskablePPO":
    """Train an agent for `game`, under any of its options or a `preset`, and return the model.

    `opponent` is "league", or anything that `card_agents.load` takes; by default "greedy". With
    `out`, the run is saved in that folder, and `resume` goes on with it as it was set up.
    """
    request = {"game": game, "rules": options, "opponent": opponent, "seed": seed}
    request["settings"] = {**(settings or {}), **({} if steps is None else {"steps": steps})}
    folder = None if out is None else RunFolder(out)
    plan = make_plan(request, folder, resume=resume, overwrite=overwrite, device=device)
    return run(plan, folder, resume=resume, progress=progress).ppo


def make_plan(
    request: Mapping[str, Any],
    folder: RunFolder | None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    device: str = "cpu",
) -> Plan:
    """Check a request, which has the keys of settings.json, before anything is written."""
    if resume and (overwrite or folder is None):
        raise CardEnvsError("resume needs the folder of a run, and does not go with overwrite")
    if folder and resume:
        request = _continued(folder, request)
    elif folder:
        folder.check_free(overwrite=overwrite)
    rules = Ruleset(request["game"], request.get("rules"))
    opponent = request.get("opponent")
    rival = read_opponent("greedy" if opponent is None else opponent, rules)
    seed = checked_seed(request.get("seed") or 0)
    settings = Settings().updated(request.get("settings") or {})
    require_extra("train", "Training")
    return Plan(rules, rival, seed, settings, check_device(device))


def run(plan: Plan, folder: RunFolder | None, *, resume: bool, progress: bool) -> "Session":
    from card_experiments.training.running import carry_out  # torch takes seconds to import

    return carry_out(plan, folder, resume=resume, progress=progress)


def _continued(folder: RunFolder, request: Mapping[str, Any]) -> dict[str, Any]:
    """The saved request, if the new one contradicts none of it."""
    saved = read_object(str(folder.settings), folder.read_plan(), ("game", *PLAN_KEYS))
    rules, settings = Ruleset(saved["game"], saved["rules"]), Settings().updated(saved["settings"])
    asked_rules = Ruleset(request["game"], request.get("rules"))
    asked_settings = settings.updated(request.get("settings") or {})
    opponent = request.get("opponent")
    conflicts = {
        "the game": asked_rules.game is not rules.game,
        "the rules": bool(request.get("rules")) and asked_rules != rules,
        "the seed": request.get("seed") not in (None, saved["seed"]),
        "the opponent": isinstance(opponent, str)
        and opponent.strip().lower() != str(saved["opponent"]).lower(),
        **{
            name: value != getattr(settings, name)
            for name, value in vars(asked_settings).items()
            if name not in MAY_CHANGE_ON_RESUME
        },
    }
    if changed := [name for name, differs in conflicts.items() if differs]:
        raise CardEnvsError(
            f"a resumed run cannot change {', '.join(changed)}: see {folder.settings}"
        )
    opponent = saved["opponent"] if opponent is None else opponent
    return {**saved, "opponent": opponent, "settings": vars(asked_settings)}
