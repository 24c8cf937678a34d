"""Where compiled code is kept.

numba checks only a function's own file for changes, so an edit to a helper elsewhere would leave
stale code. The folder is therefore named by a hash of every source that a kernel can depend on.
A user's game has a hash of its own code in its record's type, and so in each signature.
"""

import contextlib
import functools
import hashlib
import importlib.util
import os
import pickle
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from card_envs.errors import CardEnvsError
from card_envs.storage.files import user_path, write_file

_DEFINES_KERNELS = re.compile(rb"(?m)^ *@(\w*kernel|entry_point|\w*hook|implements|subroutine)\b")
_IMPORTS = re.compile(rb"(?m)^from (card_[\w.]+) import (\([^)]*|.*)")
_CHECKSUM_BYTES = hashlib.sha256().digest_size
MAX_BYTES = 256 * 2**20  # of all compiled code together


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """A file for each signature, written whole and under a checksum.

    numba's own cache has an index, which two processes can tear and which it never repairs.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._name = folder, f"{function.__module__}.{function.__name__}"
        self._line = function.__code__.co_firstlineno

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # where numba's cache would load the whole compiler
        path = self._path(signature, context.codegen())
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        with contextlib.suppress(OSError):  # many disks do not note a read by themselves
            os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses, which hold in this process only
            return
        code = serialize.dumps(result._reduce())
        with contextlib.suppress(CardEnvsError):  # a full disk only costs the next run time
            write_file(self._path(signature, result.codegen), hashlib.sha256(code).digest() + code)
        _trim(self._folder.parent)

    def _path(self, signature: Any, machine: Any) -> Path:
        settings = numba.__version__, numba.config.BOUNDSCHECK, sys.implementation.cache_tag
        key = repr((self._line, [kind.name for kind in signature], machine.magic_tuple(), settings))
        return self._folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"


def cache_root() -> Path:
    given = os.environ.get("CARD_ENVS_CACHE") or platformdirs.user_cache_dir("card-envs")
    return user_path(given).absolute()


def _trim(root: Path) -> None:
    """Delete the code that was used longest ago, until the rest fits the limit."""
    files = []
    for path in root.glob("[0-9a-f]" * 16 + "/card_*.nbc"):
        with contextlib.suppress(OSError):  # other processes trim too
            files.append(((status := path.stat()).st_atime_ns, status.st_size, path))
    room = MAX_BYTES
    for _, size, path in sorted(files, reverse=True):
        if (room := room - size) < 0:
            with contextlib.suppress(OSError):
                path.unlink()
                path.parent.rmdir()  # if that was its last


@functools.cache
def cache_folder(package: str) -> Path | None:
    """The folder for a top-level package's kernels, or None if it cannot be written."""
    folder = cache_root() / _fingerprint(package)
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
    reached: dict[str, bytes] = {}
    while pending:
        name = pending.pop()
        if name not in reached and (source := _sources(name.partition(".")[0]).get(name)):
            reached[name] = source
            for module, members in _IMPORTS.findall(source):
                pending.append(module.decode())
                pending += [(module + b"." + m).decode() for m in re.findall(rb"\w+", members)]
    return hashlib.sha256(b"\0".join(reached[name] for name in sorted(reached))).hexdigest()[:16]


@functools.cache
def _sources(package: str) -> dict[str, bytes]:
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    root = Path(spec.origin).parent
    return {
        ".".join((package, *path.relative_to(root).with_suffix("").parts)): path.read_bytes()
        for path in root.rglob("*.py")
    }
