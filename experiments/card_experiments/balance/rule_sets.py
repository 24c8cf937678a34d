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
MAX_VALUES = 1_000_000

_RANGE = re.compile(r"([\w-]+)(?:=(-?\w+)\.\.(-?\w+)(?::(\d{1,9}))?)?")


class OptionSweep(NamedTuple):
    option: str
    values: list[int]


def read_sweep(base: Ruleset, text: object) -> OptionSweep:
    """NAME=A..B gives at most USUAL_SWEEP values, evenly spread; NAME=A..B:STEP gives each."""
    parts = _parts(text)
    if parts is None or parts[2] is None:
        raise CardEnvsError(f"a sweep is NAME=A..B or NAME=A..B:STEP, not {quoted(text)}")
    option, values = _read_range(base, parts, "sweep")
    chosen = values if parts[4] else [values[place] for place in spread(len(values))]
    return OptionSweep(option, chosen)


def read_ranges(base: Ruleset, find: object) -> dict[str, list[int]]:
    """The values that a search may give each option: all, or those of NAME=A..B[:STEP]."""
    ranges: dict[str, list[int]] = {}
    for text in find if isinstance(find, list | tuple) else [find]:
        if (parts := _parts(text)) is None:
            raise CardEnvsError(f"find takes NAME, NAME=A..B or NAME=A..B:STEP, not {quoted(text)}")
        option, values = _read_range(base, parts, "range")
        if ranges.setdefault(option, values) != values:
            raise CardEnvsError(f"find gives {quoted(option)} two different ranges")
    if not ranges:
        raise CardEnvsError("find needs at least one option")
    return ranges


def spread(count: int) -> list[int]:
    """At most USUAL_SWEEP places among `count`, evenly spread from the first to the last."""
    return sorted({round(place) for place in np.linspace(0, count - 1, USUAL_SWEEP).tolist()})


def _parts(text: object) -> re.Match[str] | None:
    return _RANGE.fullmatch("".join(text.split())) if isinstance(text, str) else None


def _read_range(base: Ruleset, parts: re.Match[str], kind: str) -> tuple[str, list[int]]:
    title, options = base.game.title, {option.name: option for option in base.game.options}
    option = options[one_of(f"{title} option", parts[1].replace("-", "_"), options)]
    first, last = (
        option.read(parts[2] or option.low, title),
        option.read(parts[3] or option.high, title),
    )
    step = whole_number(f"a {kind}'s step", int(parts[4] or 1), 1, 10**9)
    values, typed = range(first, last + 1, step), f"the {kind} {quoted(parts[0])}"
    if len(values) < 2:
        raise CardEnvsError(f"{typed} is empty, or has one value: it must rise over at least two")
    if len(values) > MAX_VALUES:
        raise CardEnvsError(f"{typed} has over {MAX_VALUES:,} values: narrow it, or give a step")
    return option.name, [bool(value) if option.is_switch else value for value in values]


def swept(base: Ruleset, sweep: OptionSweep) -> dict[str, Ruleset]:
    values = dict.fromkeys([base[sweep.option], *sweep.values])
    _check_count(len(values))
    changes = [{sweep.option: value} for value in values]
    return {label_of(change): changed(base, change) for change in changes}


def compared(base: Ruleset, vs: Any) -> dict[str, Ruleset]:
    """`vs` is a preset's name, a mapping of options, or a list of those."""
    listed = [] if vs is None else list(vs) if isinstance(vs, list | tuple) else [vs]
    _check_count(len(listed) + 1)
    rule_sets = {BASE: base}
    for changes in listed:
        rules = changed(base, {"preset": changes} if isinstance(changes, str) else changes)
        differences = {name: value for name, value in rules.items() if value != base[name]}
        label = changes.strip().lower() if isinstance(changes, str) else label_of(differences)
        rule_sets[label if differences else BASE_AGAIN] = rules
    return rule_sets


def changed(base: Ruleset, changes: Any) -> Ruleset:
    if not isinstance(changes, Mapping):
        raise CardEnvsError(f"vs takes a preset or a mapping of options, not {quoted(changes)}")
    return Ruleset(base.game, {**base, **base.read_changes(changes)})


def label_of(changes: Mapping[str, int]) -> str:
    return ", ".join(f"{name}={str(value).lower()}" for name, value in changes.items())


def _check_count(count: int) -> None:
    if count > MAX_RULE_SETS:
        raise CardEnvsError(f"that makes {count:,} rule sets, and the limit is {MAX_RULE_SETS}")
