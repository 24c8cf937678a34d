import json
from dataclasses import dataclass

import pytest

from card_experiments.cli.app import main


@pytest.fixture(params=["survive", "supply"])
def game(request):
    return request.param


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
