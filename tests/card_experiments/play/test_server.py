import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from card_envs import CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_experiments.play import browser, server, tabs
from card_experiments.play.host import Earlier, Host
from card_experiments.play.saving import Archive
from card_experiments.replays import Replay
from tests.scenes import VARIANTS, random_game

SEED = 918273645546372819


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def client_for(game="survive", earlier=None, seat=0, save=None, **options):
    host = Host(Ruleset(game, options), seat, "random", "greedy", SEED, earlier)
    app = server.create_app(host, server.OpenGames(host, Archive(save)))
    return TestClient(app, base_url="http://127.0.0.1:8000")


def start(client, **choice):
    return client.post("/api/games", json=choice).json()


def act(client, state, action, **details):
    return client.post(
        f"/api/games/{state['id']}/{action}", json={"revision": state["revision"], **details}
    )


def advance(client, state):
    if state["turn"] == "theirs":
        return act(client, state, "reply").json()
    return act(client, state, "move", move=state["moves"][0]["name"]).json()


@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_the_page_is_told_the_same_whatever_the_hidden_cards_are(game, options):
    def told(table, seat):
        client = client_for(game, Earlier([table], []), seat, **options)
        return {**start(client), "id": None, "file": None}

    for number, table in enumerate(random_game(game, **options)[0][5:-1:61]):
        seat = number % table.players
        assert told(table.redeal(seat, seed=number), seat) == told(table, seat)


def test_the_seed_never_reaches_the_page_and_the_replay_waits_for_the_end(tmp_path):
    client = client_for(ranks=4)
    state = start(client)
    address = f"/api/games/{state['id']}/replay"
    while state["turn"] != "over":
        assert client.get(address).status_code == 403
        assert client.get(address.replace("replay", "review")).status_code == 403
        assert str(SEED) not in json.dumps(state) + client.get("/api/setup").text
        state = advance(client, state)
    (tmp_path / "game.json").write_bytes(client.get(address).content)
    replay = Replay.load(tmp_path / "game.json")
    assert replay.table(0).position() == Table("survive", seed=SEED, ranks=4).position()
    assert replay.table().to_move is None


@pytest.mark.parametrize("action", ["move", "reply", "undo", "hint"])
def test_a_stale_request_changes_nothing(action):
    client = client_for("supply")
    stale = start(client)
    now = advance(client, stale)
    assert act(client, stale, action, move="play 3S").status_code == 409
    assert client.get(f"/api/games/{now['id']}").json() == now


def test_a_request_stays_stale_after_an_undo_brings_its_position_back():
    client = client_for("supply")
    first = start(client)
    assert act(client, advance(client, first), "undo").json()["moves"] == first["moves"]
    assert act(client, first, "move", move="play 2S").status_code == 409


def test_the_page_cannot_move_or_get_a_hint_for_the_opponent():
    client = client_for("supply", seat=1)
    state = start(client)
    assert state["moves"] == []
    for action in ("move", "hint"):
        assert act(client, state, action, move="play 2S").json() == {
            "detail": "It is not your turn."
        }


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"opponent": "some_module:policy"}, "unknown opponent"),
        ({"opponent": "runs/agent.safetensors"}, "unknown opponent"),
        ({"seat": 2}, "from 0 to 1"),
        ({"seat": "first"}, "seat: "),
    ],
)
def test_only_what_was_offered_can_be_chosen(choice, message):
    response = client_for().post("/api/games", json=choice)
    assert response.status_code == 400
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "elsewhere.test:8000"}, 403),
        ({"Host": "localhost.elsewhere.test"}, 403),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(headers, status):
    client = client_for()
    assert client.get("/", headers=headers).status_code == status
    assert client.post("/api/games", json={}, headers=headers).status_code == status


def test_a_request_that_is_large_unmeasured_or_malformed_is_refused():
    client, as_json = client_for(), {"Content-Type": "application/json"}
    assert client.post("/api/games", json={"opponent": "x" * 2000}).status_code == 413
    assert client.post("/api/games", content=iter([b"{}"])).status_code == 411
    assert client.post("/api/games", content=b'{"seat', headers=as_json).status_code == 400


def test_open_games_are_bounded_and_none_in_progress_is_closed(monkeypatch):
    monkeypatch.setattr(server, "MAX_OPEN_GAMES", 2)
    client = client_for()
    played, untouched = advance(client, start(client)), start(client)
    third = advance(client, start(client))
    assert client.post("/api/games", json={}).status_code == 429
    statuses = [client.get(f"/api/games/{s['id']}").status_code for s in (played, untouched, third)]
    assert statuses == [200, 429, 200]
    assert start(client, seat=1, replaces=third["id"])["seat"] == 1


def test_every_move_and_undo_is_saved_at_once():
    client = client_for(save="game.json")
    state = start(client)
    for moves in range(1, 6):
        state = advance(client, state)
        assert len(Replay.load("game.json").moves) == moves
    state = act(client, state, "undo").json()
    assert len(Replay.load("game.json").moves) == state["moves_made"] < 5


def test_a_new_game_leaves_the_old_one_saved_and_open():
    client = client_for("supply", save="game.json")
    old = advance(client, start(client))
    new = advance(client, advance(client, start(client, seat=0, replaces=old["id"])))
    assert client.get(f"/api/games/{old['id']}").json()["moves_made"] == 1
    assert [len(Replay.load(state["file"]).moves) for state in (old, new)] == [1, 2]
    assert (old["file"], new["file"]) == ("game.json", "game-2.json")


@contextmanager
def command(resume=None, save=None, game="survive", opponent="first"):
    """One run of `card-envs play --web`."""
    if resume:
        host = Host.resuming(Replay.load(resume), None, None, None, "first", None)
    else:
        rules = Ruleset(game, {"ranks": 4, "hand_size": 2} if game == "survive" else {})
        host = Host(rules, 0, opponent, "first", None)
    with Archive(save, overwrite=True) as archive:
        app = server.create_app(host, server.OpenGames(host, archive))
        yield TestClient(app, base_url="http://127.0.0.1:8000")


def shown(client, state):
    return client.get(f"/api/games/{state['id']}").json()


@pytest.mark.parametrize("moves", [0, 1])
@pytest.mark.parametrize("save", [None, "game.json"])
def test_a_tab_goes_on_after_a_restart(moves, save):
    with command(save=save) as client:
        state = start(client, seat=1)
        state = advance(client, state) if moves else state
    with command(save=save) as client:
        later = advance(client, state)
        assert later["log"][:moves] == state["log"] and later["seat"] == 1
    assert [len(Replay.load(file).moves) for file in Path().rglob("*.json")] == [moves + 1]


def test_a_reopened_tab_keeps_its_file_though_the_new_command_names_another():
    with command(save="monday.json") as client:
        state = advance(client, start(client, seat=1))
    with command(save="tuesday.json") as client:
        advance(client, state)
    assert len(Replay.load("monday.json").moves) == 2 and not Path("tuesday.json").exists()


def test_a_resumed_game_is_one_game_in_its_own_file_for_all_tabs():
    with command(save="game.json") as client:
        old = advance(client, start(client, seat=1))
    with command(resume="game.json") as client:
        other = advance(client, start(client, seat=0))
        advance(client, start(client))
        assert shown(client, old)["moves_made"] == start(client)["moves_made"] == 2
        assert act(client, old, "reply").status_code == 409
    assert [len(Replay.load(file).moves) for file in ("game.json", other["file"])] == [2, 1]


def test_an_undo_at_the_ending_leaves_the_finished_game_whole():
    with command(save="game.json") as client:
        state = start(client)
        while state["turn"] != "over":
            state = advance(client, state)
        finished = Path("game.json").read_text()
        state = act(client, state, "undo").json()
    assert "stays in game.json" in state["notice"] and Path("game.json").read_text() == finished
    with command() as client:
        assert Path(shown(client, state)["file"]).name == "game-2.json"
        assert shown(client, state)["log"] == state["log"]


def test_a_tab_that_cannot_go_on_is_told_why_and_where_its_game_is():
    with command(save="game.json") as client:
        state = advance(client, start(client))
        with command() as second:
            assert "open in another command" in shown(second, state)["detail"]
    with command(game="supply") as client:
        told = shown(client, state)["detail"]
        assert "it is a game of Survive!" in told and "game.json, for --resume" in told
        Path("game.json").unlink()
        assert "cannot read" in shown(client, state)["detail"]
        assert "no longer open" in shown(client, {"id": "x" * 300})["detail"]


def test_the_last_port_is_used_again_if_it_is_free():
    with browser._listener(0) as first:
        tabs.note_port(port := first.getsockname()[1])
        with browser._listener(0) as second:
            assert second.getsockname()[1] != port
    with browser._listener(0) as again:
        assert again.getsockname()[1] == port


def test_each_undo_at_the_ending_takes_the_next_number():
    client = client_for(save="game.json", ranks=3, hand_size=1)
    state = start(client)
    for name in ("game-2.json", "game-3.json"):
        while state["turn"] != "over":
            state = advance(client, state)
        state = act(client, state, "undo").json()
        assert state["file"] == name


def test_a_command_that_is_repeated_says_how_to_go_on_with_its_game():
    Replay(Table("survive", seed=1)).save("game.json")
    with pytest.raises(CardEnvsError, match=r"already exists.*play --resume game\.json"):
        Archive("game.json")
