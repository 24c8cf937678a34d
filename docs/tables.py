"""Rewrite the docs' generated tables from the declarations in the code.

Run it as `python docs/tables.py`. A table stands between `<!-- table: NAME -->` and
`<!-- end table -->`.
"""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from card_envs.engine.layout import Encoding, Field
from card_envs.engine.options import Option
from card_envs.registry import GAMES
from card_envs.ruleset import Ruleset
from card_experiments.training.settings import Settings

PAGES = ("survive", "supply", "training")
MARKED_TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end table -->)", re.DOTALL)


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
        f"Version {encoding.version}. Under the default options there are {encoding.size:,} "
        f"entries and {encoding.actions} actions. The head has {encoding.head.size} entries:\n\n"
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


def page_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.md")


def current_page(name: str) -> str:
    """The page, with each marked table as the code now declares it."""
    tables = game_tables(Ruleset(name)) if name in GAMES else {"settings": settings_table()}
    page = page_path(name).read_text(encoding="utf-8")
    page = MARKED_TABLE.sub(lambda m: f"{m[1]}\n{tables.pop(m[2])}\n{m[3]}", page)
    if tables:
        raise ValueError(f"{page_path(name)} has no markers for: {', '.join(tables)}")
    return page


def main() -> None:
    for name in PAGES:
        page_path(name).write_text(current_page(name), encoding="utf-8")


if __name__ == "__main__":
    main()
