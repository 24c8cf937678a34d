"""Commands for a person to paste."""

import re
import shlex
import subprocess
import sys


def command_line(*words: object) -> str:
    """The words, quoted for this system's shell."""
    quote = _for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _for_windows(word: str) -> str:
    if re.fullmatch(r"[\w./\\:=+-]+", word):
        return word
    # list2cmdline quotes only a word with a space, and the shell also splits at & | , ( and more.
    return subprocess.list2cmdline([f" {word}"]).replace(" ", "", 1)
