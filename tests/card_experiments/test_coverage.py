"""A few seeded trials of the cases of `interval_coverage.py`."""

import importlib
from pathlib import Path

import pytest

RECIPES = Path(__file__).parents[2] / "experiments" / "recipes"
TRIALS, LEAST_HELD = 25, 0.84  # a true 95% falls short of this once in 140


@pytest.mark.parametrize("module", ["matches", "estimates", "balance", "sequential", "coach"])
def test_intervals_hold_their_truths(module, monkeypatch):
    monkeypatch.syspath_prepend(RECIPES)
    coverage_of = importlib.import_module("coverage_cases").coverage_of
    cases = importlib.import_module(f"coverage_cases.{module}").CASES
    rows = {
        (case.conditions, figure): held
        for case in cases
        if case.is_quick
        for figure, (held, _) in coverage_of(case, range(TRIALS)).items()
        if held is not None
    }
    assert rows
    assert {row: held for row, held in rows.items() if held < LEAST_HELD} == {}


@pytest.mark.parametrize("arguments", [["--only", "no such case"], ["--trials", "0"], ["truths"]])
def test_checking_nothing_is_no_success(arguments, monkeypatch):
    monkeypatch.syspath_prepend(RECIPES)
    monkeypatch.setattr("sys.argv", ["interval_coverage.py", *arguments, "sequential"])
    with pytest.raises(SystemExit, match="2"):
        importlib.import_module("interval_coverage").main()
