import pytest

from card_envs import CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_experiments.play import saving
from card_experiments.play.host import Host
from card_experiments.replays import Replay
from tests.scenes import random_game


def started(game, seat=0, opponent="random", **options):
    host = Host(Ruleset(game, options), seat, opponent, "greedy", seed=5)
    return host, host.sitting()


def play_turns(sitting, my_moves, before_each=lambda: None):
    for _ in range(my_moves):
        while sitting.is_opponents_turn:
            sitting.reply()
        before_each()
        sitting.play(sitting.table.legal_moves()[-1])


def resumed(replay, at=None, seat=None, opponent=None):
    return Host.resuming(replay, at, seat, opponent, "greedy", seed=1).sitting()


def test_the_seed_gives_the_deal_of_a_table_and_later_games_differ(game):
    host, sitting = started(game)
    assert sitting.table.position() == Table(game, seed=5).position()
    assert host.sitting().table.position() != sitting.table.position()


def test_undo_takes_back_my_move_and_the_replies_and_deals_the_same_cards_again(game):
    _, sitting = started(game, seat=1)
    play_turns(sitting, 3)
    positions = []
    play_turns(sitting, 1, lambda: positions.append(sitting.table.position()))
    after, move = sitting.table.position(), sitting.moves[-1]
    while sitting.is_opponents_turn:
        sitting.reply()
    sitting.undo()
    assert [sitting.table.position()] == positions
    sitting.play(move)
    assert sitting.table.position() == after == sitting.replay().table().position()
    assert len(sitting.log) == len(sitting.moves)


def test_the_opponents_opening_cannot_be_undone(game):
    _, sitting = started(game, seat=1)
    sitting.reply()
    with pytest.raises(CardEnvsError, match="no move to undo"):
        sitting.undo()


def test_a_hint_does_not_change_the_opponents_play(game):
    (host, hinted), (_, plain) = started(game), started(game)
    play_turns(hinted, 9, lambda: hinted.hint(host.adviser))
    play_turns(plain, 9)
    assert hinted.moves == plain.moves


def test_a_resumed_game_keeps_its_seat_opponent_and_reshuffles(game):
    _, sitting = started(game, seat=1)
    play_turns(sitting, 9)
    again = resumed(sitting.replay())
    assert (again.seat, again.opponent_name, again.log) == (1, "random", sitting.log)
    assert again.replay().to_json() == sitting.replay().to_json()


def test_any_move_of_a_finished_game_can_be_taken_over():
    tables, moves = random_game("survive", players=3)
    replay = Replay(tables[0], moves, ["greedy"] * 3)
    sitting = resumed(replay, at=7)
    assert (sitting.seat, sitting.table.position()) == (tables[7].to_move, tables[7].position())
    with pytest.raises(CardEnvsError, match=r"is over .* --at"):
        resumed(replay)


@pytest.mark.parametrize("name", ["named_in_file:policy", "runs/agent", "greedy:setting=1"])
def test_a_file_cannot_have_a_module_or_path_loaded(name):
    replay = Replay(Table("survive"), [], ["human", name])
    with pytest.raises(CardEnvsError, match="--opponent AGENT"):
        resumed(replay)
    assert resumed(replay, opponent="random").opponent_name == "random"


def test_a_game_that_cannot_be_saved_where_asked_is_saved_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "file").touch()
    _, sitting = started("survive")
    play_turns(sitting, 2)
    message = saving.save_somewhere(sitting, tmp_path / "file" / "game.json")
    assert "cannot write" in message
    assert Replay.load(message.split()[-1]).moves == sitting.moves


def test_agents_try_an_endgame_first_so_that_no_reply_waits_for_the_compiler(monkeypatch):
    piles = []
    monkeypatch.setattr(
        "card_agents.Agent.choose", lambda _, table: piles.append(table.position()["draw_pile"])
    )
    Host(Ruleset("survive"), 0, "champion", "greedy", seed=5)
    assert [bool(pile) for pile in piles] == [True, False] * 2
