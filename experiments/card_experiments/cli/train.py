"""`card-envs train`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from card_envs import CardEnvsError
from card_envs.engine.streams import checked_seed
from card_envs.errors import whole_number
from card_envs.registry import find_game
from card_envs.storage.files import user_path
from card_experiments.arena.jobs import deals_for
from card_experiments.cli import common, learning
from card_experiments.cli.scale import RayOption, WorkersOption
from card_experiments.common.printing import say
from card_experiments.common.shell import command_line
from card_experiments.common.workers import check_scale
from card_experiments.evaluation.match import DEFAULT_GAMES
from card_experiments.evaluation.printing import print_evaluation
from card_experiments.training.api import check_device, claim, recipe_for, start
from card_experiments.training.folder import RunFolder
from card_experiments.training.recipes import Recipe, read_request
from card_experiments.training.scoring import FinalScore, final_score
from card_experiments.training.variants import MAX_VARIANTS, claim_variants, train_variants

OPPONENT_HELP = f"self, league, or an agent. {common.AGENT_HELP} By default greedy."
INIT_HELP = "Start from this network: a checkpoint, or ppo."
DRAW_HELP = "Draw this option afresh for each game, or all of them; repeatable."
NETWORK_HELP = "Train this torch module of your own."
REWARD_HELP = "Learn from this function of (table, seat), called at the end of each game."
IMITATE_HELP = "First learn the moves of this recording."
VARY_HELP = "Train once for each value of a setting; repeatable."


def command(
    game: common.GameArgument,
    opponent: Annotated[str | None, typer.Option(metavar="AGENT", help=OPPONENT_HELP)] = None,
    init: Annotated[str | None, typer.Option(metavar="AGENT", help=INIT_HELP)] = None,
    draw: Annotated[list[str] | None, typer.Option(metavar="NAME[=A..B]", help=DRAW_HELP)] = None,
    positions: common.PositionsOption = None,
    network: Annotated[str | None, typer.Option(metavar="MODULE:CLASS", help=NETWORK_HELP)] = None,
    reward: Annotated[str | None, typer.Option(metavar="MODULE:FUNCTION", help=REWARD_HELP)] = None,
    imitate: Annotated[str | None, typer.Option(metavar="DIR", help=IMITATE_HELP)] = None,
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
    request: dict[str, Any] = read_request(recipe, game) if recipe else {"game": game}
    _apply(
        request, opponent=opponent, init=init, seed=seed, positions=positions, draw=_read_draw(draw)
    )
    _apply(request, network=network, reward=reward, imitate=imitate)
    _apply(request.setdefault("rules", {}), preset=preset)
    request["rules"] |= common.read_assignments("--rule", rule)
    _apply(request.setdefault("settings", {}), steps=steps, minutes=minutes)
    request["settings"] |= common.read_assignments("--set", settings)
    check_scale(workers, ray)
    varied = _read_varied(request, seeds, vary, elsewhere=ray is not None)
    if ray is None:
        device = check_device(device)

    with contextlib.ExitStack() as claims, contextlib.redirect_stdout(sys.stderr):
        if out is None and not (resume or overwrite):
            folder = claims.enter_context(RunFolder.claimed_anew(game))
        else:
            path = RunFolder.latest(game) if out is None else user_path(out)
            # Several runs leave their parent folder's own files alone.
            replaces = overwrite or (bool(varied) and not resume)
            folder = claims.enter_context(claim(path, request, resume=resume, overwrite=replaces))
        if varied:
            runs = claim_variants(
                request, varied, folder.path, claims, resume=resume, overwrite=overwrite
            )
            deals_for(games, runs[0][0].games_a_deal, DEFAULT_GAMES)
            say(common.err, f"Training {len(runs)} runs into {folder.path}")
            finished = train_variants(
                runs, resume=resume, device=device, games=games, workers=workers, ray=ray
            )
            scores = sorted(finished, key=lambda score: score.checkpoint)
            result: dict[str, Any] = {"runs": [score.to_json() for score in scores]}
        else:
            checked = recipe_for(request, folder, resume=resume)
            deals_for(games, checked.games_a_deal, DEFAULT_GAMES)  # fails now, not after training
            result = _train_here(checked, folder, device, resume=resume)
            scores = [final_score(checked, folder, games, device)]
            result |= scores[0].to_json()
    if json:
        common.print_json(result)
    else:
        for score in scores:
            print_evaluation(score.evaluation, common.out)
            _advise(score)


def _apply(values: dict[str, Any], **flags: object) -> None:
    values |= {name: value for name, value in flags.items() if value is not None}


def _read_draw(flags: list[str] | None) -> dict[str, str] | None:
    assignments = [flag if "=" in flag else f"{flag}=" for flag in flags or ()]
    return common.read_assignments("--draw", assignments) or None


def _read_varied(
    request: dict[str, Any], seeds: int | None, vary: list[str] | None, *, elsewhere: bool
) -> dict[str, Any]:
    assignments = common.read_assignments("--vary", vary).items()
    varied: dict[str, Any] = {name: text.replace(" ", "").split(",") for name, text in assignments}
    if "seed" in varied:
        raise CardEnvsError("use --seeds N to train several seeds")
    if seeds is not None or (elsewhere and not varied):
        first = checked_seed(request.get("seed", 0))
        count = whole_number("--seeds", 1 if seeds is None else seeds, 1, MAX_VARIANTS)
        varied["seed"] = range(first, first + count)
    return varied


def _train_here(recipe: Recipe, folder: RunFolder, device: str, *, resume: bool) -> dict[str, Any]:
    say(common.err, f"Training {recipe.rules} {recipe.company}, into {folder.path}")
    try:
        logbook = start(recipe, folder, resume, device, progress=True).logbook
    except KeyboardInterrupt:
        if folder.settings.exists():
            again = ["card-envs", "train", recipe.rules.game.argument, "--out", str(folder.path)]
            say(common.err, f"Stopped. Go on with: {command_line(*again, '--resume')}")
        raise
    return {"steps": logbook.steps, "seconds": round(logbook.seconds, 1)}


def _advise(score: FinalScore) -> None:
    if gains := score.gains:
        finding = "It cannot be told whether this agent should mix its moves"
        if gains.low > 0 or gains.high < 0:
            finding = f"This agent {'needs' if gains.low > 0 else 'does not need'} mixed play"
        say(
            common.out,
            f"{finding}: a trained reply gains {gains.against_likeliest:z.2f} a game from its "
            f"likeliest moves, and {gains.against_mixed:z.2f} from its mixed strategy.",
        )
    say(common.out, f"Use the agent as: {command_line(score.evaluation.agent['name'])}")
