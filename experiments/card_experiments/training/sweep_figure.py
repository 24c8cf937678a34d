"""A sweep's learning curves, with bands over seeds, beside its final scores."""

import itertools
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import EngFormatter

from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.common.statistics.intervals import seed_margin
from card_experiments.reporting.figures import Plot, shortened
from card_experiments.training.sweep_arms import Arm, shown, title_of

# Okabe and Ito's, which stay apart for colour-blind readers.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
DASHES = "-", "--", ":", "-."
LETTERS_A_LINE = 100
BAND_ROOM = 0.25  # above and below the curves, as a share of their range


def draw(arms: Sequence[Arm]) -> Plot:
    first, found = arms[0], arms[0].evaluation
    has_rival, yardsticks = found.payoff != "shared", {arm.yardstick for arm in arms}
    labels = [_label(arm, has_rival and len(yardsticks) > 1) for arm in arms]
    named = len(arms) if first.values and len(arms) <= len(COLOURS) * len(DASHES) else 0
    columns = max(min(LETTERS_A_LINE // (max(map(len, labels)) + 10), named, 4), 1)
    figure = Plot(figsize=(8, 4.2 + 0.22 * -(-named // columns)), layout="constrained")
    widths = 4, min(1 + len(arms) / 10, 3)
    curves, ends = figure.subplots(1, 2, width_ratios=widths)
    styles = itertools.cycle(itertools.product(DASHES, COLOURS))
    means = []
    for place, (arm, (dash, colour)) in enumerate(zip(arms, styles, strict=False)):
        steps, mean, low, high = band(arm)
        marker = "." if len(steps) < 5 else ""
        means += curves.plot(steps, mean, dash, color=colour, marker=marker)
        curves.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
        estimate, least, most = arm.interval
        arms_of_bar = [[max(estimate - least, 0)], [max(most - estimate, 0)]]
        ends.errorbar(place - 0.12, estimate, arms_of_bar, fmt="_", ms=9, color=colour, capsize=3)
        seeds = arm.by_seed(arm.column)
        ends.plot([place + 0.18] * len(seeds), seeds, ".", color=colour, ms=4, alpha=0.7)

    # Of two or three seeds, a band can be so wide that it would flatten every curve.
    heights = np.concatenate([line.get_ydata() for line in means])
    if room := BAND_ROOM * np.ptp(heights):
        bottom, top = curves.get_ylim()
        curves.set_ylim(max(bottom, heights.min() - room), min(top, heights.max() + room))
    figure_name = first.column.replace("_", " ").capitalize()
    rival = f" against {shortened(first.yardstick, 30)}" * (has_rival and len(yardsticks) == 1)
    curves.set(xlabel="Training steps", xlim=(0, None), ylabel=figure_name + rival)
    curves.xaxis.set_major_formatter(EngFormatter(sep=""))
    over = f"mean of {len(first.seeds)} seeds, with its 95% interval" if first.seeds[1:] else ""
    curves.set_title(f"While training: {over or 'one seed'}", size=10)
    ends.set_title(f"Final {figure_name.lower()}", size=10)
    against = f"\nagainst {shortened(found.opponent['name'], 16)}" * has_rival
    ends.set(xticks=[], xlim=(-0.7, len(arms) - 0.3), xlabel=f"Same deals{against}")
    for axes in (curves, ends):
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(textwrap.fill(title_of(arms), 80))
    if named:
        figure.legend(means, labels, loc="outside lower center", ncols=columns, frameon=False)
    figure.keep_text_as_text()
    return figure


def band(arm: Arm) -> tuple[Array, Array, Array, Array]:
    """The steps that all seeds have reached, their mean there, and its Student interval."""
    own_steps = [curve["steps"].to_numpy(float) for curve in arm.curves]
    start, end = max(own[0] for own in own_steps), min(own[-1] for own in own_steps)
    steps = np.unique(np.clip(np.concatenate(own_steps), min(start, end), end))
    values = np.array([np.interp(steps, curve["steps"], curve[arm.column]) for curve in arm.curves])
    mean, margin = values.mean(axis=0), np.array([*map(seed_margin, values.T)])
    most = Ruleset.of(arm.evaluation.rules).largest_return
    bounds = (0, 1) if arm.column == "score" else (-most, most)
    return steps, mean, np.clip(mean - margin, *bounds), np.clip(mean + margin, *bounds)


def _label(arm: Arm, names_yardstick: bool) -> str:
    values = ", ".join(
        f"{name} = {shortened(shown(value), 30)}" for name, value in arm.values.items()
    )
    return values + f" (curve against {shortened(arm.yardstick, 30)})" * names_yardstick
