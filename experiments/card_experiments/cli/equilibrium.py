"""`card-envs equilibrium`."""

from pathlib import Path
from typing import Annotated

import typer

from card_envs.rendering.phrases import counted
from card_envs.storage.outputs import claim_new_folder
from card_experiments.cli import common
from card_experiments.common.printing import say
from card_experiments.equilibria.api import DEFAULT_TARGET, solve
from card_experiments.equilibria.result import FILES, KIND, Equilibrium, gains_table

SITUATIONS_SHOWN, MOST_WORDED = 24, 20_000
ENDINGS = {
    "target": "The target was reached",
    "iterations": "The iterations ran out before the target was reached",
    "stalled": "The exploitability stopped falling before the target was reached",
    "interrupted": "Interrupted before the target was reached",
}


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
    if json:
        common.print_json(result.to_json())
    else:
        _print_figures(result, str(rules))
        if result.information_states <= MOST_WORDED:
            _print_strategy(result)
    if out is None:
        say(common.err, "With --out DIR, the whole strategy is kept as a table and as an agent.")
    else:
        say(common.err, f"The strategy is in {out}, which is an agent.")
    if result.stopped == "interrupted":
        raise KeyboardInterrupt


def _print_figures(result: Equilibrium, title: str) -> None:
    sizes = f"{result.histories:,} histories and {result.information_states:,} information states"
    say(common.out, f"{title} has {sizes}.")
    effort = f"{counted(result.iterations, 'iteration')} in {result.seconds:,.1f} s"
    say(common.out, f"{ENDINGS[result.stopped]}: {effort}.")
    common.out.print(gains_table(result.values, result.gains))
    say(common.out, f"Exploitability: {result.exploitability:.3g}, the mean of the gains.", "bold")
    if result.warning:
        say(common.out, result.warning)


def _print_strategy(result: Equilibrium) -> None:
    table = result.strategy
    choices = table[table.iloc[:, 4:].count(axis="columns") > 1]
    shown = choices.nlargest(SITUATIONS_SHOWN, "reached").sort_index()
    part = f"the {len(shown)} commonest of its {len(choices):,} choices"
    say(common.out, "")
    say(common.out, "The strategy" + f", in {part}" * (len(shown) < len(choices)) + ":")
    for seat, situation, strategy in shown.iloc[:, :3].itertuples(index=False):
        say(common.out, f"  Seat {seat}, {situation}: {strategy}")
