"""Hashes of a user's functions, with all that they refer to.

A hash is of a pickle, which leaves nothing out. Only what pickle would give by name, or in no fixed
order, is spelt out here. Where the code lies, and its comments, do not count.
"""

import ast
import dis
import enum
import functools
import hashlib
import io
import linecache
import pickle
import secrets
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

from card_envs.registry import CLASSICS

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "card_envs"} - {"__main__"}
_PLACE = "filename firstlineno linetable lines lnotab positions branches qualname"
_CODE = [a for a in dir(CodeType) if a.startswith("co_") and a[3:] not in _PLACE.split()]


def fingerprint(value: object) -> str:
    """It names compiled code, so it goes by the bytecode that will run."""
    return _Hasher.hash(value)


def source_fingerprint(value: object) -> str:
    """It is stored in files, so it goes by the source, which is the same on every Python."""
    return _SourceHasher.hash(value)


def is_users(module: str | None) -> bool:
    """The classic games are written as a user would write them."""
    return (module or "").partition(".")[0] not in _LIBRARIES or module in CLASSICS.values()


def names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that code may refer to."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(map(names_in, inner), code.co_names)


def globals_in(code: CodeType) -> list[str]:
    """Without the attributes, so that `game.table` has nothing to do with a global `table`."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    steps = (s for s in dis.get_instructions(code) if s.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return sum(map(globals_in, inner), [step.argval for step in steps])


class _Hasher(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=3)
        self.fast = True  # equal values hash alike, whether or not they are one object
        self._met: dict[object, int] = {}

    @classmethod
    def hash(cls, value: object) -> str:
        file = io.BytesIO()
        try:
            cls(file).dump(value)
        except Exception:
            return secrets.token_hex(8)  # what cannot be told apart is never taken for the same
        return hashlib.sha256(file.getvalue()).hexdigest()[:16]

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return type(value), sorted(map(self.hash, value))
        if isinstance(value, CodeType):
            return self.code(value)
        if isinstance(value, enum.Enum):
            return type(value), value.name, value.value
        if isinstance(value, ModuleType) and not is_users(value.__name__):
            return "module", value.__name__
        if isinstance(value, FunctionType | type) and not is_users(value.__module__):
            return "library", self.name(value)
        if not isinstance(value, FunctionType | type | ModuleType):
            return None
        if value in self._met:
            return "again", self._met[value]
        self._met[value] = len(self._met)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, enum.EnumType):
            return value.__name__, value.__bases__, dict(value.__members__)
        members = {name: getattr(value, name) for name in vars(value) if name[:2] != "__"}
        if isinstance(value, ModuleType):
            return "module", sorted(members.items())
        if issubclass(value, tuple):  # of a named tuple, numba knows only these
            members = {name: getattr(value, name, None) for name in ("_fields", "_field_defaults")}
        return value.__name__, value.__bases__, members

    def _function(self, function: FunctionType) -> Any:
        code, known = function.__code__, function.__globals__
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        used = {name: known[name] for name in sorted({*globals_in(code)} & known.keys())}
        return code, function.__defaults__, function.__kwdefaults__, cells, used

    def code(self, code: CodeType) -> Any:
        used = {step.arg for step in dis.get_instructions(code) if step.opcode in dis.hasconst}
        # A docstring is a constant that no instruction uses.
        constants = [constant for index, constant in enumerate(code.co_consts) if index in used]
        return {name: getattr(code, name) for name in _CODE} | {"co_consts": constants}

    def name(self, value: FunctionType | type) -> str:
        return f"{value.__module__}.{value.__qualname__}"


class _SourceHasher(_Hasher):
    def code(self, code: CodeType) -> Any:
        linecache.checkcache(code.co_filename)
        source = "".join(linecache.getlines(code.co_filename))
        # The file may have been edited since this code was read from it.
        is_current = _body(code) in _bodies_in(source)
        text = _functions_in(source).get((code.co_firstlineno, code.co_name))
        return text if text and is_current else super().code(code)

    def name(self, value: FunctionType | type) -> str:
        """Libraries move their functions from module to module."""
        return f"{value.__module__.partition('.')[0]}.{value.__qualname__}"


def _body(code: CodeType) -> tuple[int, str]:
    """A snapshot may have changed how a function takes its arguments."""
    plain = code.replace(co_argcount=0, co_posonlyargcount=0, co_kwonlyargcount=0)
    return code.co_firstlineno, fingerprint(plain)


@functools.lru_cache(maxsize=16)
def _bodies_in(source: str) -> set[tuple[int, str]]:
    try:
        codes = [compile(source, "<source>", "exec", dont_inherit=True)]
    except SyntaxError:
        return set()
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(map(_body, codes[1:]))


@functools.lru_cache(maxsize=16)
def _functions_in(source: str) -> dict[tuple[int, str], list[str]]:
    """The text of each function by its first line and name, without comments or docstrings."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:  # a notebook's cell, or a file that is being edited
        return {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    found: dict[tuple[int, str], list[str]] = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            line = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            found.setdefault((line, getattr(node, "name", "<lambda>")), []).append(
                ast.unparse(node)
            )
    return found
