import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from card_envs import CardEnvsError
from card_envs.ruleset import Ruleset
from card_experiments.arena import journal
from card_experiments.arena.match import Match
from card_experiments.arena.match_totals import Tally
from card_experiments.arena.results import Results
from card_experiments.evaluation.tournaments import tournament
from card_experiments.evaluation.tournaments.round_robin import AgentFailedWarning
from tests.card_experiments import policies

COUNTING = f"{policies.MODULE}:counting"


@pytest.fixture(autouse=True)
def no_heat_map(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)


def decisions_in(play):
    before = policies.decisions
    return play(), policies.decisions - before


def test_a_killed_tournament_goes_on_from_its_finished_chunks(cli, tmp_path):
    arguments = ["tournament", "survive", COUNTING, "greedy", "random", "--games", "400", "--json"]
    expected, decisions = decisions_in(lambda: cli(*arguments).json())
    killed = subprocess.run(
        [sys.executable, "-m", "card_experiments", *arguments, "--out", tmp_path],
        env={**os.environ, "KILL_AFTER": str(0.9 * decisions)},
        cwd=Path(__file__).parents[4],
    )
    assert killed.returncode == -signal.SIGKILL
    resumed, the_rest = decisions_in(lambda: cli(*arguments, "--out", tmp_path, "--resume").json())
    assert resumed == expected == json.loads((tmp_path / "tournament.json").read_text())
    assert 0.1 * decisions <= the_rest < 0.3 * decisions


def test_a_tally_fills_its_gaps_in_order():
    tally = Tally(Match(Ruleset("survive"), 0, 9, ()), [range(4), range(6, 9)])
    tally.add(Results.blank(range(4), 2, 2, logged=False), {"wins": 1})
    tally.add(Results.blank(range(6, 8), 2, 2, logged=False), {"wins": 2})
    assert (tally.missing, tally.counts) == ([range(8, 9)], {"wins": 3})


def test_a_new_entry_plays_only_its_own_games(tmp_path):
    tournament("survive", [COUNTING, "greedy"], games=20, out=tmp_path)
    _, alone = decisions_in(lambda: tournament("survive", [COUNTING, "random"], games=20))
    field = [COUNTING, "greedy", "random"]
    result, joined = decisions_in(
        lambda: tournament("survive", field, games=20, out=tmp_path, resume=True)
    )
    assert joined == alone
    assert result.to_json() == tournament("survive", field, games=20).to_json()


def test_another_agent_under_the_same_name_starts_afresh(tmp_path):
    tournament("survive", {"mine": "last", "greedy": "greedy"}, games=20, out=tmp_path)
    field = {"mine": "greedy", "greedy": "greedy"}
    result = tournament("survive", field, games=20, out=tmp_path, resume=True)
    assert result.cross_table.loc["mine", "greedy"] == 0.5


def test_a_repaired_agent_keeps_none_of_its_earlier_games(tmp_path):
    def broken(observations, masks):
        assert len(masks) <= 32  # which holds for the first few chunks
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)

    def play(policy, **settings):
        policy.__name__ = "mine"
        return tournament("survive", [policy, "first", "random"], games=400, **settings)

    with pytest.warns(AgentFailedWarning):
        play(broken, out=tmp_path)
    repaired = play(lambda observations, masks: masks.argmax(axis=1), out=tmp_path, resume=True)
    assert repaired.cross_table.loc["mine", "first"] == 0.5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"resume": False}, "already holds a tournament"),
        ({"seed": 1}, "begun with seed 0, not 1"),
        ({"games": 4}, "begun with games 2, not 4"),
        ({"ranks": 12}, "begun with rules"),
    ],
)
def test_an_earlier_tournament_is_never_overwritten_by_another(tmp_path, change, cause):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*.*")}

    settings = {"games": 2, "out": tmp_path, "resume": True}
    tournament("survive", ["first", "last"], **settings)
    before = contents()
    with pytest.raises(CardEnvsError, match=cause):
        tournament("survive", ["first", "last"], **settings | change)
    assert contents() == before


def test_another_version_refuses_to_resume(tmp_path, monkeypatch):
    tournament("survive", ["first", "last"], games=2, out=tmp_path)
    origin = journal.provenance
    monkeypatch.setattr(journal, "provenance", lambda *given: origin(*given) | {"version": "99"})
    with pytest.raises(CardEnvsError, match="begun with version"):
        tournament("survive", ["first", "last"], games=2, out=tmp_path, resume=True)


def test_a_file_of_the_users_is_not_overwritten(tmp_path):
    (tmp_path / "ratings.csv").write_text("mine")
    with pytest.raises(CardEnvsError, match=r"already holds a tournament \(ratings\.csv"):
        tournament("survive", ["first", "last"], games=2, out=tmp_path, resume=True)


def test_overwriting_replaces_a_tournament_and_nothing_else(tmp_path):
    tournament("survive", ["first", "last", "random"], games=2, out=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    result = tournament("survive", ["first", "last"], games=4, out=tmp_path, overwrite=True)
    assert json.loads((tmp_path / "tournament.json").read_text()) == result.to_json()
    assert len(list((tmp_path / "progress").iterdir())) == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "damage", [lambda text: text[:50], lambda text: text.replace("0, 0", "0, 9")]
)
def test_damaged_progress_is_named(tmp_path, damage):
    tournament("survive", ["first", "last"], games=2, out=tmp_path)
    [path] = [path for path in (tmp_path / "progress").iterdir() if path.stem != "settings"]
    path.write_text(damage(path.read_text()))
    with pytest.raises(CardEnvsError, match=f"{path.name} is damaged"):
        tournament("survive", ["first", "last"], games=2, out=tmp_path, resume=True)
