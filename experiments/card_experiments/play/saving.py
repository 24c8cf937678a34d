"""Games are saved after every move, so that none is lost, and no other file is written over."""

import os
import re
import signal
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from card_envs.errors import CardEnvsError
from card_envs.storage.files import PathLike, real_file, user_path, writing
from card_envs.storage.outputs import TakenError, claim_file, claim_new_file
from card_experiments.play.sitting import Sitting
from card_experiments.replays import Replay
from card_experiments.replays.story import command_for, shipped_agent

FOLDER = Path("runs/play")
_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Archive(ExitStack):
    """The files of one command's games.

    The first game that is saved gets `path`, and later ones a numbered name beside it. Without a
    `path` they go to FOLDER, but a game that is resumed from its end stays in its own file. Each
    file is held while its game is open, so that no other command plays on in it.
    """

    def __init__(
        self, path: PathLike | None = None, overwrite: bool = False, inputs: Iterable[object] = ()
    ) -> None:
        super().__init__()
        self.paths: dict[Sitting, Path] = {}
        self._claims: dict[Sitting, ExitStack] = {}
        self._finished: set[Sitting] = set()  # the games whose files hold an ending
        self._asked = None
        if path is not None:
            try:
                claim = claim_file(path, overwrite=overwrite, inputs=inputs)
                self._asked = self.enter_context(claim)
            except TakenError as error:
                raise TakenError(f"{error}{_how_to_go_on(path) * (not overwrite)}") from None
        self._is_asked_free = self._asked is not None

    def begin(self, sitting: Sitting) -> str:
        """Save the game that the command asked for, and say what went wrong, if anything."""
        if not self._asked:
            self.take_up(sitting)
        return self.save(sitting)

    def take_up(self, sitting: Sitting) -> None:
        """Let a game go on in the file that it came from, unless that cannot be written."""
        if (file := sitting.source) is None or not _can_grow(file):
            return
        if self._is_asked_free and self._asked and real_file(self._asked) == real_file(file):
            self._write_to(sitting, self._asked)
            self._is_asked_free = False
        else:
            try:
                self._hold(sitting, claim_file(file, overwrite=True))
            except TakenError:
                raise CardEnvsError(f"{file} is open in another command. Stop that one") from None

    def game_in(self, file: PathLike) -> Sitting | None:
        real = real_file(file)
        return next((game for game, path in self.paths.items() if real_file(path) == real), None)

    def release(self, sitting: Sitting) -> None:
        """Let go of a game that is closed."""
        self.paths.pop(sitting, None)
        self._finished.discard(sitting)
        self._claims.pop(sitting, ExitStack()).close()

    def save(self, sitting: Sitting) -> str:
        """Say what went wrong, if anything: the game goes on, saved in the temporary folder."""
        try:
            self._write(sitting)
        except CardEnvsError as error:
            try:
                with writing("a temporary folder"):
                    folder = Path(tempfile.mkdtemp(prefix="card-envs-"))
                self._hold(sitting, claim_new_file(folder / _dated_name(sitting)))
            except CardEnvsError as second:
                return f"The game is not saved: {error}; {second}"
            return f"The game is saved in {self.paths[sitting]} instead: {error}"
        return ""

    def save_as(self, sitting: Sitting, name: str) -> None:
        if user_path(name) not in (self.paths.get(sitting), self._asked):
            try:
                self._hold(sitting, claim_file(name))
            except TakenError:
                raise CardEnvsError(f"{name} exists, or is in use. Choose another name.") from None
        self.paths[sitting] = user_path(name)

    def _next_steps(self, sitting: Sitting) -> str:
        """What to do with a game that has been saved."""
        path, game = self.paths[sitting], sitting.table.game
        if sitting.is_over:
            return (
                f"Saved. To see where it was won and lost: {command_for(game, 'review', path)}\n"
                f"To watch it: {command_for(game, 'replay', path)}"
            )
        words: list[object] = ["play", "--resume", path]
        if not shipped_agent(sitting.opponent_name, game):
            words += ["--opponent", sitting.opponent_name]
        return f"Saved. To go on: {command_for(game, *words)}"

    def save_for_good(self, sitting: Sitting) -> str:
        problem = self.save(sitting)
        steps = self._next_steps(sitting) if sitting in self.paths else ""
        return f"{problem}\n{steps}".strip()

    def _write(self, sitting: Sitting) -> None:
        if self._asked and self._is_asked_free and sitting not in self.paths:
            self.paths[sitting], self._is_asked_free = self._asked, False
        if sitting not in self.paths:
            self._hold(sitting, claim_new_file(self._asked or FOLDER / _dated_name(sitting)))
        elif sitting in self._finished and not sitting.is_over:  # an undo leaves the ending whole
            self._hold(sitting, claim_new_file(_first_of_series(self.paths[sitting])))
        else:
            self._write_to(sitting, self.paths[sitting])

    def _write_to(self, sitting: Sitting, path: Path) -> None:
        sitting.replay().save(path)
        self.paths[sitting] = path
        (self._finished.add if sitting.is_over else self._finished.discard)(sitting)

    def _hold(self, sitting: Sitting, claim: AbstractContextManager[Path]) -> None:
        """Save the game in a file, and hold that in the place of its last."""
        with ExitStack() as held:
            self._write_to(sitting, held.enter_context(claim))
            self._claims.pop(sitting, ExitStack()).close()
            self._claims[sitting] = self.enter_context(held.pop_all())


def _how_to_go_on(path: PathLike) -> str:
    """Whoever repeats a command after a stop wants their game back, which --overwrite would end."""
    with suppress(CardEnvsError):
        if (game := Replay.load(path)).table().to_move is not None:
            command = command_for(game.game, "play", "--resume", path)
            return f". To go on with the unfinished game in it: {command}"
    return ""


def _first_of_series(file: Path) -> Path:
    """So that game-2.json is followed by game-3.json, and not by game-2-2.json."""
    first = file.with_stem(re.sub(r"(?<=.)-\d+$", "", file.stem))
    return first if first.is_file() else file


def _can_grow(file: Path) -> bool:
    return file.is_file() and all(os.access(p, os.W_OK) for p in (file, real_file(file).parent))


def _dated_name(sitting: Sitting) -> str:
    return f"{sitting.table.game}-{datetime.now():%Y%m%d-%H%M%S}.json"


@contextmanager
def always_ending_with(save_games: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C, the end of input, a kill or a closed window ends the block, but not the saving."""
    handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    try:
        for number, handler in handlers.items():
            if handler == signal.SIG_DFL:  # one that is ignored, as under nohup, stays so
                signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt, EOFError):
            yield
    finally:
        for number in handlers:
            signal.signal(number, signal.SIG_IGN)
        try:
            save_games()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
