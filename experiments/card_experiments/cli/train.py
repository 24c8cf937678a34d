"""`card-envs train`."""

import contextlib
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from card_envs import CardEnvsError
from card_envs.errors import whole_number
from card_envs.registry import find_game
from card_experiments.arena.jobs import deals_for
from card_experiments.cli import common, learning
from card_experiments.cli.scale import RayOption, WorkersOption
from card_experiments.common.workers import check_scale
from card_experiments.evaluation import Evaluation, evaluate
from card_experiments.evaluation.match import DEFAULT_GAMES
from card_experiments.evaluation.printing import print_evaluation
from card_experiments.training.api import make_plan, run
from card_experiments.training.folder import RunFolder
from card_experiments.training.plan import Plan
from card_experiments.training.recipes import read_recipe
from card_experiments.training.variants import MAX_VARIANTS, plan_variants, train_variants

OPPONENT_HELP = f"league, for self-play. {common.AGENT_HELP} By default greedy."
VARY_HELP = "Train once for each value of a setting; repeatable."


def command(
    game: common.GameArgument,
    opponent: Annotated[str | None, typer.Option(metavar="AGENT", help=OPPONENT_HELP)] = None,
    steps: learning.StepsOption = None,
    minutes: learning.MinutesOption = None,
    out: Annotated[Path | None, typer.Option(help="By default a new folder in runs/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an old run.")] = False,
    recipe: Annotated[Path | None, typer.Option(help="A file of settings; flags win.")] = None,
    settings: learning.SetOption = None,
    device: learning.DeviceOption = "cpu",
    games: learning.GamesOption = None,
    seeds: Annotated[int | None, typer.Option(help="Train this many seeds, from --seed.")] = None,
    vary: Annotated[list[str] | None, typer.Option(metavar="NAME=A,B", help=VARY_HELP)] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    rule: common.RuleOption = None,
    preset: common.PresetOption = None,
    seed: Annotated[int | None, typer.Option(help="By default 0.")] = None,
    json: common.JsonOption = False,
) -> None:
    """Train a PPO agent, save it, and score it on fresh games."""
    game = find_game(game).name
    request: dict[str, Any] = read_recipe(recipe, game) if recipe else {"game": game}
    _apply(request, opponent=opponent, seed=seed)
    _apply(request.setdefault("rules", {}), preset=preset)
    request["rules"] |= common.read_assignments("--rule", rule)
    _apply(request.setdefault("settings", {}), steps=steps, minutes=minutes)
    request["settings"] |= common.read_assignments("--set", settings)
    folder = RunFolder(out) if out else RunFolder.numbered(game, latest=resume or overwrite)
    check_scale(workers, ray)
    varied = _read_varied(request, seeds, vary, elsewhere=ray is not None)

    if varied:
        variants = plan_variants(
            request, varied, folder.path, resume=resume, overwrite=overwrite, device=device
        )
        deals_for(games, variants[0][0].rules.players, DEFAULT_GAMES)
        common.err.print(f"Training {len(variants)} runs into {folder.path}")
        finished = train_variants(variants, resume=resume, workers=workers, ray=ray)
        reports = [_report(*variant, games, shown=not json) for variant in finished]
        result: dict[str, Any] = {"runs": sorted(reports, key=lambda report: report["checkpoint"])}
    else:
        plan = make_plan(request, folder, resume=resume, overwrite=overwrite, device=device)
        deals_for(games, plan.rules.players, DEFAULT_GAMES)  # fails now, not after training
        result = _train_here(plan, folder, resume=resume) | _report(
            plan, folder, games, shown=not json
        )
    if json:
        common.print_json(result)


def _apply(values: dict[str, Any], **flags: object) -> None:
    values |= {name: value for name, value in flags.items() if value is not None}


def _read_varied(
    request: dict[str, Any], seeds: int | None, vary: list[str] | None, *, elsewhere: bool
) -> dict[str, Any]:
    assignments = common.read_assignments("--vary", vary).items()
    varied: dict[str, Any] = {name: text.replace(" ", "").split(",") for name, text in assignments}
    if "seed" in varied:
        raise CardEnvsError("use --seeds N to train several seeds")
    if seeds is not None or (elsewhere and not varied):
        first = whole_number("seed", request.get("seed", 0), 0, 2**62)
        count = whole_number("--seeds", 1 if seeds is None else seeds, 1, MAX_VARIANTS)
        varied["seed"] = range(first, first + count)
    return varied


def _train_here(plan: Plan, folder: RunFolder, *, resume: bool) -> dict[str, Any]:
    common.err.print(f"Training {plan.rules} against {plan.opponent_name}, into {folder.path}")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            history = run(plan, folder, resume=resume, progress=True).history
    except KeyboardInterrupt:
        if folder.settings.exists():
            again = ["card-envs", "train", plan.rules.game.name, "--out", str(folder.path)]
            common.err.print(f"Stopped. Go on with: {shlex.join(again)} --resume", soft_wrap=True)
        raise
    return {"steps": history.steps, "seconds": round(history.seconds, 1)}


def _report(plan: Plan, folder: RunFolder, games: int | None, *, shown: bool) -> dict[str, Any]:
    with contextlib.redirect_stdout(sys.stderr):
        result: Evaluation = evaluate(
            plan.rules.game.name, folder.agent, plan.yardstick(), games=games, seed=plan.seed,
            workers=1, **plan.rules,
        )  # fmt: skip
    if shown:
        print_evaluation(result, common.out)
    return {**result.to_json(), "checkpoint": str(folder.agent)}
