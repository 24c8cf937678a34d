import gc
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from card_envs import load_game
from card_envs.registry import GAMES
from card_experiments.cli.app import main

LEDUC = Path(__file__).parents[1] / "examples" / "leduc.py"
KUHN = LEDUC.with_name("kuhn.py")

# Compiling makes millions of objects, and each full collection walks all of torch and pandas too.
gc.set_threshold(50_000, 20, 20)


@pytest.fixture(params=["survive", "supply"])
def game(request):
    return request.param


@pytest.fixture(autouse=True)
def games_registered_for_one_test():
    before = dict(GAMES)
    yield
    GAMES.clear()
    GAMES.update(before)


@pytest.fixture
def leduc():
    """The name of a user's game."""
    return load_game(LEDUC)


@pytest.fixture
def kuhn():
    return load_game(KUHN)


@dataclass
class Finished:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs `card-envs` with the given arguments, in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Finished(stop.value.code or 0, *capsys.readouterr())

    return run
