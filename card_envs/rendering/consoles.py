"""Text for a console that lacks some characters, as one in cp1252 lacks the suits."""

import codecs
import sys

from card_envs.rendering.phrases import SUIT_SYMBOLS

STAND_INS = "card_envs.stand_ins"  # an `errors` mode of any codec

_PLAIN = {
    **{symbol: letter for letter, symbol in SUIT_SYMBOLS.items()},
    **dict.fromkeys("╭╮╰╯┌┐└┘├┤┬┴┼", "+"),
    **dict.fromkeys("─━−–", "-"),
    **dict.fromkeys("░█", "#"),
    **{"│": "|", "▶": ">", "…": "...", "×": "x", "±": "+-", "→": "->"},
}


def _stand_ins(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_PLAIN.get(c) or ascii(c)[1:-1] for c in lacking), error.end


codecs.register_error(STAND_INS, _stand_ins)


def show(text: str) -> None:
    """Print, and leave the caller's standard output as it is set up."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, STAND_INS).decode(encoding))
