import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from card_envs import CardEnvsError, Table
from card_experiments.analysis import Recording, record
from card_experiments.arena import schedule, transcripts
from tests.reference import supply as supply_rules
from tests.reference.cards import rank, suit

SAMPLES = Path(__file__).parents[2] / "samples"
VARIANTS = [
    ("survive", {}),
    ("survive", {"players": 4, "pair_to_change": True}),
    ("supply", {"max_turns": 40}),
    ("supply", {"preset": "tweaks", "jokers": True, "special_cost": 4, "max_turns": 40}),
]


def replayed(recording, game):
    """Each row of a game, with the table that it was made at."""
    table = recording.table(game, 0)
    for row in recording.moves[recording.moves["game"] == game].to_dict("records"):
        yield row, table
        table.play(row["move"])


def survive_counters(position, seat):
    pool = position["pools"][seat]
    return {
        "points": sum(map(rank, pool)),
        "pool_size": len(pool),
        "hand_size": len(position["hands"][seat]),
    }


def supply_counters(position, seat):
    player, rules = position["players"][seat], position["rules"]
    wall = [card for barrier in player["barriers"] for card in barrier]
    owned = player["hand"] + player["deck"] + player["discard"] + wall
    owned += position["played"] if position["turn"] % 2 == seat else []
    return {
        "health": player["health"],
        "hand_size": len(player["hand"]),
        "cards_owned": len(owned),
        "money_owned": supply_rules.strength(filter(supply_rules.is_money, owned), rules),
        "attack_owned": supply_rules.strength([c for c in owned if suit(c) == "D"], rules),
        "defence_owned": supply_rules.strength([c for c in owned if suit(c) == "H"], rules),
        "barriers": len(player["barriers"]),
        "barrier_strength": supply_rules.strength(wall, rules),
    }


COUNTERS = {"survive": survive_counters, "supply": supply_counters}


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_every_row_agrees_with_its_table(name, options):
    recording = record(name, "random", games=3, **options)
    offers = recording.offers().groupby(["game", "step"])["move"].agg(tuple).to_dict()
    for result in recording.games.to_dict("records"):
        end = recording.table(result["game"])
        for row, table in replayed(recording, result["game"]):
            position, seat = table.position(), table.to_move
            assert (row["seat"], row["reward"]) == (seat, end.returns()[seat])
            assert row["action"] == table.action_id(row["move"])
            assert list(offers[row["game"], row["step"]]) == table.legal_moves()
            assert row["choices"] == len(table.legal_moves())
            parts = [row["verb"], row["card"], row.get("covered")]
            assert [p for p in parts if pd.notna(p)] in (
                [row["move"]],
                row["move"].replace("over", "").split(),
            )
            assert COUNTERS[name](position, seat).items() <= row.items()
            assert row["turn"] == position.get("turn", row["turn"])
            assert row["phase"] == position.get("phase", row["phase"])
        assert end.to_move is None and result["truncated"] == end.truncated
        assert result["moves"] == row["step"] + 1 and result["turns"] == row["turn"] + 1
        for seat in range(end.players):
            own = COUNTERS[name](end.position(), seat) | {"reward": end.returns()[seat]}
            assert {f"{key}_{seat}": value for key, value in own.items()}.items() <= result.items()
            assert (result["winner"] == seat) == (end.returns()[seat] == 1)


def test_the_rival_is_the_best_placed_other_seat():
    recording = record("survive", "builder", games=1, players=4, preset="same_suit")
    for row, table in replayed(recording, 0):
        points = [survive_counters(table.position(), seat)["points"] for seat in range(4)]
        assert row["rival_points"] == max(points[: row["seat"]] + points[row["seat"] + 1 :])


def test_a_survive_turn_may_have_several_moves():
    games = record("survive", "greedy", games=5, one_card_per_turn=True).games
    assert (games["turns"] == 52).all()
    games = record("survive", "dumper", games=5).games
    assert (games["turns"] == 42).all() and (games["moves"] == 52).all()


def test_exactly_one_offer_of_each_move_was_chosen(game):
    recording = record(game, "greedy", games=2)
    some = recording.moves.iloc[5:40]
    offers = recording.offers(some)
    assert list(offers[offers["chosen"]]["move"]) == list(some["move"])
    assert recording.offers(some.iloc[:0]).empty


def test_games_do_not_depend_on_batches_and_survive_the_disk(game, tmp_path, monkeypatch):
    whole = record(game, ["greedy", "random"], games=12, seed=4)
    monkeypatch.setattr(schedule, "LARGEST_CHUNK", 3)
    monkeypatch.setattr(transcripts, "MOVES_AT_ONCE", 100)
    record(game, ["greedy", "random"], games=12, seed=4, out=tmp_path)
    stored = Recording.load(tmp_path)
    assert pq.read_metadata(tmp_path / "moves.parquet").num_row_groups > 2
    assert (stored.rules, stored.agents) == (whole.rules, ("greedy", "random"))
    pd.testing.assert_frame_equal(stored.games, whole.games)
    pd.testing.assert_frame_equal(stored.moves, whole.moves)
    assert stored.table(11, 7).position() == whole.table(11, 7).position()


def test_editing_a_table_in_place_does_not_lose_the_games():
    recording = record("survive", "random", games=2)
    before = recording.table(1).position()
    recording.moves["move"] = "end"
    assert recording.table(1).position() == before


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_recording_still_reads_and_keeps_its_columns(game, version):
    old = Recording.load(SAMPLES / f"{game}-recording-v{version}")
    new = record(game, old.agents, games=len(old.games), **old.rules)
    for name in ("games", "moves"):
        stored = getattr(old, name)
        pd.testing.assert_frame_equal(getattr(new, name)[stored.columns], stored)
    assert old.table(1).returns()[0] == old.games["reward_0"][1]


def test_the_command_records_and_says_how_much(cli, tmp_path):
    result = cli(
        "record", "supply", "greedy", "rush", "--games", 5, "--rule", "health=9",
        "--out", tmp_path / "new", "--json",
    ).json()  # fmt: skip
    recording = Recording.load(result["out"])
    assert (result["games"], result["moves"]) == (5, len(recording.moves))
    assert recording.rules["health"] == 9 and result["agents"] == ["greedy", "rush"]


def test_a_recording_is_replaced_only_on_request(cli, tmp_path):
    command = "record", "survive", "random", "--out", tmp_path, "--games"
    assert "Recorded 2 games" in cli(*command, 2).out
    assert "already holds a recording" in cli(*command, 3).err
    assert len(Recording.load(tmp_path).games) == 2
    assert cli(*command, 3, "--overwrite").code == 0
    assert len(Recording.load(tmp_path).games) == 3


def test_a_failure_leaves_the_old_recording_whole(tmp_path):
    record("survive", "random", games=2, out=tmp_path)
    with pytest.raises(CardEnvsError, match="ZeroDivisionError"):
        record("survive", lambda observations, masks: 1 / 0, out=tmp_path, overwrite=True)
    assert len(list(tmp_path.iterdir())) == len(Recording.load(tmp_path).games) == 2


def test_an_unwritable_folder_fails_before_any_game(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CardEnvsError, match="cannot write"):
        record("survive", lambda observations, masks: 1 / 0, out=tmp_path / "file" / "below")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games must be"),
        ({"games": 10**8}, "give out="),
        ({"agents": ["random"] * 3}, "2 seats"),
        ({"helth": 3}, "did you mean 'health'"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(CardEnvsError, match=message):
        record("supply", **arguments)


def test_bad_rows_are_refused():
    recording = record("survive", "random", games=2)
    for call in (
        lambda: recording.table(2),
        lambda: recording.table(0, 999),
        lambda: recording.offers(recording.games),
    ):
        with pytest.raises(CardEnvsError, match=r"must be|rows of the moves table"):
            call()


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-20])


def without_a_column(path):
    pq.write_table(pq.read_table(path).drop_columns("points"), path)


def from_the_future(path):
    table = pq.read_table(path)
    pq.write_table(table.replace_schema_metadata({"card_envs": '{"version": 4}'}), path)


def from_another_recording(path):
    record("survive", "random", games=2, seed=1, out=path.parent / "other")
    (path.parent / "other" / path.name).replace(path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (Path.unlink, "lacks moves.parquet"),
        (cut_short, "cut short"),
        (without_a_column, "moves.parquet: it lacks the column 'points'"),
        (from_the_future, "has version 4"),
        (from_another_recording, "different recordings"),
        (pd.DataFrame({"game": [0]}).to_parquet, "not written by card-envs"),
    ],
)
def test_damaged_files_are_named(tmp_path, damage, message):
    record("survive", "random", games=2, out=tmp_path)
    damage(tmp_path / "moves.parquet")
    with pytest.raises(CardEnvsError, match=message):
        Recording.load(tmp_path)


def test_a_missing_column_is_named_in_a_recording_of_version_1(tmp_path):
    path = shutil.copytree(SAMPLES / "survive-recording-v1", tmp_path / "old") / "games.parquet"
    pq.write_table(pq.read_table(path).drop_columns("seed"), path)
    with pytest.raises(CardEnvsError, match=r"games\.parquet: it lacks the column 'seed'"):
        Recording.load(path.parent)


def test_a_table_that_pyarrow_has_saved_again_still_opens(tmp_path):
    moves = record("survive", "random", games=2, out=tmp_path).moves
    pq.write_table(pq.read_table(tmp_path / "moves.parquet"), tmp_path / "moves.parquet")
    pd.testing.assert_frame_equal(Recording.load(tmp_path).moves, moves)


def test_a_second_recording_into_a_folder_is_refused_while_the_first_runs(tmp_path):
    def policy(observations, masks):
        with pytest.raises(CardEnvsError, match="in use by another command"):
            record("survive", "random", games=1, out=tmp_path, overwrite=True)
        return masks.argmax(axis=1)

    assert record("survive", [policy, "random"], games=1, out=tmp_path).agents[0] == "policy"


def test_a_stored_recording_from_positions_still_replays():
    old = Recording.load(SAMPLES / "positions-recording-v2")
    assert old.table(1, 0).position() != Table("survive", seed=int(old.games["seed"][1])).position()
    assert old.table(1).returns()[0] == old.games["reward_0"][1]
