"""Stepping through a replay in the terminal."""

from rich.console import Console
from rich.text import Text

from card_envs.errors import CardEnvsError, quoted, whole_number
from card_envs.rendering.viewpoint import Observer
from card_envs.seam import viewpoint_of
from card_experiments.common.saved_game import SavedGame, fault_notes, seat_names
from card_experiments.replays.story import ending, sentence

_HELP = "Enter: next move. Or: back, a move's number, first, last, seat N, all, play, quit."


def step_through(replay: SavedGame, at: int, seat: Observer, console: Console) -> int | None:
    """Show moves until the user leaves. Returns the move at which they take over, if they do."""
    tables, moves, names = list(replay.tables()), replay.moves, seat_names(replay.agents)
    last = len(moves)
    patches, forfeits = fault_notes(replay, "random"), fault_notes(replay, "forfeit")
    shown = None
    while True:
        if shown != (at, seat):
            shown = (at, seat)
            picture = viewpoint_of(tables[at], seat, names).text()
            told = sentence(tables[at - 1], moves[at - 1], tables[at], names) if at else ""
            told = " ".join(filter(None, [patches.get(at - 1), told, forfeits.get(at)]))
            if tables[at].to_move is None:
                told = f"{told} {ending(tables[at], names)}".strip()
            console.rule(f"Move {at} of {last}")
            console.print(
                picture, Text(told or "The start.", "cyan"), Text(_HELP, "dim"), sep="\n\n"
            )
        try:
            match input("> ").lower().split():
                case [] | ["n" | "next"] if at < last:
                    at += 1
                case [] | ["n" | "next"]:
                    console.print("That was the last move. Type quit to leave.")
                case ["b" | "back"]:
                    at = max(0, at - 1)
                case ["f" | "first"]:
                    at = 0
                case ["l" | "last"]:
                    at = last
                case [word] if word.isdecimal():
                    at = whole_number("a move's number", int(word[:20]), 0, last)
                case ["s" | "seat", word] if word.isdecimal():
                    seat = whole_number("a seat", int(word[:20]), 0, len(names) - 1)
                case ["a" | "all"]:
                    seat = "all"
                case ["p" | "play"] if tables[at].to_move is not None:
                    return at
                case ["p" | "play"]:
                    console.print("The game is over here. Go back to take over.")
                case ["q" | "quit" | "exit"]:
                    return None
                case words:
                    raise CardEnvsError(f"{quoted(' '.join(words))} is not a command. {_HELP}")
        except (CardEnvsError, UnicodeDecodeError) as error:
            console.print(Text(str(error), "red"))
        except (EOFError, KeyboardInterrupt):
            console.print()
            return None
