"""The benchmark runs and reports. No test judges a speed."""

import sys

import pytest

from card_experiments.benchmarks import parts, timing
from card_experiments.benchmarks.tables import tables


def test_a_rate_is_the_median_window_after_a_warm_up(monkeypatch):
    clock, costs = [0.0], iter([100, 1, 2, 4, 5, 50])
    monkeypatch.setattr(timing.time, "perf_counter", lambda: clock[0])

    def work():
        clock[0] += next(costs)
        return 20

    assert timing.rate(work, seconds=1) == 20 / 4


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


def test_rounds_take_turns_between_the_games_and_give_medians(monkeypatch):
    rates = iter([1, 10, 9, 20, 3, 90])
    monkeypatch.setitem(parts.PARTS, "aec", parts.Part(lambda *_: {"rate": next(rates)}))
    games = parts.run_benchmark(["aec"], 1, 3, None, print)["games"]
    assert [found["aec"]["rate"] for found in games.values()] == [3, 20]


def test_ratios_divide_our_figure_by_the_peers():
    result = {
        "machine": "",
        "games": {"supply": {"aec": {"rate": 90}}},
        "peers": {"holdem": {"rate": 4}},
    }
    own, _ = tables(result)
    assert list(own.columns[1].cells) == ["90", "22.5 ×"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--only", "bach"), "did you mean 'batch'"),
        (("--seconds", "0"), "--seconds must be"),
        (("--rounds", "0"), "--rounds must be"),
        (("--only", "aec", "--chart", "c.png"), "needs the part 'batch'"),
        (("--peers", "no/such/python"), "cannot run no/such/python"),
        (("--peers", sys.executable), "could not measure crazy_eights"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, cause):
    result = cli("bench", *arguments)
    assert result.code == 2
    assert cause in result.err
