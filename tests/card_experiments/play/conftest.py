import pytest

from card_experiments.play import tabs


@pytest.fixture(autouse=True)
def notes_of_its_own(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("tabs")
    monkeypatch.setattr(tabs, "folder", lambda: folder)
