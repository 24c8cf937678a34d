import csv
import io
import json
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from rich.console import Console

from card_envs import CardEnvsError
from card_experiments.cli.tournament import read_entries
from card_experiments.evaluation.tournaments import tournament
from card_experiments.replays import Replay
from card_experiments.reporting import show
from tests.card_experiments import policies

AWKWARD = {"=1+1": "greedy", "$x^$ [red]": "rush", 'a,"b"\n\x1b[2J': "random", "猫": "first"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture(scope="module")
def result(folder):
    return tournament("supply", AWKWARD, games=40, seed=7, health=20, out=folder)


def test_the_files_hold_the_tables_and_how_to_repeat_them(result, folder):
    saved = json.loads((folder / "tournament.json").read_text())
    assert saved == result.to_json()
    assert (saved["seed"], saved["rules"]["health"], saved["games"]) == (7, 20, 40)
    assert saved["agents"]["=1+1"][0]["name"] == "greedy"
    ratings = pd.read_csv(folder / "ratings.csv")
    assert ratings["rating"].tolist() == pytest.approx(result.ratings["rating"].tolist())
    assert json.loads(ratings["rules"][0]) == saved["rules"]
    assert set(pd.read_csv(folder / "pairs.csv")["version"]) == {saved["version"]}
    cross_table = pd.read_csv(folder / "cross_table.csv", index_col=0)
    assert cross_table.to_numpy() == pytest.approx(result.cross_table.to_numpy())


@pytest.mark.parametrize("name", ["ratings.csv", "pairs.csv", "cross_table.csv"])
def test_no_name_is_a_formula_in_a_spreadsheet(result, folder, name):
    with (folder / name).open(encoding="utf-8", newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", "猫", 'a,"b"\\n\\x1b[2J'} < cells
    assert not any(cell.startswith("=") for cell in cells)


def test_the_heat_map_shows_the_scores_and_the_names_as_text(result, folder):
    axes = result.heat_map().axes[0]
    assert "$x^$ [red]" in [label.get_text() for label in axes.get_xticklabels()]
    assert axes.texts[0].get_text() == f"{result.cross_table.iloc[0, 1]:.2f}"
    with Image.open(folder / "heat_map.png") as picture:
        assert len(picture.getcolors(10**6)) > 100


def test_without_matplotlib_the_heat_map_says_what_to_install(result, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    monkeypatch.delitem(sys.modules, "card_experiments.reporting.figures", raising=False)
    with pytest.raises(CardEnvsError, match=r"\[analysis\]"):
        result.heat_map()


@pytest.mark.parametrize("width", [48, 120])
def test_the_terminal_shows_every_score_whole_and_obeys_no_name(result, width):
    console = Console(file=io.StringIO(), width=width)
    show(console, result.report())
    shown = console.file.getvalue()
    assert "[red]" in shown
    assert "\x1b" not in shown
    assert all(f"{score:.3f}" in shown for score in result.pairs["score"])


def test_a_notebook_shows_the_scores_and_the_names_as_text(result):
    page = ElementTree.fromstring(result._repr_html_())
    assert all(f"{score:.3f}" in page.itertext() for score in result.pairs["score"])
    assert any(text.endswith("$x^$ [red]") for text in page.itertext())


def test_the_command_names_a_failing_agent_and_still_prints_the_rest(cli):
    agents = "greedy", f"mine={policies.MODULE}:raising", f"{policies.MODULE}:chatty"
    finished = cli("tournament", "survive", *agents, "--games", 4, "--json")
    assert finished.code == 1
    assert "mine is left out" in finished.err
    printed = json.loads(finished.out)
    assert len(printed["ratings"]) == 2
    assert "out of ideas" in printed["failures"]["mine"]


def test_the_command_saves_replays_of_every_pair(cli, tmp_path):
    cli("tournament", "survive", "greedy", "first", "last", "--games", 2, "--replays", tmp_path)
    assert len({Replay.load(path).agents for path in tmp_path.iterdir()}) == 6


@pytest.mark.parametrize("command", ["eval", "tournament"])
def test_replays_are_named_by_their_results_and_the_command_says_where(cli, tmp_path, command):
    finished = cli(command, "survive", "greedy", "first", "--games", 8, "--replays", tmp_path)
    assert f"Replays are in {tmp_path}" in finished.err
    for path in tmp_path.iterdir():
        replay = Replay.load(path)
        words = [{1: "won", 0: "drew", -1: "lost"}[r] for r in replay.table().returns()]
        assert f"{replay.agents[0]}_{words[0]}-{replay.agents[1]}_{words[1]}" in path.name
    assert any(tmp_path.glob("*greedy_won*"))


def test_entries_are_named_repeated_or_matched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("run-2", "run-1", "lr=0.1"):
        (tmp_path / name).touch()
    arguments = ["a=rush", "rush", "rush", "a=last", "b=run-*", "lr=0.1", "ismcts:simulations=9"]
    assert read_entries(arguments) == {
        "a": ["rush", "last"],
        "rush": ["rush"],
        "rush #2": ["rush"],
        "b": ["run-1", "run-2"],
        "lr=0.1": ["lr=0.1"],
        "ismcts:simulations=9": ["ismcts:simulations=9"],
    }
