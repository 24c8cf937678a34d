"""The card table in the browser: a static page, and the requests that it makes."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, StrictInt

from card_agents.descriptions import describe
from card_envs.errors import CardEnvsError
from card_experiments import replays
from card_experiments.common.budgets import REVIEW_SECONDS
from card_experiments.play import tabs
from card_experiments.play.guard import guard, refusal
from card_experiments.play.host import Host
from card_experiments.play.page_state import page_state
from card_experiments.play.rule_book import rules_and_presets
from card_experiments.play.saving import Archive
from card_experiments.play.sitting import Sitting
from card_experiments.replays import Replay
from card_experiments.replays.page import page

MAX_OPEN_GAMES = 64
State = dict[str, Any]
# A replay's page is all inline, and its own policy lets it fetch nothing.
_REVIEW_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'"}


class NewGame(BaseModel):
    """With neither field, the game that the command asked for."""

    opponent: str | None = None
    seat: StrictInt | None = None
    replaces: str | None = None  # the game to close, if there is no room for another


class Change(BaseModel):
    revision: StrictInt  # of the state that the page was showing


class Move(Change):
    move: str


class OpenGames:
    """The games of all tabs. Requests take turns, since games share their agents."""

    def __init__(self, host: Host, archive: Archive) -> None:
        self.sittings: dict[str, Sitting] = {}
        self._host, self._archive = host, archive
        self._lock, self._reviewing = threading.Lock(), threading.Lock()
        self._reviewed = ("", ""), ""  # the latest game to be reviewed with its text, and its page
        # Saved before any other game could take its file, and shared by all tabs that ask for it.
        self._resumed = host.sitting() if host.is_resuming else None
        if self._resumed:
            archive.begin(self._resumed)

    def start(self, asked: NewGame) -> State:
        with self._lock:
            goes_on = asked.opponent is None and asked.seat is None
            sitting = (goes_on and self._resumed) or self._host.sitting(asked.opponent, asked.seat)
            self._make_room(asked.replaces)
            game_id = secrets.token_hex(12)
            self.sittings[game_id] = sitting
            tabs.note_game(game_id, sitting, self._archive.paths.get(sitting))
            return self.state(game_id)

    @contextmanager
    def using(self, game_id: str, change: Change | None = None) -> Iterator[Sitting]:
        with self._lock:
            if game_id not in self.sittings:
                self._reopen(game_id)
            sitting = self.sittings[game_id]
            if change is not None and change.revision != sitting.revision:
                raise HTTPException(409, "The game had moved on, so that click changed nothing.")
            yield sitting

    def change(self, game_id: str, asked: Change, action: Callable[[Sitting], None]) -> State:
        with self.using(game_id, asked) as sitting:
            action(sitting)
            old = self._archive.paths.get(sitting)
            problem, told = self._archive.save(sitting), {}
            if (new := self._archive.paths.get(sitting)) != old:
                for tab in (tab for tab, game in self.sittings.items() if game is sitting):
                    tabs.note_game(tab, sitting, new)
                if old and not problem:
                    told["notice"] = f"The finished game stays in {old}. This one goes on in {new}."
            return self.state(game_id) | told | ({"problem": problem} if problem else {})

    def state(self, game_id: str) -> State:
        sitting = self.sittings[game_id]
        return {**page_state(game_id, sitting), "file": str(self._archive.paths.get(sitting, ""))}

    def finished(self, game_id: str) -> Replay:
        with self.using(game_id) as sitting:
            if not sitting.is_over:
                raise HTTPException(403, "A replay shows every card, so it waits for the end.")
            replay = sitting.replay()
            replay.file = self._archive.paths.get(sitting)
            return replay

    def review(self, game_id: str) -> str:
        """The replay's page. It takes seconds, so the games go on meanwhile, and it is kept."""
        replay = self.finished(game_id)
        with self._reviewing:
            if self._reviewed[0] != (game := (game_id, replay.to_json())):
                self._reviewed = game, page(replay, None, 0, REVIEW_SECONDS, f"/#{game_id}")
            return self._reviewed[1]

    def _reopen(self, game_id: str) -> None:
        """Read back a game that was closed, by a restart or for lack of room."""
        saved = ""
        try:
            if (replay := tabs.noted_game(game_id)) is None:
                raise HTTPException(404, "That game is no longer open.")
            saved = f" It is saved in {replay.file}, for --resume." if replay.file else ""
            self._make_room(None)
            sitting = self._archive.game_in(replay.file) if replay.file else None
            if sitting is None:
                sitting = self._host.reopened(replay)
                self._archive.take_up(sitting)
        except CardEnvsError as error:
            raise HTTPException(404, f"That game cannot go on here: {error}.{saved}") from None
        self.sittings[game_id] = sitting

    def _make_room(self, replaced: str | None) -> None:
        if len(self.sittings) >= MAX_OPEN_GAMES:
            closed = self.sittings.pop(self._least_missed(replaced))
            if closed is not self._resumed and closed not in self.sittings.values():
                self._archive.release(closed)

    def _least_missed(self, replaced: str | None) -> str:
        """The oldest game that is finished or untouched, or else the one that the page left."""
        for game_id, sitting in self.sittings.items():
            if sitting.is_over or not sitting.has_been_played:
                return game_id
        if replaced in self.sittings:
            return replaced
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
            "about": {name: describe(name, host.rules.game.name) for name in host.opponents},
            "rules": rules_and_presets(host.rules),
        }

    @app.post("/api/games")
    def start(asked: NewGame) -> State:
        return games.start(asked)

    @app.get("/api/games/{game_id}")
    def show(game_id: str) -> State:
        with games.using(game_id):
            return games.state(game_id)

    @app.post("/api/games/{game_id}/move")
    def move(game_id: str, asked: Move) -> State:
        return games.change(game_id, asked, lambda sitting: sitting.play(asked.move))

    @app.post("/api/games/{game_id}/reply")
    def reply(game_id: str, asked: Change) -> State:
        return games.change(game_id, asked, Sitting.reply)

    @app.post("/api/games/{game_id}/undo")
    def undo(game_id: str, asked: Change) -> State:
        return games.change(game_id, asked, Sitting.undo)

    @app.post("/api/games/{game_id}/hint")
    def hint(game_id: str, asked: Change) -> State:
        with games.using(game_id, asked) as sitting:
            return {**games.state(game_id), "hint": sitting.hint()}

    @app.get("/api/games/{game_id}/replay")
    def replay(game_id: str) -> Response:
        finished = games.finished(game_id)
        download = {"Content-Disposition": f'attachment; filename="{finished.game}.json"'}
        return Response(finished.to_json(), 200, download, "application/json")

    @app.get("/api/games/{game_id}/review")
    def review(game_id: str) -> Response:
        return HTMLResponse(games.review(game_id), headers=_REVIEW_HEADERS)

    app.mount("/assets", StaticFiles(directory=Path(replays.__file__).parent / "assets"))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
