"""Copies of a user's functions, with all that they refer to as it stood at registration.

A copy cannot be imported, so it travels to workers by value. Its hash names the compiled code.
"""

import builtins
import hashlib
import sys
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "card_envs"} - {"__main__"}


class Snapshot:
    def __init__(self) -> None:
        self._copies: dict[FunctionType, FunctionType] = {}
        self._hash = hashlib.sha256()

    @property
    def functions(self) -> list[FunctionType]:
        return list(self._copies.values())

    @property
    def fingerprint(self) -> str:
        return self._hash.hexdigest()[:16]

    def of(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """A value's copy. Of a user's module, only the attributes in `names` are kept."""
        value = getattr(value, "py_func", value)  # it may be under numba's own decorator
        if isinstance(value, FunctionType) and _is_users(value.__module__):
            return self._copies.get(value) or self._function(value)
        if isinstance(value, ModuleType) and _is_users(value.__name__):
            module = ModuleType(f"{value.__name__} (copy)")
            for name in filter(vars(value).__contains__, names):
                others = tuple(other for other in names if other != name)
                setattr(module, name, self.of(vars(value)[name], others))
            return module
        if type(value) is tuple:
            return tuple(map(self.of, value))
        if isinstance(value, FunctionType | ModuleType):
            self._note(value.__name__)
        elif isinstance(value, type):
            self._note([item for item in vars(value).items() if not item[0].startswith("_")])
        elif isinstance(value, np.ndarray):
            self._note((value.dtype, value.tolist()))
            return value.copy()
        else:
            self._note(value)
        return value

    def _function(self, original: FunctionType) -> FunctionType:
        code, names = original.__code__, self._names_in(original.__code__)
        # Loading cached code imports the module that is named here, so it must not be the user's.
        known = {"__name__": __name__, "__builtins__": builtins}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = self._copies[original] = FunctionType(code, known, original.__name__, None, cells)
        copy.__defaults__ = self.of(original.__defaults__)
        copy.__kwdefaults__ = original.__kwdefaults__
        for name in filter(original.__globals__.__contains__, names):
            known[name] = self.of(original.__globals__[name], names)
        for cell, source in zip(cells, original.__closure__ or (), strict=True):
            cell.cell_contents = self.of(source.cell_contents, names)
        return copy

    def _names_in(self, code: CodeType) -> tuple[str, ...]:
        inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        constants = [constant for constant in code.co_consts if constant not in inner]
        self._note((code.co_filename, code.co_firstlineno, code.co_code, code.co_names, constants))
        self._note(code.co_varnames)
        return sum(map(self._names_in, inner), code.co_names)

    def _note(self, value: object) -> None:
        self._hash.update(repr(value).encode() + b"\0")


def _is_users(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES
