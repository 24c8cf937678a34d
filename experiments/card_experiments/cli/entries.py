"""How the command line names several training seeds of one method."""

import glob
import re
from collections.abc import Sequence

from card_agents.loading import split_settings
from card_envs import CardEnvsError
from card_envs.errors import quoted
from card_envs.storage.files import user_path
from card_experiments.evaluation.tournaments.field import unused_name

# After a colon or a slash, an equals sign is the agent's own: "ismcts:simulations=100".
_NAMED = re.compile(r"(?P<name>[^=:/\\]+)=(?P<agents>.+)", re.DOTALL)


def expand(text: str) -> list[str]:
    """One agent, or those whose paths match a pattern such as runs/ppo-*."""
    if "*" not in text or _is_path(text):
        return [text]
    pattern, settings = split_settings(text)
    found = sorted(glob.glob(str(user_path(pattern))))  # noqa: PTH207, for absolute patterns
    if not found:
        raise CardEnvsError(f"no checkpoint matches {quoted(text, 200)}")
    return [path + settings for path in found]


def read_entries(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Each AGENT is an entry. All NAME=AGENT of the same name are one."""
    entries: dict[str, list[str]] = {}
    keys: dict[str, str] = {}
    for argument in arguments:
        named = None if _is_path(split_settings(argument)[0]) else _NAMED.fullmatch(argument)
        if named is None:
            entries[unused_name(argument, entries)] = expand(argument)
        else:
            key = keys.setdefault(named["name"], unused_name(named["name"], entries))
            entries.setdefault(key, []).extend(expand(named["agents"]))
    return entries


def _is_path(text: str) -> bool:
    try:
        return user_path(text).exists()
    except OSError:
        return False
