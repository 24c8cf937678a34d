"""Playing in the terminal."""

import contextlib
import importlib

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from card_agents.descriptions import describe
from card_envs.engine.notation import clean_move
from card_envs.engine.reading import require
from card_envs.errors import CardEnvsError, printable
from card_envs.rendering.phrases import with_symbols
from card_envs.rendering.terminal import card_row
from card_envs.ruleset import Ruleset
from card_experiments.common.typed_moves import find_move
from card_experiments.play.rule_book import rules_and_presets
from card_experiments.play.saving import Archive, always_ending_with
from card_experiments.play.sitting import Sitting

_COMMANDS = {
    "hint": "ask which move an agent would make",
    "undo": "take back your last move",
    "rules": "read the rules",
    "piles": "list the public cards that lie face down",
    "save [FILE]": "save the game under another name, and go on",
    "quit": "leave; the game is saved after every move",
}
_HOW_TO_MOVE = "Type a move's number, its name, or enough of it: 'd 7h' will do for 'discard 7H'."


class TerminalGame:
    def __init__(self, sitting: Sitting, archive: Archive, console: Console) -> None:
        self._sitting, self._archive, self._console = sitting, archive, console

    def run(self) -> None:
        """Play until the game ends or the person leaves. It is saved after every move."""
        with contextlib.suppress(ImportError):
            importlib.import_module("readline")  # gives `input` its arrow keys and history
        problem = self._archive.begin(self._sitting)
        with always_ending_with(self._save_on_leaving):
            self._say_where(problem)
            self._play_on()

    def _say_where(self, problem: str) -> None:
        told = problem or f"Saved after every move, in {self._archive.paths[self._sitting]}"
        self._console.print(Text(printable(told), "red" if problem else "dim"), soft_wrap=True)

    def _save_on_leaving(self) -> None:
        message = self._archive.save_for_good(self._sitting)
        self._console.print(Text(f"\n{message}"), soft_wrap=True)

    def _play_on(self) -> None:
        sitting = self._sitting
        self._say(f"{sitting.table.rules}. You are seat {sitting.seat}.", "bold")
        about = describe(sitting.opponent_name, sitting.table.game)
        if about and sitting.table.players > 1:
            is_ally = Ruleset.of(sitting.table.rules).outcome.is_shared
            self._say(f"{'With' if is_ally else 'Against'} {sitting.opponent_name}. {about}")
        self._say(_HOW_TO_MOVE, "dim")
        while True:
            with self._console.status("Thinking"):
                while sitting.is_opponents_turn:
                    sitting.reply()
                    self._keep()
            self._show_table()
            if sitting.is_over:
                return
            revision = sitting.revision
            while sitting.revision == revision:
                try:
                    self._obey(input("> ").strip())
                except (CardEnvsError, UnicodeDecodeError) as error:
                    self._say(str(error), "red")
            self._keep()

    def _keep(self) -> None:
        if problem := self._archive.save(self._sitting):
            self._say(problem, "red")

    def _obey(self, typed: str) -> None:
        sitting, (word, _, rest) = self._sitting, typed.partition(" ")
        # A user's game may have a move such as "save 7H" or "quit". Typed in full, it is that move.
        is_move = clean_move(typed) in map(clean_move, sitting.table.legal_moves())
        is_command = not is_move and (not rest or word.lower() == "save")
        match word.lower() if is_command else None:
            case "":
                self._show_table()
            case "h" | "hint":
                move = sitting.hint()
                self._say(f"Hint: {move} ({sitting.table.legal_moves().index(move) + 1})", "green")
            case "u" | "undo":
                sitting.undo()
                self._say("Your last move is taken back.", "green")
            case "r" | "rules":
                self._list(rules_and_presets(Ruleset.of(sitting.table.rules)))
            case "piles":
                for name, cards in sitting.piles().items():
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
                sitting.play(find_move(typed, sitting.table.legal_moves()))
                self._say(sitting.log[-1])

    def _save(self, name: str) -> None:
        require(name == printable(name), "A file's name cannot hold control characters.")
        if name:
            self._archive.save_as(self._sitting, name)
        message = self._archive.save_for_good(self._sitting)
        self._console.print(Text(message, "green"), soft_wrap=True)

    def _show_table(self) -> None:
        self._console.rule(style="green")
        self._console.print(self._sitting.viewpoint().text(), end="\n\n")
        for told in self._sitting.news():
            self._say(told, "cyan")
        if toll := self._sitting.toll():
            self._say(toll, "red")
        self._say(f"{self._sitting.prompt()} {self._sitting.ending()}".strip(), "bold")
        if not self._sitting.is_over:
            moves = enumerate(map(with_symbols, self._sitting.table.legal_moves()), 1)
            menu = [Text.assemble((f"{number:>3} ", "yellow"), move) for number, move in moves]
            self._console.print(Columns(menu, column_first=True, padding=(0, 2)))
            self._say(f"Or: {', '.join(_COMMANDS)}, help", "dim")

    def _list(self, entries: dict[str, str]) -> None:
        for name, text in entries.items():
            self._console.print(Text.assemble((f"{printable(name)}: ", "bold"), printable(text)))

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))
