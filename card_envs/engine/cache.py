"""Where compiled code is kept.

numba checks only a function's own file for changes, so an edit to a helper elsewhere would leave
stale code. The folder is therefore named by a hash of every source that a kernel can depend on.
"""

import functools
import hashlib
import importlib.util
import os
import re
import tempfile
from pathlib import Path

import platformdirs

_DEFINES_KERNELS = re.compile(rb"^@(kernel|entry_point|hook|implements)\b", re.MULTILINE)
_IMPORTS = re.compile(rb"^from (card_\w+[\w.]*) import \(?([\w, ]*)", re.MULTILINE)


@functools.cache
def cache_folder(package: str) -> Path | None:
    """The folder for a top-level package's kernels, or None if it cannot be written."""
    root = os.environ.get("CARD_ENVS_CACHE") or platformdirs.user_cache_dir("card-envs")
    folder = Path(root) / _fingerprint(package)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _fingerprint(package: str) -> str:
    """A hash of the modules that define kernels, and of all that they import from the suite."""
    sources = _sources("card_envs") | _sources(package)
    pending = [name for name, text in sources.items() if _DEFINES_KERNELS.search(text)]
    reached: set[str] = set()
    while pending:
        name = pending.pop()
        if name in sources and name not in reached:
            reached.add(name)
            for module, members in _IMPORTS.findall(sources[name]):
                pending.append(module.decode())
                pending += [(module + b"." + m.strip()).decode() for m in members.split(b",")]
    return hashlib.sha256(b"\0".join(sources[name] for name in sorted(reached))).hexdigest()[:16]


@functools.cache
def _sources(package: str) -> dict[str, bytes]:
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    root = Path(spec.origin).parent
    return {
        ".".join((package, *path.relative_to(root).with_suffix("").parts)): path.read_bytes()
        for path in root.rglob("*.py")
    }
