"""Copies of a user's functions, with all that they refer to as it stood at registration.

A copy cannot be imported, so it travels to workers by value.
"""

import builtins
import inspect
from collections.abc import Iterable, Mapping
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from card_envs.declaring.fingerprints import globals_in, is_users, names_in
from card_envs.engine.reading import require
from card_envs.errors import quoted


class Snapshot:
    """Copies functions, and notes which of them call which."""

    def __init__(self) -> None:
        self._copies: dict[FunctionType, FunctionType] = {}
        self._callees: dict[FunctionType, set[FunctionType]] = {}
        self._copying: list[FunctionType] = []

    @property
    def functions(self) -> list[FunctionType]:
        return list(self._copies.values())

    @property
    def recursive(self) -> list[FunctionType]:
        """The functions that can call themselves, directly or through others."""
        return [function for function in self.functions if function in self._reached(function)]

    def of(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """A value's copy. Of a user's module, only the attributes in `names` are kept."""
        value = getattr(value, "py_func", value)  # it may be under numba's own decorator
        if isinstance(value, FunctionType) and self._is_copied(value):
            copy = self._copies.get(value) or self._function(value)
            for caller in self._copying[-1:]:
                self._callees[caller].add(copy)
            return copy
        if isinstance(value, ModuleType) and self._is_copied(value):
            module = ModuleType(f"{value.__name__} (copy)")
            for name in filter(vars(value).__contains__, names):
                others = tuple(other for other in names if other != name)
                setattr(module, name, self.of(vars(value)[name], others))
            return module
        if type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_fields")):
            return tuple.__new__(type(value), [self.of(item, names) for item in value])
        return value.copy() if isinstance(value, np.ndarray) else value

    def of_each(self, functions: Mapping[str, Any]) -> dict[str, FunctionType]:
        copies = {name: self.of(function) for name, function in functions.items()}
        for name, copy in copies.items():
            is_function = isinstance(copy, FunctionType) and copy in self._callees
            require(is_function, f"{name} must be a function, not {quoted(copy)}")
        return copies

    def _is_copied(self, value: FunctionType | ModuleType) -> bool:
        return is_users(value.__name__ if isinstance(value, ModuleType) else value.__module__)

    def _function(self, original: FunctionType) -> FunctionType:
        code, names = original.__code__, names_in(original.__code__)
        known = {"__name__": "<snapshot>", "__builtins__": builtins}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = self._copies[original] = FunctionType(code, known, original.__name__, None, cells)
        self._callees[copy] = set()
        self._copying.append(copy)
        copy.__defaults__ = self.of(original.__defaults__, names)
        keywords = (original.__kwdefaults__ or {}).items()
        copy.__kwdefaults__ = {name: self.of(value, names) for name, value in keywords} or None
        for name in filter(original.__globals__.__contains__, globals_in(code)):
            known[name] = self.of(original.__globals__[name], names)
        for cell, source in zip(cells, original.__closure__ or (), strict=True):
            cell.cell_contents = self.of(source.cell_contents, names)
        _make_keywords_ordinary(copy)
        return self._copying.pop()

    def _reached(self, function: FunctionType) -> set[FunctionType]:
        reached: set[FunctionType] = set()
        pending = set(self._callees[function])
        while pending:
            reached.add(callee := pending.pop())
            pending |= self._callees[callee] - reached
        return reached


class Substitution(Snapshot):
    """Copies of a game's `own` functions, which call substitutes in the toolkit's place."""

    def __init__(self, own: Iterable[FunctionType], substitutes: Mapping[Any, Any]) -> None:
        super().__init__()
        self._own, self._substitutes = set(own), substitutes

    def of(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        if isinstance(value, FunctionType) and value in self._substitutes:
            return self._substitutes[value]
        return super().of(value, names)

    def _is_copied(self, value: FunctionType | ModuleType) -> bool:
        if isinstance(value, FunctionType):
            return value in self._own
        return is_users(value.__name__) or value.__name__.startswith("card_envs")


def _make_keywords_ordinary(function: FunctionType) -> None:
    """numba takes few calls of a function with keyword-only parameters."""
    code, parameters = function.__code__, inspect.signature(function).parameters.values()
    is_optional = [parameter.default is not parameter.empty for parameter in parameters]
    count = code.co_argcount + code.co_kwonlyargcount
    if code.co_kwonlyargcount and count == len(parameters) and is_optional == sorted(is_optional):
        function.__code__ = code.replace(co_argcount=count, co_kwonlyargcount=0)
        function.__defaults__ = tuple(p.default for p in parameters if p.default is not p.empty)
        function.__kwdefaults__ = None
