"""The examples for a user's own agent run, small, and use only documented names."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SMALL = {
    "search_player": ("survive", 2, 2),
    "self_play": ("supply", 1, 20),
    "imitation": ("supply", 50, 20),
    "recurrent": ("survive", 2, 20),
    "transformer": ("supply", 1, 20),
    "language_model": ("survive", 2, 0),
}


@pytest.mark.parametrize("name", SMALL)
def test_an_example_runs_to_its_score(name, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"](*SMALL[name])
    assert re.search(r"\d\.\d{3} \(\d\.\d{3} to \d\.\d{3}\) against \w+", capsys.readouterr().out)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_imports_only_what_the_docs_name(path):
    docs = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    imports = re.findall(r"from (card_[\w.]+) import \(?([\w, \n]*?)\)?\n(?! )", path.read_text())
    for module, names in imports:
        for name in [module, *re.findall(r"\w+", names)]:
            assert re.search(rf"\b{re.escape(name)}\b", docs), name
