import pytest

import card_agents
from card_envs import CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_experiments.play.host import Earlier, Host
from card_experiments.play.saving import Archive
from card_experiments.replays import Replay
from tests.positions import supply_position, survive_position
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
    (_, hinted), (_, plain) = started(game), started(game)
    play_turns(hinted, 9, hinted.hint)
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
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").touch()
    _, sitting = started("survive")
    play_turns(sitting, 2)
    message = Archive().save_for_good(sitting)
    assert "cannot write" in message
    assert Replay.load(message.split()[-1]).moves == sitting.moves


def test_agents_try_an_endgame_first_so_that_no_reply_waits_for_the_compiler(monkeypatch):
    piles = []
    monkeypatch.setattr(
        "card_agents.Agent.choose", lambda _, table: piles.append(table.position()["draw_pile"])
    )
    Host(Ruleset("survive"), 0, "champion", "greedy", seed=5)
    assert [bool(pile) for pile in piles] == [True, False] * 2


def test_in_supply_another_purchase_changes_the_opponents_reshuffle_as_the_docs_say():
    def rivals_shuffle(*purchase):
        mine, theirs = (["play 2" + s, "play 3" + s, "play 4" + s] for s in "SC")
        moves = [*mine, *purchase, "end", *theirs, "end"]
        return Replay(Table("supply", seed=1), moves).table().last_shuffle()

    plain, other = rivals_shuffle(), rivals_shuffle("buy 5S")
    assert plain != other and sorted(plain) == sorted(other)


def test_after_resuming_an_undo_keeps_the_cards_to_come():
    tables, moves = random_game("supply", special_cost=4, health=200)
    shuffles = [n for n, table in enumerate(tables[:-1]) if table.last_shuffle()]
    at = next(n for n in shuffles if len(tables[n].last_shuffle()) >= 5)
    sitting = resumed(Replay(tables[0], moves[:at]), seat=tables[at - 1].to_move)
    sitting.undo()
    sitting.play(moves[at - 1])
    assert sitting.table.position() == tables[at].position()


@pytest.mark.parametrize(
    ("table", "moves", "toll"),
    [
        (
            survive_position(common=["9H"], hands=[["2S"], ["4C"]], pools=[[], ["7H", "8H"]]),
            ["common 2S over 9H"],
            "That cost you 15 points: 7♥ and 8♥.",
        ),
        (
            supply_position(barriers=[[], [["4H"]]], played=["10D"], phase="spend"),
            ["break 4H", "end"],
            "That cost you 6 health and a barrier of 4.",
        ),
    ],
)
def test_the_news_has_every_move_since_mine_and_what_they_cost_me(table, moves, toll):
    earlier = Earlier(list(Replay(table, moves).tables()), moves)
    sitting = Host(Ruleset.of(table.rules), 1, "random", "random", 0, earlier).sitting()
    assert (len(sitting.news()), sitting.toll()) == (len(moves), toll)


class Diarist(card_agents.Player):
    """Notes each game that it is shown."""

    diaries = None

    def start(self, seat, seed):
        self.diary = []
        self.diaries.append(self.diary)

    def choose(self, table):
        self.diary.append(len(table.history()))
        return table.legal_moves()[0]


def test_a_player_has_a_memory_for_each_game_and_is_shown_no_other(monkeypatch):
    monkeypatch.setattr(Diarist, "diaries", diaries := [])
    name = f"{__name__}:Diarist"
    host = Host(Ruleset("supply"), 1, name, name, seed=5)
    one, other = host.sitting(), host.sitting()
    assert diaries == []
    for sitting in (one, other, one, other, one):
        sitting.reply()
    assert diaries == [[0, 1, 2], [0, 1]]
    while one.is_opponents_turn:
        one.reply()
    assert one.hint() == "play 2C" and len(diaries) == 3
