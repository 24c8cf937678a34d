"""The ```python blocks of each page run, in order and in one namespace, as a reader's would."""

import re
import sys
import textwrap
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    text, script = page.read_text(encoding="utf-8"), types.ModuleType("example")
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "a block is not closed as it was opened"
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, script.__name__, script)
    for block in blocks:
        # Blank lines first, so that a traceback points at the page's own line.
        padding = "\n" * text.count("\n", 0, block.start(2))
        exec(compile(padding + textwrap.dedent(block[2]), page, "exec"), vars(script))
