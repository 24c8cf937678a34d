"""No mistake in a user's function writes outside its array, and what is reasonable compiles."""

import contextlib
import random

import numpy as np
import pytest

from card_envs import Batch, CardEnvsError, Table, check_game, load_game
from card_envs.declaring import check
from card_envs.engine import features
from card_envs.engine.plain import in_python
from card_envs.registry import find_game
from card_envs.seam import ONLY_ROW, games_of
from card_envs.toolkit import cards_named
from card_experiments.analysis import record
from card_experiments.common import progress
from tests.card_envs import planted
from tests.small_games import run_python, total_of, write_game

MISTAKES = {
    "put past its field": "put(row, PAIR, 1, 2)",
    "put past the row": "put(row, PAIR, 1, 4)",
    "put before the row": "put(row, PAIR, 1, -1)",
    "put with another layout's slot": "put(row, FOREIGN, 1)",
    "put_one past its field": "put_one(row, PAIR, 2)",
    "put_cards past its field": "put_cards(row, PAIR, only(2))",
    "a flat index": "row.flat[4] = 1",
    "a pile of a wrong size": "game.stock[0] = 55; draw(game.stock)",
    "what is no pile": "game.counts[0] = 3; draw(game.counts)",
    "more players": "game.players = 9",
    "another mover": "game.to_move = 9",
    "more legal moves": "game.legal[0] = -1",
}
OBSERVE = """
SEEN, OTHER = Layout(), Layout()
PAIR, NEXT = SEEN.number("pair", "", size=2), SEEN.number("next", "")
_, FOREIGN = OTHER.number("first", "", size=4), OTHER.number("foreign", "")

def observe(game, seat, row):
    put(row, PAIR, 1, 1)
""" + "".join(
    f"    if game.mistake == {n}: {line}\n" for n, line in enumerate(MISTAKES.values(), 1)
)


@pytest.fixture
def mistaken(tmp_path):
    """An option picks the mistake, so that all of them compile once."""
    fields = "stock = pile(); counts = number(0, 9, size=2); after = number(0, 9, size=9)"
    more = "observation=(SEEN, observe), options=[Option('mistake', 0, '', 0, 99)]"
    return load_game(write_game(tmp_path, top=OBSERVE, fields=fields, more=more))


def test_without_a_mistake_the_observation_is_written(mistaken):
    assert Table(mistaken).observe(0).tolist() == [0, 1, 0]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_stopped_before_it_writes(mistaken, mistake):
    table = Table(mistaken, mistake=1 + list(MISTAKES).index(mistake))
    with pytest.raises(CardEnvsError, match=r"small.py, line \d+: observe failed"):
        table.observe(0)
    assert table.players == 2 and table.to_move in (0, None)


@pytest.mark.parametrize("fault", ["bad seat", "index"])
def test_a_move_that_fails_leaves_a_table_as_it_was_and_ends_a_batchs_game(fault):
    table, batch = Table(planted.register(fault), seed=0), Batch("planted", 1, seed=0)
    table.play("left")
    batch.step([0])
    before = table.position()
    for failing in (lambda: table.play("left"), lambda: batch.step([0])):
        with pytest.raises(CardEnvsError):
            failing()
    assert table.position() == before and table.history() == [(0, "left")]
    assert batch.table(0).to_move is None


@pytest.mark.parametrize("encoding", ["cards", "moves"])
def test_a_game_without_a_mover_is_not_observed_from_seat_minus_one(encoding):
    """The derived observation would read that seat's fields from before the record."""
    name = planted.register("no first move")
    seen = Batch(name, 1, seed=0, encoding=encoding).reset().observation[0]
    assert seen.tolist() == Table(name, seed=0).observe(0, encoding).tolist()


def test_no_position_that_is_accepted_leads_past_the_bounds(game):
    """Cards are moved at random for as long as the result is accepted, and then it is played."""
    accepted = 0
    for seed in range(20):
        rng = random.Random(seed)
        rules = check._random_rules(find_game(game), rng)
        table = Table(game, seed=seed, **rules)
        for _ in range(30):
            position = table.position()
            source, target = rng.sample(list(places_in(position)), 2)
            for _ in range(min(len(source), rng.choice([1, 2, 54]))):
                target.append(source.pop())
            with contextlib.suppress(CardEnvsError):
                table, accepted = Table.from_position(position), accepted + 1
        for step in range(20):
            if table.to_move is not None:
                if step < 2:
                    observe_in_python(table)
                legal = table.action_mask(table.to_move).sum()
                assert 0 < legal <= rules.encoding("moves").actions
                table.play(rng.choice(table.legal_moves()))
    assert accepted > 100


def observe_in_python(table):
    """numpy checks every index, where compiled code checks none."""
    games, seats = games_of(table), np.array([table.to_move])
    encoding = games.rules.encoding("moves:version=2")
    seen, masks = np.empty((1, encoding.size), np.float32), np.empty((1, encoding.actions), bool)
    given = games.states, ONLY_ROW, seats, seen
    in_python(features.observe_moves)(*given, masks, encoding.head.size)
    in_python(features.extend_observations)(*given, encoding.head.size, encoding.block.size)


def places_in(part):
    if isinstance(part, list) and all(isinstance(card, str) for card in part):
        yield part
    elif isinstance(part, list | dict):
        for item in part.values() if isinstance(part, dict) else part:
            yield from places_in(item)


RECURSIVE = """
HAND = cards_named("AS 2S 3S 3H 3D 4S 5S KC")

def deadwood(hand, depth):
    if not hand:
        return 0
    card, rest = first(hand), without_first(hand)
    best = rank_of(card) + 1 + deadwood(rest, 0)
    for meld in (7 << card, hand & whole_rank(rank_of(card))):
        if count(hand & meld) == count(meld) >= 3:
            best = min(best, deadwood(hand & ~meld, depth + 1))
    return best

def is_even(n):
    return True if n == 0 else is_odd(n - 1)

def is_odd(n):
    return False if n == 0 else is_even(n - 1)

def endless(game, n):
    if n < 0:
        return 0
    game.total = n % 7
    return 3 * endless(game, n + 1) + game.total
"""


@pytest.mark.slow
def test_helpers_may_call_themselves_and_each_other_but_not_for_ever(tmp_path):
    set_up = "game.total = 10 * deadwood(HAND, 0) + is_even(400 * game.players)"
    file = write_game(tmp_path, top=RECURSIVE, set_up=set_up, play="endless(game, 0)")
    table = Table(load_game(file))
    assert total_of(table) == 10 * (1 + 2 + 3 + 3 + 13) + 1  # A, 2, two 3s and K
    with pytest.raises(CardEnvsError, match="play failed"):
        table.play("left")
    with pytest.raises(CardEnvsError, match=r"small.py, line \d+: RecursionError"):
        check_game("small")

    from_the_cache = """
import sys, card_envs
print([card_envs.Table(card_envs.load_game(sys.argv[1])).position()["total"],
       len(card_envs.engine.loops.deal.stats.cache_hits)])
"""
    assert run_python(from_the_cache, file) == [total_of(table), 1]


def test_a_helper_may_have_keyword_only_parameters(tmp_path):
    top = "def total(tens, *, units=3): return 10 * tens + units"
    file = write_game(tmp_path, top=top, set_up="game.total = 100 * total(1) + total(2, units=4)")
    assert total_of(Table(load_game(file))) == 1324


@pytest.mark.slow
def test_pettingzoo_runs_in_plain_python(capsys):
    script = """
import pettingzoo, card_envs
found = []
for game in ("survive", "supply"):
    turns, both = (pettingzoo.make(kind, f"card_envs/{game}-v0") for kind in ("aec", "parallel"))
    turns.reset(seed=1)
    seen, _ = both.reset(seed=1)
    for _ in range(5):
        turns.step(turns.last()[0]["action_mask"].argmax())
        seen, *_ = both.step({agent: own["action_mask"].argmax() for agent, own in seen.items()})
    found += [turns.last()[0]["observation"].tolist(), seen["player_1"]["observation"].tolist()]
print(found)
"""
    exec(script, {})
    assert str(run_python(script, NUMBA_DISABLE_JIT="1")) == capsys.readouterr().out.strip()


@pytest.mark.slow
def test_no_field_shares_a_column_of_a_recording(tmp_path):
    fields = {
        "offer": "number(11, 11, size=2)",
        "reward": "number(12, 12, size=2)",
        "chosen": "number(13, 13)",
        "stock_size": "number(14, 14)",
        "stock": "pile()",
        "rival_bid": "number(15, 15)",
        "bid_1": "number(16, 16)",
        "bid": "number(17, 17, per_seat=True)",
    }
    declared = "; ".join(f"{name} = {field}" for name, field in fields.items())
    recording = record(load_game(write_game(tmp_path, fields=declared)), "first", games=2)
    offers = recording.offers()
    assert offers["move"].tolist() == ["left", "right"] * 2
    assert recording.games["reward_1"].tolist() == [-1, -1]
    for rows in (recording.games, recording.moves, offers):
        values = sorted(value for value in rows.select_dtypes(np.int32).iloc[0] if value > 10)
        assert values == [11, 11, 12, 12, 13, 14, 15, 16, 17, 17]
        assert rows["state_offer_0"][0] == 11 and rows["stock_size"][0] == 0


def test_a_card_named_twice_is_refused():
    with pytest.raises(CardEnvsError, match="10S is named twice"):
        cards_named("10S AH ts")
    assert cards_named("AS 2S") == 3


@pytest.mark.slow
def test_check_shows_its_progress_and_by_default_stops_in_time(cli, monkeypatch):
    name = planted.register("none")
    check_game(name, 1)  # which compiles it
    ticks = iter(range(10**6))
    clock = type("Clock", (), {"monotonic": lambda: 4 * next(ticks)})
    monkeypatch.setattr(check, "time", clock, raising=False)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    finished = cli("check", name, "--json")
    assert finished.json()["games"] == 5
    assert "Checking: no fault in 2 games and 6 moves" in finished.err
    assert check_game(name, 9).games == 9
