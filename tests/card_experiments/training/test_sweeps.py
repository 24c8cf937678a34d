import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from scipy import stats

from card_envs import CardEnvsError, Table
from card_experiments import compare, evaluate, report_card, sweep, tournament
from card_experiments.cli.train import _read_vary
from card_experiments.reporting import TextTable, show
from card_experiments.reporting.table_files import csv_text, latex_table, markdown_table
from card_experiments.training.folder import RunFolder
from card_experiments.training.sweep_arms import title_of
from card_experiments.training.sweep_figure import band, draw

TINY = {"games": 16, "rollout": 8, "width": 8, "move_width": 8}
HOW = {"steps": 512, "settings": TINY, "games": 40, "workers": 1, "progress": False}
SMALL = {"ranks": 5, "hand_size": 2}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    vary = {"opponent": ["random", "ismcts:simulations=2,version=1"], "one-per-suit": [True]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RunFolder, "draw_curve", lambda *_: None)
        out = tmp_path_factory.mktemp("sweep")
        return sweep("survive", seeds=[3, 5], vary=vary, out=out, **HOW, **SMALL)


def test_all_runs_are_scored_on_the_same_deals_against_one_opponent(swept):
    assert swept.table["against"].tolist() == ["expert"] * 2
    for (opponent, _), run in swept.runs.iterrows():
        alone = evaluate(
            "survive", run["agent"], "expert", games=40, seed=3, one_per_suit=True, **SMALL
        )
        assert alone.score == pytest.approx(run["score"])
        with open(run["agent"].replace("agent.safetensors", "settings.json")) as file:  # noqa: PTH123
            saved = json.load(file)
        assert (saved["opponent"], saved["seed"]) == (opponent, run["seed"])
        assert saved["rules"]["one_per_suit"]
    by_arm = swept.runs.groupby("opponent", sort=False)["score"]
    assert swept.table["score"].tolist() == pytest.approx(by_arm.mean().tolist())
    assert swept.table["sd"].tolist() == pytest.approx(by_arm.std().tolist())
    by_arm = swept.runs.groupby("opponent", sort=False)["mean_return"]
    assert swept.table["mean_return_sd"].tolist() == pytest.approx(by_arm.std().tolist())


def test_the_files_agree(swept, capsys):
    table = pd.read_csv(swept.out / "sweep.csv", index_col=[0, 1])
    pd.testing.assert_frame_equal(table, swept.table)
    assert json.loads((swept.out / "sweep.json").read_text()) == swept.to_json()
    for name in ("sweep.md", "sweep.tex"):
        text = (swept.out / name).read_text()
        assert all(f"{row.low:.3f} to {row.high:.3f}" in text for row in table.itertuples())
    show(Console(), swept.report())
    assert "score against expert" in capsys.readouterr().out
    assert (swept.out / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert (swept.out / "sweep.pdf").read_bytes().startswith(b"%PDF")


def test_the_title_has_the_rules_that_do_not_vary(swept):
    first, second = swept.arms
    other = replace(second.evaluation, rules=Table("survive", ranks=5).rules)
    assert title_of(swept.arms) == str(first.evaluation.rules)
    assert title_of([first, replace(second, evaluation=other)]) == "Survive! (ranks=5)"


def test_a_band_is_students_interval_over_the_seeds(swept):
    steps, mean, low, high = band(swept.arms[0])
    last = swept.curves.query(f"opponent == 'random' and steps == {steps[-1]}")["score"]
    expected = stats.t.interval(0.95, 1, last.mean(), last.sem())
    assert (mean[-1], low[-1], high[-1]) == pytest.approx((last.mean(), *np.clip(expected, 0, 1)))


def test_a_pattern_stands_for_seeds_in_every_function_and_command(swept, cli):
    seeds, rules = swept.out / "opponent-random_*", {"one_per_suit": True, **SMALL}
    found = evaluate("survive", seeds, "expert", games=40, seed=3, **rules)
    assert (found.low, found.high) == tuple(swept.table.iloc[0][["low", "high"]])
    assert len(compare("survive", seeds, "first", against="last", games=2, **rules).first) == 2
    assert len(report_card("survive", seeds, games=2, **rules).agent["members"]) == 2
    field = {"all": swept.out / "*", "first": "first"}  # which also matches the sweep's files
    assert len(tournament("survive", field, games=2, **rules).agents["all"]) == 4
    flags = [f"--rule={name}={value}" for name, value in rules.items()]
    assert "training seed" in cli("eval", "survive", seeds, "first", "--games", 2, *flags).out
    assert "is a pattern" in cli("record", "survive", seeds, "--out", swept.out / "none").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"vary": {"entrpy": [1]}}, "did you mean 'entropy'"),
        ({"vary": {"entropy": 0.1}}, "list of values"),
        ({"vary": {"opponent": "greedy"}}, "list of values"),
        ({"vary": {"opponent": ["greedy", "gredy"]}}, "did you mean 'greedy'"),
        ({"vary": {"entropy": [0.1, "0.10"]}}, "must all differ"),
        ({"vary": {"rule.players": [2, 3]}}, "multiple of 3"),
        ({"vary": {"preset": ["none", "nine"]}}, "preset 'nine'"),
        ({"seeds": [1, 1]}, "must all differ"),
        ({"seeds": 2, "against": "nobody"}, "agent 'nobody'"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_training(arguments, cause, tmp_path):
    with pytest.raises(CardEnvsError, match=cause):
        sweep("survive", out=tmp_path / "out", **HOW, **arguments)
    assert not list(tmp_path.iterdir())


def test_an_agents_own_commas_stay_in_it():
    varied = _read_vary(["opponent=self, ismcts:simulations=9,version=1,runs/a b"])
    assert varied == {"opponent": ["self", "ismcts:simulations=9,version=1", "runs/a b"]}


def test_users_text_stays_text_in_every_table():
    table = TextTable(["a_b", "gain"], [["[x]|<i>&_50%", "-0.5"]], "$5")
    assert r"| \[x\]\|\<i\>\&\_50% | -0.5 |" in markdown_table(table)
    assert r"{[}x{]}\textbar{}\textless{}i\textgreater{}\&\_50\% & $-$0.5 \\" in latex_table(table)
    assert csv_text(pd.DataFrame({"a": ["=1"], "b": [-1]}, ["@c"])) == ",a,b\n'@c,'=1,-1\n"


def test_a_wide_band_does_not_flatten_the_curves(swept):
    curves = [pd.DataFrame({"steps": [0, 9], "score": [n, n + 0.1]}) for n in (0.4, 0.5)]
    axes = draw([replace(swept.arms[0], curves=curves)]).axes[0]
    assert axes.get_ylim() == pytest.approx((0.425, 0.575))


def test_an_interval_stays_on_one_line():
    console = Console(width=48, record=True)
    headings = ["opponent", "mean return", "95% interval", "steps trained"]
    show(console, [TextTable(headings, [["random", "-1.470", "-2.168 to -0.663", "32,768"]])])
    assert "-2.168 to -0.663" in console.export_text()
