"""Every interface's table knows the moves that led to it."""

import pickle

import gymnasium
import pettingzoo
import pytest

from card_envs import Batch, CardEnvsError, Table

SHORT = {"survive": {"ranks": 5}, "supply": {"max_turns": 30}}


def assert_leads_to(table, seed):
    again = Table(table.game, seed=seed, **table.rules)
    for seat, move in table.history():
        assert again.to_move == seat
        again.play(move)
    assert table.history() and again.position() == table.position()


def test_a_history_starts_at_the_deal_or_the_position_and_copies_keep_their_own():
    table = Table("supply", seed=0)
    table.play("PLAY 2s")
    copy, restarted = table.copy(), Table.from_position(table.position())
    table.play(table.action_id("play 4S"))
    table.history().clear()
    assert table.history() == [(0, "play 2S"), (0, "play 4S")]
    assert copy.history() == copy.redeal(1).history() == [(0, "play 2S")]
    assert restarted.history() == []


def test_a_long_history_survives_pickling():
    table = Table("supply", seed=0, max_turns=400)
    while table.to_move is not None:
        table.play(table.legal_moves()[-1])
    assert len(table.history()) > 1500
    assert pickle.loads(pickle.dumps(table)).history() == table.history()


def test_a_batch_keeps_histories_if_asked(game):
    batch = Batch(game, 2, seed=0, keep_history=True, keep_endings=True, **SHORT[game])
    first = int(batch.seeds[1])
    while batch.seeds[1] == first:
        batch.step(batch.random_actions())
    assert_leads_to(batch.ending(1), first)
    batch.step(batch.random_actions())
    assert_leads_to(batch.table(1), int(batch.seeds[1]))
    with pytest.raises(CardEnvsError, match="keep_history=True"):
        Batch(game, 2).table(0).history()


@pytest.mark.parametrize("encoding", ["cards", "moves"])
def test_the_environments_keep_histories(game, encoding):
    arguments = {"encoding": encoding, **SHORT[game]}
    aec = pettingzoo.make("aec", f"card_envs/{game}-v0", **arguments)
    parallel = pettingzoo.make("parallel", f"card_envs/{game}-v0", **arguments)
    single = gymnasium.make(f"card_envs/{game.title()}-v0", **arguments)
    for seed in (3, 4):
        aec.reset(seed=seed)
        seen, _ = parallel.reset(seed=seed)
        _, info = single.reset(seed=seed)
        for _ in range(4):
            aec.step(aec.last()[0]["action_mask"].argmax())
            seen = parallel.step({a: seen[a]["action_mask"].argmax() for a in seen})[0]
            info = single.step(info["action_mask"].argmax())[-1]
            for env in (aec, parallel, single):
                assert_leads_to(env.unwrapped.table(), seed)


def test_a_tables_rules_show_options_and_no_internals(game):
    shown = {name for name in dir(Table(game).rules) if not name.startswith("_")}
    assert shown == {"changed", "get", "items", "keys", "values"}
