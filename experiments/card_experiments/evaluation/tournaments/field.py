"""The entries of a tournament, from what a user lists."""

from collections.abc import Mapping, Sequence
from typing import Any

from card_envs import CardEnvsError
from card_envs.errors import quoted
from card_envs.ruleset import Ruleset
from card_experiments.arena.entries import MAX_ENTRIES, Entry

Agents = Sequence[Any] | Mapping[str, Any]


def read_field(agents: Agents, rules: Ruleset) -> list[Entry]:
    if isinstance(agents, str | bytes) or not isinstance(agents, Sequence | Mapping):
        raise CardEnvsError(f"agents must be a list, or a dict by name, not {quoted(agents)}")
    if not 2 <= len(agents) <= MAX_ENTRIES:
        raise CardEnvsError(f"a tournament takes 2 to {MAX_ENTRIES} entries, not {len(agents)}")
    if isinstance(agents, Mapping):
        return [Entry.of_seeds(seeds, rules, _checked(name)) for name, seeds in agents.items()]
    entries: dict[str, Entry] = {}
    for seeds in agents:
        entry = Entry.of_seeds(seeds, rules)
        name = unused_name(entry.name, entries)
        entries[name] = entry.renamed(name)
    return list(entries.values())


def unused_name(name: str, taken: Mapping[str, object]) -> str:
    """The name, with a number if it is taken: "greedy #2"."""
    candidates = (name, *(f"{name} #{number}" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _checked(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise CardEnvsError(f"an entry's name must be some text, not {quoted(name)}")
    return name
