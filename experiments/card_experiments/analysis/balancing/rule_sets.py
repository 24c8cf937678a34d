"""The rule sets of a study, by label. The first is the base that the others are compared with."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from card_envs import CardEnvsError
from card_envs.errors import one_of, quoted, whole_number
from card_envs.ruleset import Ruleset

BASE, BASE_AGAIN = "base", "base, other deals"
MAX_RULE_SETS, USUAL_SWEEP = 50, 9

_SWEEP = re.compile(r"([\w-]+)=(-?\w+)\.\.(-?\w+)(?::(\d{1,9}))?")


class Sweep(NamedTuple):
    option: str
    values: list[int]


def read_sweep(base: Ruleset, text: object) -> Sweep:
    """NAME=A..B gives at most USUAL_SWEEP values, evenly spread; NAME=A..B:STEP gives each."""
    parts = _SWEEP.fullmatch("".join(text.split())) if isinstance(text, str) else None
    if parts is None:
        raise CardEnvsError(f"a sweep is NAME=A..B or NAME=A..B:STEP, not {quoted(text)}")
    title, options = base.game.title, {option.name: option for option in base.game.options}
    option = options[one_of(f"{title} option", parts[1].replace("-", "_"), options)]
    first, last = option.read(parts[2], title), option.read(parts[3], title)
    if parts[4] is None:
        values = np.unique(np.linspace(first, last, USUAL_SWEEP).round()).astype(int).tolist()
    else:
        step = whole_number("a sweep's step", int(parts[4]), 1, option.high)
        values = list(range(first, last + 1, step))
    if first >= last or len(values) < 2:
        raise CardEnvsError(
            f"the sweep {quoted(text)} is empty, or has one value: it must rise over at least two"
        )
    return Sweep(option.name, [option.read(value, title) for value in values])


def swept(base: Ruleset, sweep: Sweep) -> dict[str, Ruleset]:
    values = dict.fromkeys([base[sweep.option], *sweep.values])
    _check_count(len(values))
    changes = [{sweep.option: value} for value in values]
    return {_label(change): _changed(base, change) for change in changes}


def compared(base: Ruleset, vs: Any) -> dict[str, Ruleset]:
    """`vs` is a preset's name, a mapping of options, or a list of those."""
    listed = [] if vs is None else list(vs) if isinstance(vs, list | tuple) else [vs]
    _check_count(len(listed) + 1)
    rule_sets = {BASE: base}
    for changes in listed:
        rules = _changed(base, {"preset": changes} if isinstance(changes, str) else changes)
        differences = {name: value for name, value in rules.items() if value != base[name]}
        label = changes.strip().lower() if isinstance(changes, str) else _label(differences)
        rule_sets[label if differences else BASE_AGAIN] = rules
    return rule_sets


def _changed(base: Ruleset, changes: Any) -> Ruleset:
    if not isinstance(changes, Mapping):
        raise CardEnvsError(f"vs takes a preset or a mapping of options, not {quoted(changes)}")
    return Ruleset(base.game.name, {**base, **base.read_changes(changes)})


def _label(changes: Mapping[str, int]) -> str:
    return ", ".join(f"{name}={str(value).lower()}" for name, value in changes.items())


def _check_count(count: int) -> None:
    if count > MAX_RULE_SETS:
        raise CardEnvsError(f"that makes {count:,} rule sets, and the limit is {MAX_RULE_SETS}")
