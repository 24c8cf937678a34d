"""How the command line names several training seeds of one method."""

import re
from collections.abc import Sequence

from card_agents.loading import split_settings
from card_experiments.arena.entries import expand, is_path
from card_experiments.evaluation.tournaments.field import unused_name

# After a colon or a slash, an equals sign is the agent's own: "ismcts:simulations=100".
_NAMED = re.compile(r"(?P<name>[^=:/\\]+)=(?P<agents>.+)", re.DOTALL)


def read_entries(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Each AGENT is an entry. All NAME=AGENT of the same name are one."""
    entries: dict[str, list[str]] = {}
    keys: dict[str, str] = {}
    for argument in arguments:
        named = None if is_path(split_settings(argument)[0]) else _NAMED.fullmatch(argument)
        if named is None:
            entries[unused_name(argument, entries)] = expand(argument)
        else:
            key = keys.setdefault(named["name"], unused_name(named["name"], entries))
            entries.setdefault(key, []).extend(expand(named["agents"]))
    return entries
