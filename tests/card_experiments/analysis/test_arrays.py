from pathlib import Path

import numpy as np
import pytest

from card_envs import CardEnvsError
from card_experiments.analysis import Recording, record
from card_experiments.recordings import recording

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.mark.parametrize("encoding", ["cards", "moves"])
def test_each_row_is_what_the_table_showed_even_in_the_first_releases_files(game, encoding):
    recorded = Recording.load(SAMPLES / f"{game}-recording-v1")
    arrays, moves = recorded.arrays(encoding), recorded.moves
    for name in ("game", "seat", "reward"):
        assert np.allclose(arrays[name], moves[name])
    for row in range(0, len(moves), 17):
        table = recorded.table(moves["game"][row], moves["step"][row])
        assert np.array_equal(arrays.observation[row], table.observe(table.to_move, encoding))
        assert np.array_equal(arrays.action_mask[row], table.action_mask(table.to_move, encoding))
        action = table.action_id if encoding == "cards" else table.legal_moves().index
        assert arrays.action[row] == action(moves["move"][row])


def test_batches_hold_the_same_rows(game, monkeypatch):
    recorded = record(game, "random", games=9)
    whole = recorded.arrays()
    monkeypatch.setattr(recording, "_GAMES_AT_ONCE", 4)
    monkeypatch.setattr(recording, "_MOVES_IN_CACHE", 90)
    *full, last = batches = list(recorded.array_batches(70))
    assert {len(batch.action) for batch in full} == {70} and 0 < len(last.action) <= 70
    for name, array in dict(whole).items():
        assert np.array_equal(np.concatenate([batch[name] for batch in batches]), array)


def test_arrays_too_large_for_memory_point_to_the_batches(monkeypatch):
    monkeypatch.setattr(recording, "MAX_ARRAY_BYTES", 1000)
    with pytest.raises(CardEnvsError, match="array_batches"):
        record("supply", games=1).arrays()


def test_a_policy_that_exits_fails_the_recording(cli, tmp_path):
    agent = "tests.card_experiments.policies:exiting"
    finished = cli("record", "supply", agent, "--out", tmp_path)
    assert (finished.code, list(tmp_path.glob("*.parquet"))) == (2, [])
    assert "failed with SystemExit" in finished.err
