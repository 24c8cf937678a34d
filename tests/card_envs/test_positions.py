"""Positions of either game survive a trip through JSON, and stored ones go on opening."""

import json
from pathlib import Path

import pytest

from card_envs import CardEnvsError, Table
from card_envs.storage.files import read_json
from tests.card_envs.playouts import EVERY_SITUATION, GAMES, REFERENCES, sample_tables
from tests.reference.cards import canonical

SAMPLES = Path(__file__).parents[1] / "samples"


def reordered(value, key=None):
    """The same position with every list whose order means nothing reversed."""
    if isinstance(value, dict):
        return {name: reordered(item, name) for name, item in reversed(value.items())}
    if isinstance(value, list) and key not in ("draw_pile", "deck", "supply"):
        items = [reordered(item) for item in value]
        return items if key in ("hands", "pools", "players") else items[::-1]
    return value


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_a_position_opens_as_the_same_game(game, situation):
    for table in sample_tables(game, situation):
        opened = Table.from_position(reordered(json.loads(json.dumps(table.position()))))
        assert opened.position() == table.position()
        assert opened.legal_moves() == table.legal_moves()
        assert (opened.returns(), opened.truncated) == (table.returns(), table.truncated)


@pytest.mark.parametrize("game", GAMES)
def test_a_version_1_sample_opens_whole(game):
    sample = read_json(SAMPLES / f"{game}-position-v1.json")
    table = Table.from_position(sample)
    assert table.rules.items() >= sample["rules"].items()
    assert canonical(table.position()) == canonical({**sample, "rules": dict(table.rules)})
    assert sorted(table.legal_moves()) == sorted(REFERENCES[game].legal_moves(sample))


@pytest.mark.parametrize("game", GAMES)
def test_missing_options_take_their_defaults(game):
    position = Table(game, seed=0).position()
    assert Table.from_position({**position, "rules": {}}).position() == position


@pytest.mark.parametrize("game", GAMES)
def test_a_missing_key_is_named(game):
    position = Table(game, seed=0).position()
    for missing in position.keys() - {"rules"}:
        with pytest.raises(CardEnvsError, match=f"lacks '{missing}'"):
            Table.from_position({key: position[key] for key in position if key != missing})


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("junk", [1.5, "junk", [[["x"]]], {"x": 1}, 10**30], ids=repr)
def test_junk_under_any_key_is_refused(game, junk):
    position = Table(game, seed=0).position()
    for key in position:
        with pytest.raises(CardEnvsError):
            Table.from_position({**position, key: junk})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"tomove": 0}, "did you mean 'to_move'"),
        ({"GAME": 0}, "twice"),
    ],
)
def test_a_later_version_or_a_stray_key_is_named(changes, cause):
    with pytest.raises(CardEnvsError, match=cause):
        Table.from_position({**Table("survive", seed=0).position(), **changes})


@pytest.mark.parametrize("position", [None, [], '{"game": "survive"}'])
def test_a_position_must_be_an_object(position):
    with pytest.raises(CardEnvsError, match="must be an object"):
        Table.from_position(position)
