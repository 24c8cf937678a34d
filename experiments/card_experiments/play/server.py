"""The card table in the browser: a static page, and the requests that it makes."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, StrictInt

from card_envs.errors import CardEnvsError
from card_experiments import replays
from card_experiments.play.guard import guard, refusal
from card_experiments.play.host import Host
from card_experiments.play.page_state import page_state
from card_experiments.play.sitting import Sitting

MAX_OPEN_GAMES = 64
State = dict[str, Any]


class NewGame(BaseModel):
    """With neither field, the game that the command asked for."""

    opponent: str | None = None
    seat: StrictInt | None = None
    replaces: str | None = None


class Change(BaseModel):
    revision: StrictInt  # of the state that the page was showing


class Move(Change):
    move: str


class OpenGames:
    """The games of all tabs. Requests take turns, since games share their agents."""

    def __init__(self, host: Host) -> None:
        self.sittings: dict[str, Sitting] = {}
        self._host = host
        self._lock = threading.Lock()

    def start(self, asked: NewGame) -> State:
        with self._lock:
            sitting = self._host.sitting(asked.opponent, asked.seat)
            self.sittings.pop(asked.replaces or "", None)
            if len(self.sittings) >= MAX_OPEN_GAMES:
                del self.sittings[self._least_missed()]
            game_id = secrets.token_urlsafe(12)
            self.sittings[game_id] = sitting
            return page_state(game_id, sitting)

    @contextmanager
    def using(self, game_id: str, change: Change | None = None) -> Iterator[Sitting]:
        with self._lock:
            if game_id not in self.sittings:
                raise HTTPException(404, "That game is no longer open.")
            sitting = self.sittings[game_id]
            if change is not None and change.revision != sitting.revision:
                raise HTTPException(409, "The game had moved on, so that click changed nothing.")
            yield sitting

    def _least_missed(self) -> str:
        """The oldest game that is finished or untouched. A game in progress is never closed."""
        for game_id, sitting in self.sittings.items():
            if sitting.is_over or not sitting.has_been_played:
                return game_id
        raise HTTPException(
            429, f"{MAX_OPEN_GAMES} games are in progress. Finish one, or restart the command."
        )


def create_app(host: Host, games: OpenGames) -> FastAPI:
    # FastAPI's own documentation pages would fetch scripts from the network.
    app = FastAPI(openapi_url=None)
    app.middleware("http")(guard)

    @app.exception_handler(CardEnvsError)
    def refuse_bad_input(request: Request, error: CardEnvsError) -> Response:
        return refusal(400, str(error))

    @app.exception_handler(RequestValidationError)
    def refuse_bad_form(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.get("/api/setup")
    def setup() -> State:
        return {
            "title": host.rules.game.title,
            "variant": str(host.rules),
            "players": host.rules.players,
            "opponents": host.opponents,
            "rules": host.rules.game.looks.narration.rules_text(host.rules),
        }

    @app.post("/api/games")
    def start(asked: NewGame) -> State:
        return games.start(asked)

    @app.get("/api/games/{game_id}")
    def show(game_id: str) -> State:
        with games.using(game_id) as sitting:
            return page_state(game_id, sitting)

    @app.post("/api/games/{game_id}/move")
    def move(game_id: str, asked: Move) -> State:
        with games.using(game_id, asked) as sitting:
            sitting.play(asked.move)
            return page_state(game_id, sitting)

    @app.post("/api/games/{game_id}/reply")
    def reply(game_id: str, asked: Change) -> State:
        with games.using(game_id, asked) as sitting:
            sitting.reply()
            return page_state(game_id, sitting)

    @app.post("/api/games/{game_id}/undo")
    def undo(game_id: str, asked: Change) -> State:
        with games.using(game_id, asked) as sitting:
            sitting.undo()
            return page_state(game_id, sitting)

    @app.post("/api/games/{game_id}/hint")
    def hint(game_id: str, asked: Change) -> State:
        with games.using(game_id, asked) as sitting:
            return {**page_state(game_id, sitting), "hint": sitting.hint(host.adviser)}

    @app.get("/api/games/{game_id}/replay")
    def replay(game_id: str) -> Response:
        with games.using(game_id) as sitting:
            if not sitting.is_over:
                raise HTTPException(403, "A replay shows every card, so it waits for the end.")
            download = {"Content-Disposition": f'attachment; filename="{sitting.table.game}.json"'}
            return Response(sitting.replay().to_json(), 200, download, "application/json")

    app.mount("/assets", StaticFiles(directory=Path(replays.__file__).parent / "assets"))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
