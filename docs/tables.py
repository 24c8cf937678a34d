"""Rewrite the docs' generated tables, and the reference page, from the code.

Run it as `python docs/tables.py`. A table stands between `<!-- table: NAME -->` and
`<!-- end table -->`.
"""

import dataclasses
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from card_envs.engine.layout import Encoding, Field
from card_envs.engine.options import Option
from card_envs.registry import GAMES
from card_envs.ruleset import Ruleset
from card_envs.toolkit import FULL_DECK
from card_experiments.training.settings import Settings

PAGES = ("survive", "supply", "training", "reference")
MARKED_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end table -->)", re.DOTALL)
# The reference lists each module's `__all__`, or for a module without one the names given here.
PUBLIC_MODULES = {
    "card_envs": "",
    "card_agents": "",
    "card_agents.endgames": "solve",
    "card_agents.sb3_env": "CardVecEnv",
    "card_experiments": "",
    "card_experiments.analysis": "",
    "card_experiments.analysis.plots": "plot",
    "card_experiments.replays": "",
}
# Named one by one, since a name in the docs is a promise, and classes also have internal members.
PUBLIC_MEMBERS = {
    "Agent": "choose act probabilities value play_out reseed identity",
    "Balance": "plot html",
    "Batch": "rules seeds reset step random_actions table ending",
    "CardVecEnv": "set_opponent seed action_masks table",
    "Player": "start choose",
    "Recording": "load games moves table offers arrays array_batches",
    "Replay": "load save to_json moves table tables html",
    "Table": "from_position from_view rules to_move truncated legal_moves play last_shuffle "
    "history action_id observe action_mask decode returns position view render redeal copy",
}
# Classes that a user gets from a function, and never constructs.
RETURNED_BY = {
    "Advice": "advise", "Agent": "load", "Balance": "balance", "Recording": "record",
    "Review": "review", "Step": "Batch.step",
}  # fmt: skip


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def option_row(option: Option) -> tuple[str, ...]:
    values = "true, false" if option.is_switch else f"{option.low} to {option.high:,}"
    return f"`{option.name}`", str(option.default).lower(), values, option.meaning


def options_table(rules: Ruleset) -> str:
    headings = ("Option", "Default", "Values", "Meaning")
    return markdown_table(headings, map(option_row, rules.game.options))


def presets_table(rules: Ruleset) -> str:
    rows = [
        (f"`{name}`", ", ".join(f"`{key}={str(value).lower()}`" for key, value in options.items()))
        for name, options in rules.game.presets.items()
    ]
    return markdown_table(("Preset", "Options"), rows)


def stored_as(field: Field) -> str:
    if field.kind != "number":
        return {"cards": "card set", "choice": "one-hot"}[field.kind]
    return f"{field.low} to {field.high:,}" + (f", ÷ {field.unit}" if field.unit != 1 else "")


def layout_table(fields: Iterable[Field]) -> str:
    rows = [(f"`{f.name}`", f.start, f.size, stored_as(f), f.meaning) for f in fields]
    return markdown_table(("Field", "Start", "Size", "Stored as", "Meaning"), rows)


def encoding_tables(encoding: Encoding) -> str:
    return (
        f"Encoding version {encoding.version}. Under the default options there are "
        f"{encoding.size:,} entries and {encoding.actions} actions. "
        f"The head has {encoding.head.size} entries:\n\n"
        f"{layout_table(encoding.head.fields)}\n"
        f"A block of {encoding.block.size} entries follows for each of the {encoding.blocks} "
        f"{encoding.blocks_are}:\n\n{layout_table(encoding.block.fields)}"
    )


def added_tables(earlier: Encoding, later: Encoding) -> str:
    head, block = (
        layout_table(field for field in new.fields if field not in old.fields)
        for old, new in ((earlier.head, later.head), (earlier.block, later.block))
    )
    return (
        f"Under the default options there are {later.size:,} entries. The head has "
        f"{later.head.size}, of which these are new:\n\n{head}\n"
        f"Each block has {later.block.size}, of which these are new:\n\n{block}"
    )


def game_tables(rules: Ruleset) -> dict[str, str]:
    return {
        "options": options_table(rules),
        "presets": presets_table(rules),
        "cards": encoding_tables(rules.encoding("cards")),
        "moves": encoding_tables(rules.encoding("moves")),
        "moves2": added_tables(rules.encoding("moves"), rules.encoding("moves:version=2")),
    }


def settings_table() -> str:
    fields = dataclasses.fields(Settings)
    rows = [(f"`{f.name}`", f"{f.default:,}", f.metadata["meaning"]) for f in fields]
    return markdown_table(("Setting", "Default", "Meaning"), rows)


def call_of(name: str, function: Any) -> str:
    """Without annotations, which name internal types and print differently in each Python."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}".replace(str(FULL_DECK), "FULL_DECK")


def docstring_of(thing: Any) -> str:
    text = inspect.getdoc(thing) or ""
    is_automatic = dataclasses.is_dataclass(thing) and text.startswith(f"{thing.__name__}(")
    return "" if is_automatic else re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)


def member_row(owner: type, name: str) -> tuple[str, str]:
    member = getattr(owner, name)
    is_called = inspect.isfunction(member) or inspect.ismethod(member)
    shown = call_of(name, member) if is_called else name
    return f"`{shown}`", " ".join(docstring_of(member).split()).replace("|", r"\|")


def reference_entry(name: str, thing: Any) -> str:
    parts = [f"### `{name}`"]
    is_subclassed = inspect.isabstract(thing) or Exception in getattr(thing, "__mro__", ())
    if name in RETURNED_BY:
        parts.append(f"Returned by `{RETURNED_BY[name]}`.")
    elif not is_subclassed:
        call = textwrap.fill(call_of(name, thing), 100, subsequent_indent="    ")
        parts.append(f"```text\n{call}\n```")
    parts.append(docstring_of(thing))
    rows = [member_row(thing, member) for member in PUBLIC_MEMBERS.get(name, "").split()]
    if described := [row for row in rows if row[1]]:
        parts.append(markdown_table(("Member", "Meaning"), described).rstrip())
    if others := [shown for shown, meaning in rows if not meaning]:
        parts.append(f"{'Other members' if described else 'Members'}: {', '.join(others)}.")
    return "\n\n".join(filter(None, parts))


def reference() -> str:
    parts = []
    for path, given in PUBLIC_MODULES.items():
        module = importlib.import_module(path)
        names = given.split() or sorted(module.__all__, key=str.lower)
        parts.append(f"## `{path}`")
        parts += [reference_entry(name, getattr(module, name)) for name in names]
    return "\n\n".join(parts) + "\n"


def tables_of(name: str) -> dict[str, str]:
    if name in GAMES:
        return game_tables(Ruleset(name))
    return {"names": reference()} if name == "reference" else {"settings": settings_table()}


def page_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.md")


def current_page(name: str) -> str:
    """The page, with each marked table as the code now declares it."""
    tables, page = tables_of(name), page_path(name).read_text(encoding="utf-8")
    page = MARKED_TABLE.sub(lambda m: f"{m[1]}\n{tables.pop(m[2])}\n{m[3]}", page)
    if tables:
        raise ValueError(f"{page_path(name)} has no markers for: {', '.join(tables)}")
    return page


def main() -> None:
    for name in PAGES:
        page_path(name).write_text(current_page(name), encoding="utf-8")


if __name__ == "__main__":
    main()
