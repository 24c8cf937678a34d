"""`card-envs equilibrium`."""

from pathlib import Path
from typing import Annotated

import typer

from card_envs.storage.outputs import claim_new_folder
from card_experiments.cli import common
from card_experiments.equilibria.api import DEFAULT_TARGET, solve
from card_experiments.equilibria.result import FILES, KIND
from card_experiments.reporting import say


def command(
    game: common.GameArgument,
    target: Annotated[float, typer.Option(help="Stop at this exploitability.")] = DEFAULT_TARGET,
    iterations: Annotated[int | None, typer.Option(help="Stop after this many at most.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the strategy here, as an agent.")
    ] = None,
    overwrite: common.OverwriteOption = False,
    rule: common.RuleOption = None,
    preset: common.PresetOption = None,
    seed: Annotated[int, typer.Option(help="Where to start, if there is no guarantee.")] = 0,
    json: common.JsonOption = False,
) -> None:
    """Solve a small game: each seat's value, and a strategy that cannot be exploited."""
    rules = common.read_rules(game, rule, preset)
    result = solve(rules, target, iterations, seed, out, overwrite, progress=True)
    if out is None and result.stopped == "interrupted":
        with claim_new_folder(f"runs/{rules.game.name}-equilibrium", KIND, FILES) as out:
            result.write_to(out)
    common.print_result(result, json)
    if out is None:
        say(common.err, "With --out DIR, the whole strategy is kept as a table and as an agent.")
    else:
        say(common.err, f"The strategy is in {out}, which is an agent.")
    if result.stopped == "interrupted":
        raise KeyboardInterrupt
