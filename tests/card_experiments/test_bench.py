"""The benchmark runs and reports. No test judges a speed."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from card_experiments.benchmarks import parts, programs, timing
from card_experiments.benchmarks.tables import tables


def test_a_rate_is_the_median_window_after_a_warm_up(monkeypatch):
    clock, costs = [0.0], iter([100, 1, 2, 3, 3, 4, 5, 50, 60, 70])
    monkeypatch.setattr(timing.time, "perf_counter", lambda: clock[0])

    def work():
        clock[0] += next(costs)
        return 20

    assert timing.rate(work, seconds=1) == 20 / 4


@pytest.mark.slow
def test_the_command_reports_each_part_for_each_game(cli, tmp_path):
    parts = ["batch", "aec", "search"]
    flags = [flag for part in parts for flag in ("--only", part)]
    result = cli(
        "bench", *flags, "--seconds", 0.001, "--chart", tmp_path / "c.png", "--json"
    ).json()
    assert {game: list(found) for game, found in result["games"].items()} == {
        "survive": parts,
        "supply": parts,
    }
    assert result["games"]["survive"]["batch"]["actions"] == 313
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_windows_take_turns_between_the_games_and_give_medians(monkeypatch):
    rates = iter([1, 10, 9, 20, 3, 90])
    subject = timing.Subject({"rate": lambda seconds: next(rates)}, {})
    monkeypatch.setitem(parts.PARTS, "aec", parts.Part(lambda *_: subject, windows=1))
    games = parts.run_benchmark(["aec"], parts.Setting(1, rounds=3), print)["games"]
    assert [found["aec"]["rate"] for found in games.values()] == [3, 20]


def test_a_ratio_is_the_median_of_paired_windows_with_its_range():
    result = {
        "machine": "",
        "games": {"supply": {"aec": {"rate": 90, "windows": {"rate": [40, 90, 100]}}}},
        "peers": {"holdem": {"rate": 5, "windows": {"rate": [2, 9, 5]}}},
    }
    own, _ = tables(result)
    assert [row[1] for row in own.rows] == ["90", "20.0 × (10.0 to 20.0)"]


@pytest.mark.parametrize(("part", "title"), [("cfr", "Leduc hold'em"), ("edit", "Hearts")])
def test_a_part_that_is_named_brings_the_game_that_it_needs(cli, monkeypatch, part, title):
    subject = timing.Subject({"rate": lambda seconds: 7, "search": lambda seconds: 7}, {})
    monkeypatch.setitem(parts.PARTS, part, replace(parts.PARTS[part], subject=lambda *_: subject))
    headings, _, figures = cli("bench", "--only", part).out.strip().splitlines()
    assert headings.split(" | ")[1] == title
    assert figures.split(" | ")[1].startswith("7")


def test_the_wait_after_an_edit_is_that_of_a_changed_file(monkeypatch):
    sources = []

    def figure(program, game, *_):
        sources.append(Path(game).read_text())
        return len(sources)

    monkeypatch.setattr(programs, "_figure_of", figure)
    assert programs.after_an_edit(1) == len(set(sources)) == 2


def test_a_timed_program_runs_on_the_checkout_that_it_is_given(tmp_path):
    (tmp_path / "card_envs").mkdir()
    (tmp_path / "card_envs" / "__init__.py").write_text("FIGURE = 7")
    assert programs.running("import card_envs; print(card_envs.FIGURE)", "supply", tmp_path)(1) == 7


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--only", "bach"), "did you mean 'batch'"),
        (("--seconds", "0"), "--seconds must be"),
        (("--rounds", "0"), "--rounds must be"),
        (("--only", "aec", "--chart", "c.png"), "needs the part 'batch'"),
        (("--release", "no/such"), "not a checkout"),
        (("--peers", "no/such/python"), "cannot run no/such/python"),
        (("--peers", sys.executable), "could not measure crazy_eights"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, cause):
    result = cli("bench", *arguments)
    assert result.code == 2
    assert cause in result.err
