"""The docs' tables are current, their links lead somewhere, and their examples run."""

import re
import runpy
import sys
import textwrap
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WITH_EXAMPLES = [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")]
TABLES = runpy.run_path(str(ROOT / "docs" / "tables.py"))


@pytest.mark.parametrize("name", TABLES["PAGES"])
def test_the_generated_tables_are_current(name):
    saved = TABLES["page_path"](name).read_text(encoding="utf-8")
    assert saved == TABLES["current_page"](name), "run: python docs/tables.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    """In order and in one namespace, as a reader's would."""
    text, script = page.read_text(encoding="utf-8"), types.ModuleType("example")
    text = text.replace('"runs/supply"', '"greedy"')  # for the agent that the tutorial trains
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "a block is not closed as it was opened"
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, script.__name__, script)
    for block in blocks:
        # Blank lines first, so that a traceback points at the page's own line.
        padding = "\n" * text.count("\n", 0, block.start(2))
        exec(compile(padding + textwrap.dedent(block[2]), page, "exec"), vars(script))
