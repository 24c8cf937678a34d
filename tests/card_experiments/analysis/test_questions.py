"""Questions to a recording, each in one line of pandas."""

import pickle
from pathlib import Path

import pandas as pd
import pytest

from card_envs import CardEnvsError
from card_experiments import evaluate
from card_experiments.analysis import Recording, record
from card_experiments.replays import Replay

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.mark.parametrize(
    "game",
    [
        "survive",
        "supply",
        "leduc",
        *(pytest.param(g, marks=pytest.mark.slow) for g in ("spades", "hanabi")),
    ],
)
def test_the_hand_and_the_open_cards_are_those_of_the_table(game):
    recording = record(game, "random", games=2)
    for row in recording.moves.iloc[:40:3].to_dict("records"):
        position = recording.table(row["game"], row["step"]).position()
        own = position["hands" if game == "survive" else "players"][row["seat"]]
        hand = own if game == "survive" else own["hand"]
        hand = hand.split() if isinstance(hand, str) else filter(None, hand)
        assert sorted(row["hand"].split()) == sorted(hand)
        for name in {"survive": ["common"], "supply": ["row"]}.get(game, ()):
            assert set(row[f"{name}_cards"].split()) == set(filter(None, position[name]))


@pytest.mark.parametrize("source", ["fresh", "supply-recording-v1"])
def test_ranks_compare_as_numbers_and_as_names(source, tmp_path):
    is_fresh = source == "fresh"
    recording = (
        record("supply", "greedy", games=4) if is_fresh else Recording.load(SAMPLES / source)
    )
    moves, high = recording.moves, ["9", "10", "J", "Q", "K"]
    joined = pd.concat([moves[:9], moves[9:]])
    for rows in (moves, joined, pickle.loads(pickle.dumps(moves)), recording.offers()):
        names = rows["card"].astype(object).str[:-1]
        for question, ranks in {
            "rank == 10": ["10"],
            "rank == '10'": ["10"],
            "rank >= 9": high,
            "rank >= '9'": high,
            "8 < rank <= 13": high,
            "rank in [2, 'K']": ["2", "K"],
            "rank_number == 2": ["2"],
        }.items():
            assert rows.query(question).index.equals(rows.index[names.isin(ranks)]), question
        assert len(rows.query("rank >= 9"))
    assert moves.groupby("rank").size().sum() == moves["rank"].count()
    middling = moves.query("2 < rank <= 10")
    extremes = [f"{middling['rank_number'].agg(end):.0f}" for end in ("min", "max")]
    assert [middling["rank"].min(), middling["rank"].max()] == extremes
    moves.to_parquet(tmp_path / "moves.parquet")
    counts = moves.groupby("rank_number").size().reset_index(name="n")
    stored = pd.read_parquet(tmp_path / "moves.parquet")
    assert counts.query("rank_number == 2")["n"].item() == len(stored.query("rank_number == 2"))


def test_rotated_seats_play_the_games_of_a_match(tmp_path):
    agents = ["greedy", "random", "random"]
    recording = record("survive", agents, games=30, players=3, rotate_seats=True, out=tmp_path)
    games, moves = recording.games, recording.moves
    assert games.groupby("seed").size().eq(3).all()
    for seat in range(3):
        assert games[f"agent_{seat}"].value_counts()["greedy"] == 10
        own = moves.query("seat == @seat")
        assert own["agent"].tolist() == games[f"agent_{seat}"][own["game"]].tolist()
    paid = moves.query("agent == 'greedy'").groupby("game")["reward"].first().mean()
    assert paid == pytest.approx(evaluate("survive", *agents[:2], games=30, players=3).mean_return)
    with pytest.raises(CardEnvsError, match="multiple of 2"):
        record("survive", agents[:2], games=3, rotate_seats=True)


def test_stored_games_with_faults_still_open():
    recording = Recording.load(SAMPLES / "survive-recording-with-faults")
    lost = recording.games.query("forfeited_by >= 0")
    assert len(lost) == recording.games[["illegal_moves", "exceptions"]].sum(axis=None) > 0
    assert (recording.arrays().reward == recording.moves["reward"]).all()
    assert set(recording.games["agent_0"]) == {"clumsy", "greedy"}

    patched, forfeited = (
        Replay.load(SAMPLES / f"replay-v3-{n}.json") for n in ("random", "forfeit")
    )
    assert [fault.ruling for fault in forfeited.faults] == ["forfeit"]
    assert {fault.ruling for fault in patched.faults} == {"random"}
    assert patched.to_json() == (SAMPLES / "replay-v3-random.json").read_text()
