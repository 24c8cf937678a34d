"""Storing what a release gave, and checking that a later one still gives it."""

import contextlib
import hashlib
import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SAMPLES = Path(__file__).parents[1] / "samples"
LINE_LENGTH = 100


class Program:
    """A program written against a release: its areas, and the sample of their results."""

    def __init__(self, sample):
        self.sample, self.areas, self.games = sample, {}, {}

    def area(self, *games):
        """Decorates a function that takes the name of each of these games in turn."""

        def add(function):
            self.areas[function.__name__], self.games[function.__name__] = function, games
            return function

        return add

    def run(self, area, game):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            return plain(self.areas[area](game))

    def write_results(self):
        results = {a: {g: self.run(a, g) for g in games} for a, games in self.games.items()}
        write_sample(self.sample, results)


def plain(value):
    """The value as `json` would read it back, with None for a missing number."""
    if isinstance(value, pd.DataFrame):
        value = dict(value.items())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if pd.isna(value) else value


def digest(value):
    """A short hash. An array counts with its type and shape, and floats to five decimals."""

    def rounded(item):
        if isinstance(item, np.ndarray) and item.dtype.kind in "biuf":
            numbers = item.astype(float).round(5) + 0.0 if item.dtype.kind == "f" else item
            return [item.dtype.name, item.shape, numbers.tolist()]
        if isinstance(item, Mapping):
            return {key: rounded(part) for key, part in item.items()}
        if isinstance(item, list | tuple | pd.Series | np.ndarray):
            return [rounded(part) for part in item]
        item = plain(item)
        return round(item, 5) + 0.0 if isinstance(item, float) else item

    return hashlib.sha256(json.dumps(rounded(value), sort_keys=True).encode()).hexdigest()[:12]


def assert_kept(stored, found, where="result"):
    """All that was stored is still there, and equal. Objects may have gained keys."""
    if isinstance(stored, dict):
        assert isinstance(found, dict), f"{where} is no longer an object"
        for key, value in stored.items():
            assert key in found, f"{where} has lost {key!r}"
            assert_kept(value, found[key], f"{where}[{key!r}]")
    elif isinstance(stored, list):
        assert isinstance(found, list) and len(found) == len(stored), f"{where} is now {found!r}"
        for index, value in enumerate(stored):
            assert_kept(value, found[index], f"{where}[{index}]")
    elif end := re.search(r"\['ratings'\].*\['(low|high)'\]", where):
        # A corrected result: from so few deals, the releases' intervals were too narrow.
        assert (found - stored) * (-1 if end[1] == "low" else 1) >= 0, f"{where} is narrower"
    else:
        wanted = pytest.approx(stored, rel=1e-5, abs=1e-6) if isinstance(stored, float) else stored
        same = found == wanted and isinstance(found, bool) == isinstance(stored, bool)
        assert same, f"{where} was {stored!r}, and is now {found!r}"


def read_sample(name):
    return json.loads((SAMPLES / name).read_text(encoding="utf-8"))


def write_sample(name, value):
    """Write a new sample. One that exists is never replaced."""
    with (SAMPLES / name).open("x", encoding="utf-8") as file:
        file.write(layout(plain(value)) + "\n")


def layout(value, indent=""):
    """JSON in which only long objects are spread over lines."""
    text = json.dumps(value)
    if len(text) <= LINE_LENGTH or not isinstance(value, dict):
        return text
    lines = [f"{indent} {json.dumps(k)}: {layout(v, indent + ' ')}" for k, v in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
