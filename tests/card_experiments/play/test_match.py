import pytest

from card_envs import CardEnvsError, Table
from card_envs.rules import Rules
from card_experiments.play import saving
from card_experiments.play.host import Host
from card_experiments.replays import Replay
from tests.scenes import random_game


def started(game, seat=0, opponent="random", **options):
    host = Host(Rules(game, options), seat, opponent, "greedy", seed=5)
    return host, host.match()


def play_turns(match, my_moves, before_each=lambda: None):
    for _ in range(my_moves):
        while match.is_opponents_turn:
            match.reply()
        before_each()
        match.play(match.table.legal_moves()[-1])


def resumed(replay, at=None, seat=None, opponent=None):
    return Host.resuming(replay, at, seat, opponent, "greedy", seed=1).match()


def test_the_seed_gives_the_deal_of_a_table_and_later_games_differ(game):
    host, match = started(game)
    assert match.table.position() == Table(game, seed=5).position()
    assert host.match().table.position() != match.table.position()


def test_undo_takes_back_my_move_and_the_replies_and_deals_the_same_cards_again(game):
    _, match = started(game, seat=1)
    play_turns(match, 3)
    positions = []
    play_turns(match, 1, lambda: positions.append(match.table.position()))
    after, move = match.table.position(), match.moves[-1]
    while match.is_opponents_turn:
        match.reply()
    match.undo()
    assert [match.table.position()] == positions
    match.play(move)
    assert match.table.position() == after == match.replay().table().position()
    assert len(match.log) == len(match.moves)


def test_the_opponents_opening_cannot_be_undone(game):
    _, match = started(game, seat=1)
    match.reply()
    with pytest.raises(CardEnvsError, match="no move to undo"):
        match.undo()


def test_a_hint_does_not_change_the_opponents_play(game):
    (host, hinted), (_, plain) = started(game), started(game)
    play_turns(hinted, 9, lambda: hinted.hint(host.adviser))
    play_turns(plain, 9)
    assert hinted.moves == plain.moves


def test_a_resumed_game_keeps_its_seat_opponent_and_reshuffles(game):
    _, match = started(game, seat=1)
    play_turns(match, 9)
    again = resumed(match.replay())
    assert (again.seat, again.opponent_name, again.log) == (1, "random", match.log)
    assert again.replay().to_json() == match.replay().to_json()


def test_any_move_of_a_finished_game_can_be_taken_over():
    tables, moves = random_game("survive", players=3)
    replay = Replay(tables[0], moves, ["greedy"] * 3)
    match = resumed(replay, at=7)
    assert (match.seat, match.table.position()) == (tables[7].to_move, tables[7].position())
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
    _, match = started("survive")
    play_turns(match, 2)
    message = saving.save_somewhere(match, tmp_path / "file" / "game.json")
    assert "cannot write" in message
    assert Replay.load(message.split()[-1]).moves == match.moves


def test_agents_try_an_endgame_first_so_that_no_reply_waits_for_the_compiler(monkeypatch):
    piles = []
    monkeypatch.setattr(
        "card_agents.Agent.choose", lambda _, table: piles.append(table.position()["draw_pile"])
    )
    Host(Rules("survive"), 0, "champion", "greedy", seed=5)
    assert [bool(pile) for pile in piles] == [True, False] * 2
