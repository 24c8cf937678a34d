"""Playing in the terminal."""

import contextlib
import importlib
import os
from pathlib import Path

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from card_agents import Agent
from card_envs.drawing.showing import text_of, words_of
from card_envs.drawing.terminal import card_row
from card_envs.drawing.wording import printable, with_symbols
from card_envs.engine.reading import require
from card_envs.errors import CardEnvsError
from card_experiments.play import saving
from card_experiments.play.match import Match
from card_experiments.play.typed_moves import find_move

_COMMANDS = {
    "hint": "ask which move an agent would make",
    "undo": "take back your last move",
    "rules": "read the rules",
    "piles": "list the public cards that lie face down",
    "save [FILE]": "save the game, and go on",
    "quit": "save the game, and leave",
}
_HOW_TO_MOVE = "Type a move's number, its name, or enough of it: 'd 7h' will do for 'discard 7H'."


class TerminalGame:
    def __init__(self, match: Match, adviser: Agent, path: Path | None, console: Console) -> None:
        self._match, self._adviser, self._path, self._console = match, adviser, path, console

    def run(self) -> None:
        """Play until the game ends or the person leaves. However that happens, it is saved."""
        with contextlib.suppress(ImportError):
            importlib.import_module("readline")  # gives `input` its arrow keys and history
        with saving.always_ending_with(self._save_on_leaving):
            self._play_on()

    def _save_on_leaving(self) -> None:
        message = saving.save_somewhere(self._match, self._path)
        self._console.print(Text(f"\n{message}"), soft_wrap=True)

    def _play_on(self) -> None:
        match = self._match
        self._say(f"{match.table.rules}. You are seat {match.seat}.", "bold")
        self._say(_HOW_TO_MOVE, "dim")
        while True:
            with self._console.status("Thinking"):
                while match.is_opponents_turn:
                    match.reply()
            self._show_table()
            if match.is_over:
                return
            revision = match.revision
            while match.revision == revision:
                try:
                    self._obey(input("> ").strip())
                except (CardEnvsError, UnicodeDecodeError) as error:
                    self._say(str(error), "red")

    def _obey(self, typed: str) -> None:
        match, (word, _, rest) = self._match, typed.partition(" ")
        match word.lower() if not rest or word.lower() == "save" else None:
            case "":
                self._show_table()
            case "h" | "hint":
                move = match.hint(self._adviser)
                self._say(f"Hint: {move} ({match.table.legal_moves().index(move) + 1})", "green")
            case "u" | "undo":
                match.undo()
                self._say("Your last move is taken back.", "green")
            case "r" | "rules":
                self._list(words_of(match.table).rules_text(match.table.rules))
            case "piles":
                for name, cards in match.piles().items():
                    self._console.print(
                        Text.assemble((f"{name}: ", "bold"), card_row(cards, across=54))
                    )
            case "?" | "help":
                self._say(_HOW_TO_MOVE)
                self._list(_COMMANDS)
            case "save":
                self._save(rest.strip().strip("'\""))
            case "q" | "quit" | "exit":
                raise EOFError
            case _:
                match.play(find_move(typed, match.table.legal_moves()))
                self._say(match.log[-1])

    def _save(self, name: str) -> None:
        require(name == printable(name), "A file's name cannot hold control characters.")
        path = Path(os.path.expanduser(name)) if name else self._path  # noqa: PTH111 (never raises)
        path = path or saving.unused_path(self._match)
        require(
            path == self._path or not os.path.lexists(path), f"{path} exists. Choose another name."
        )
        self._console.print(Text(saving.save(self._match, path), "green"), soft_wrap=True)
        self._path = path

    def _show_table(self) -> None:
        self._console.rule(style="green")
        self._console.print(text_of(self._match.sight()), end="\n\n")
        for told in self._match.news():
            self._say(told, "cyan")
        self._say(self._match.prompt(), "bold")
        if not self._match.is_over:
            moves = enumerate(map(with_symbols, self._match.table.legal_moves()), 1)
            menu = [Text.assemble((f"{number:>3} ", "yellow"), move) for number, move in moves]
            self._console.print(Columns(menu, column_first=True, padding=(0, 2)))
            self._say(f"Or: {', '.join(_COMMANDS)}, help", "dim")

    def _list(self, entries: dict[str, str]) -> None:
        for name, text in entries.items():
            self._console.print(Text.assemble((f"{name}: ", "bold"), text))

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))
