import json
from pathlib import Path

import pytest

from card_envs import CardEnvsError, Table
from card_experiments.common.replay_format import MAX_BYTES
from card_experiments.replays import Replay
from tests.scenes import VARIANTS, random_game

SAMPLE = Path(__file__).parents[2] / "samples" / "replay-v1.json"


def load_edited(tmp_path, edit):
    document = json.loads(SAMPLE.read_text())
    edit(document)
    (tmp_path / "edited.json").write_text(json.dumps(document))
    return Replay.load(tmp_path / "edited.json")


@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_a_saved_game_comes_back_position_for_position_under_any_seed(game, options, tmp_path):
    tables, moves = random_game(game, **options)
    Replay(tables[0], moves).save(tmp_path / "game.json")
    replay = Replay.load(tmp_path / "game.json")
    assert [t.position() for t in replay.tables(seed=99)] == [t.position() for t in tables]
    assert replay.table(5).position() == tables[5].position()
    assert replay.table().returns() == tables[-1].returns()
    assert replay.to_json() == (tmp_path / "game.json").read_text()


def test_the_tables_given_and_taken_are_apart_from_the_replay():
    start = Table("supply", seed=0)
    replay = Replay(start, ["PLAY 2s"], ["a", "b"])
    assert start.position()["played"] == []
    start.play("play 3S")
    replay.table().play("play 4S")
    assert (replay.moves, replay.table().position()["played"]) == (["play 2S"], ["2S"])


def test_a_file_of_version_1_still_reads():
    replay, stored = Replay.load(SAMPLE), json.loads(SAMPLE.read_text())
    assert replay.agents == ("human", "random")
    assert replay.table().returns() == stored["result"]["returns"]
    stored["start"]["rules"] = {**replay.rules, **stored["start"]["rules"]}  # with newer options
    assert json.loads(replay.to_json()) == stored


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", " \r\n").encode(),
        lambda text: text.lower().encode(),
        lambda text: text.replace('"play ', '" Play  ').replace('"moves"', '"Moves "').encode(),
    ],
)
def test_a_file_reads_the_same_however_an_editor_saved_it(resave, tmp_path):
    (tmp_path / "resaved.json").write_bytes(resave(SAMPLE.read_text()))
    assert Replay.load(tmp_path / "resaved.json").to_json() == Replay.load(SAMPLE).to_json()


def set_move(number, entry):
    return lambda document: document["moves"].__setitem__(number - 1, entry)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (set_move(2, "play KH"), "move 2: 'play KH' is not a legal move"),
        (set_move(3, 7), "move 3 must be a move's name"),
        (set_move(1, {"move": "play 2S", "shuffle": ["2S"]}), "move 1: .* shuffles nothing"),
        (set_move(5, "end"), "move 5: 'end' reshuffles, but has no 'shuffle'"),
        (lambda d: d["moves"][4]["shuffle"].pop(), "move 5: the shuffle must hold exactly"),
        (lambda d: d["moves"].append("end"), r"move \d+: .* The game is over"),
        (lambda d: d.update(moves=d["moves"][:9]), "cut short: .* after move 9"),
        (lambda d: d["result"]["returns"].reverse(), "the result is not the one"),
        (lambda d: d["result"].update(returns=["1", None]), "returns must be numbers"),
        (lambda d: d.update(version=4, news=1), "version 4, .* upgrade"),
        (lambda d: d.update(agents=["one"]), "agents must be 2 names"),
        (lambda d: d.update(start=[]), "position must be an object"),
        (lambda d: d["start"]["row"].pop(), "cards are missing"),
        (lambda d: d.pop("moves"), "lacks 'moves'"),
        (lambda d: d.pop("format"), "not a replay"),
    ],
)
def test_an_edited_file_is_refused_with_the_cause(edit, message, tmp_path):
    with pytest.raises(CardEnvsError, match=f"edited.json: .*{message}"):
        load_edited(tmp_path, edit)


def test_a_game_with_no_result_may_stop_anywhere(tmp_path):
    replay = load_edited(tmp_path, lambda d: d.update(moves=d["moves"][:9], result=None))
    assert replay.table().position() == Replay.load(SAMPLE).table(9).position()


@pytest.mark.parametrize(
    ("size", "message"), [(0, "cut short"), (900, "cut short"), (MAX_BYTES + 1, "too large")]
)
def test_a_file_of_the_wrong_length_is_refused(size, message, tmp_path):
    (tmp_path / "game.json").write_bytes(SAMPLE.read_bytes()[:size].ljust(size))
    with pytest.raises(CardEnvsError, match=message):
        Replay.load(tmp_path / "game.json")


def test_a_move_past_the_end_is_refused():
    with pytest.raises(CardEnvsError, match="from 0 to 1, not 2"):
        Replay(Table("supply"), ["play 2S"]).table(2)
