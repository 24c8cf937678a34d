"""Games start from a user's positions, and opponents change between games."""

import json

import gymnasium
import numpy as np
import pytest

from card_agents.sb3_env import CardVecEnv
from card_envs import Batch, CardEnvsError, Table
from card_experiments import compare, evaluate
from card_experiments.analysis import Recording, record
from tests.positions import survive_position

WON = survive_position(hands=[["5H"], []], pools=[[], ["3S"]], common=["9H", "4S"])
LOST = survive_position(hands=[["2C"], []], pools=[[], ["3S"]], common=["4S", "5S"])
BOTH = [WON.position(), LOST.position()]


def test_a_match_takes_the_positions_in_turn_and_from_every_seat():
    result = evaluate("survive", "greedy", "last", positions=[WON, WON, LOST], games=60)
    assert (result.seats[0].wins, result.seats[0].losses, result.positions) == (20, 10, 3)
    assert evaluate("survive", "first", "last", positions=[WON, WON, LOST]).deals == 5001
    assert compare("survive", "greedy", "last", against="first", positions=WON).verdict == "better"


def test_positions_bring_their_rules_and_a_file_may_be_saved_by_any_editor(cli, tmp_path):
    path = tmp_path / "starts.json"
    text = json.dumps([Table("supply", seed=1, health=9).position()], indent=1).upper()
    path.write_bytes(text.replace("FALSE", "false").replace("\n", "\r\n").encode("utf-8-sig"))
    flags = "eval", "supply", "greedy", "random", "--games", 4, "--positions", path
    assert cli(*flags, "--json").json()["rules"]["health"] == 9
    assert "4 games on 1 position," in cli(*flags, "--rule", "health=9").out
    assert "position 0 in" in cli(*flags, "--rule", "health=10").err
    recorded = cli("record", "supply", "--positions", path, "--games", 2, "--out", tmp_path / "r")
    assert "health=9" in recorded.out


@pytest.mark.parametrize(
    ("positions", "cause"),
    [
        ([], "give 1 to 100,000"),
        (iter(lambda: WON, None), "give 1 to 100,000"),
        (7, "must be a list of positions"),
        ([WON, Table("supply")], "position 1: it is of Supply"),
        ([WON, Table("survive", players=3)], r"position 1: it is of Survive! \(players=3\)"),
        ([survive_position(hands=[[], []], to_move=None)], "finished game"),
        ([{"game": "survive"}], "position 0: the position lacks"),
    ],
)
def test_bad_positions_are_named(positions, cause):
    with pytest.raises(CardEnvsError, match=cause):
        evaluate("survive", "greedy", "random", positions=positions)


@pytest.mark.parametrize("encoding", ["cards", "moves"])
def test_a_batch_restarts_from_the_position_that_each_seed_picks(encoding):
    batch, met = Batch("survive", 8, seed=0, positions=BOTH, encoding=encoding), set()
    step = batch.reset()
    for _ in range(3):
        for row, seed in enumerate(batch.seeds.tolist()):
            table = Table.from_position(BOTH[seed % 2], seed)
            assert batch.table(row).position() == table.position()
            assert np.array_equal(step.observation[row], table.observe(0, encoding))
            assert np.array_equal(step.action_mask[row], table.action_mask(0, encoding))
            met.add(seed % 2)
        step = batch.step(batch.random_actions())
        assert step.terminated.all()
    assert met == {0, 1}


def test_the_environments_start_every_game_from_the_positions():
    single = gymnasium.make("card_envs/Survive-v0", positions=BOTH, seat=0)
    many = CardVecEnv("survive", 4, positions=BOTH, seat=0)
    many.reset()
    for _ in range(3):
        single.reset()
        many.step(many.action_masks().argmax(axis=1))
        assert single.unwrapped.table().position() in BOTH and many.table(3).position() in BOTH


def test_seeded_games_meet_each_position_from_each_seat():
    starts = [Table("supply", seed=seed).position() for seed in range(2)]
    env, met = gymnasium.make("card_envs/Supply-v0", positions=starts), set()
    for seed in range(4):
        met.add((seed % 2, env.reset(seed=seed)[1]["seat"]))
    assert len(met) == 4


def test_a_game_under_way_names_its_opponent_in_the_new_list():
    env = gymnasium.make("card_envs/Supply-v0", opponent="greedy", seat=0).unwrapped
    env.reset(seed=0)
    env.set_opponent("random")
    assert env.step(env.action_masks().argmax())[-1]["opponent"] == -1
    assert env.reset()[1]["opponent"] == 0


def test_a_recording_from_positions_finds_its_tables_again(tmp_path):
    starts = [Table("supply", seed=seed, max_turns=9) for seed in range(3)]
    record("supply", "random", games=6, positions=starts, out=tmp_path)
    recording = Recording.load(tmp_path)
    for game in range(6):
        assert recording.table(game, 0).position() == starts[game % 3].position()
        assert recording.table(game).to_move is None
    assert len(recording.arrays().action) == len(recording.moves)


class Witness:
    """An opponent that notes how many decisions it was asked for."""

    def __init__(self):
        self.asked = 0

    def __call__(self, observations, masks):
        self.asked += len(masks)
        return masks.argmax(axis=1)


@pytest.mark.parametrize("kind", ["single", "vector", "sb3"])
def test_a_new_opponent_takes_over_from_the_next_game(kind):
    old, unwanted, new = Witness(), Witness(), Witness()
    arguments = {"opponent": old, "max_turns": 6, "seat": 0}
    env = {
        "single": lambda: gymnasium.make("card_envs/Supply-v0", **arguments).unwrapped,
        "vector": lambda: gymnasium.make_vec("card_envs/Supply-v0", 1, **arguments).unwrapped,
        "sb3": lambda: CardVecEnv("supply", 1, **arguments),
    }[kind]()

    def finish():
        while not np.any(env.step(env.action_masks().argmax(axis=-1))[2 if kind == "sb3" else 3]):
            pass

    env.reset()
    env.set_opponent("greedy")
    env.set_opponent([unwanted, new], weights=[0, 1])
    finish()
    asked = old.asked
    assert asked > 0 == new.asked
    env.reset()
    finish()
    assert new.asked > 0 == unwanted.asked and old.asked == asked
    for bad, cause in [(("gredy",), "did you mean"), (([new], [1, 2]), "give 1 weights")]:
        with pytest.raises(CardEnvsError, match=cause):
            env.set_opponent(*bad)
