"""`card-envs train`."""

import contextlib
import functools
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from card_envs.engine.reading import require
from card_envs.registry import find_game
from card_experiments.arena.deal_counts import deals_for
from card_experiments.cli import common
from card_experiments.common.shell import command_line
from card_experiments.common.workers import check_workers
from card_experiments.evaluation.match import DEFAULT_GAMES
from card_experiments.reporting import say, show
from card_experiments.training.api import check_device, claim_or_choose, recipe_for, start
from card_experiments.training.folder import RunFolder
from card_experiments.training.recipes import Recipe, read_request
from card_experiments.training.scoring import FinalScore, final_score
from card_experiments.training.sweeps import run_sweep

OPPONENT_HELP = f"self, league, or an agent. {common.AGENT_HELP} By default greedy."
INIT_HELP = "Start from this network: a checkpoint, or ppo."
DRAW_HELP = "Draw this option afresh for each game, or all of them; repeatable."
NETWORK_HELP = "Train this torch module of your own."
REWARD_HELP = "Learn from this function of (table, seat), called at the end of each game."
IMITATE_HELP = "First learn the moves of this recording."
VARY_HELP = (
    "Train once for each value of a setting, a rule, the preset or the opponent; repeatable."
)
GAMES_HELP = "Fresh games to measure on; by default 10,000."
AGAINST_HELP = "With --seeds or --vary, score every run against this agent."


def command(
    game: common.GameArgument,
    opponent: Annotated[str | None, typer.Option(metavar="AGENT", help=OPPONENT_HELP)] = None,
    init: Annotated[str | None, typer.Option(metavar="AGENT", help=INIT_HELP)] = None,
    draw: Annotated[list[str] | None, typer.Option(metavar="NAME[=A..B]", help=DRAW_HELP)] = None,
    positions: common.PositionsOption = None,
    network: Annotated[str | None, typer.Option(metavar="MODULE:CLASS", help=NETWORK_HELP)] = None,
    reward: Annotated[str | None, typer.Option(metavar="MODULE:FUNCTION", help=REWARD_HELP)] = None,
    imitate: Annotated[str | None, typer.Option(metavar="DIR", help=IMITATE_HELP)] = None,
    steps: common.StepsOption = None,
    minutes: common.MinutesOption = None,
    out: Annotated[Path | None, typer.Option(help="By default a new folder in runs/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an old run.")] = False,
    recipe: Annotated[Path | None, typer.Option(help="A file of settings; flags win.")] = None,
    settings: common.SetOption = None,
    device: common.DeviceOption = "cpu",
    games: Annotated[int | None, typer.Option(help=GAMES_HELP)] = None,
    seeds: Annotated[int | None, typer.Option(help="Train this many seeds, from --seed.")] = None,
    vary: Annotated[list[str] | None, typer.Option(metavar="NAME=A,B", help=VARY_HELP)] = None,
    against: Annotated[str | None, typer.Option(metavar="AGENT", help=AGAINST_HELP)] = None,
    workers: common.WorkersOption = None,
    ray: common.RayOption = None,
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
    if seeds is not None or vary or ray is not None:
        with contextlib.redirect_stdout(sys.stderr):
            found = run_sweep(
                request, seeds, _read_vary(vary), against, games, out, resume=resume,
                overwrite=overwrite, device=device, workers=workers, ray=ray, progress=True,
                announce=functools.partial(say, common.err),
            )  # fmt: skip
        common.print_result(found, json)
        return
    require(
        against is None, "--against is for --seeds or --vary: score one run with card-envs eval"
    )
    check_workers(workers, ray)
    device = check_device(device)
    with (
        claim_or_choose(out, request, resume=resume, overwrite=overwrite) as folder,
        contextlib.redirect_stdout(sys.stderr),
    ):
        checked = recipe_for(request, folder, resume=resume)
        deals_for(games, checked.games_a_deal, DEFAULT_GAMES)  # fails now, not after training
        result = _train_here(checked, folder, device, resume=resume)
        score = final_score(checked, folder, games, device)
    if json:
        common.print_json(result | score.to_json())
    else:
        show(common.out, score.evaluation.report())
        _advise(score)


def _apply(values: dict[str, Any], **flags: object) -> None:
    values |= {name: value for name, value in flags.items() if value is not None}


def _read_draw(flags: list[str] | None) -> dict[str, str] | None:
    assignments = [flag if "=" in flag else f"{flag}=" for flag in flags or ()]
    return common.read_assignments("--draw", assignments) or None


def _read_vary(flags: list[str] | None) -> dict[str, list[str]]:
    """A comma before NAME= is an agent's own: "opponent=random,ismcts:simulations=9,version=1"."""
    assignments = common.read_assignments("--vary", flags).items()
    return {
        name: [value.strip() for value in re.split(r",(?!\s*\w+\s*=)", text)]
        for name, text in assignments
    }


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
