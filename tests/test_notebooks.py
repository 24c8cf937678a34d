import runpy
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest

recipe = SimpleNamespace(
    **runpy.run_path(Path(__file__).parents[1] / "experiments" / "recipes" / "run_notebooks.py")
)
SLOW_BUT_ONE = [
    pytest.param(path, marks=() if path.stem == "2_survive" else pytest.mark.slow)
    for path in recipe.NOTEBOOKS
]


@pytest.mark.parametrize("path", SLOW_BUT_ONE, ids=lambda path: path.stem)
def test_a_notebook_runs_on_a_small_sample(path, monkeypatch):
    monkeypatch.setenv("NOTEBOOK_SCALE", "0.03")
    saved, fresh = nbformat.read(path, as_version=4), recipe.execute(path)
    for kind in ("text/markdown", "image/png"):
        assert len(recipe.outputs(fresh.cells, kind)) == len(recipe.outputs(saved.cells, kind)) > 0


@pytest.mark.parametrize("path", recipe.NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_opens_with_the_findings_of_its_saved_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    assert notebook.cells[0].source == recipe.opening(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [out for cell in code for out in cell.outputs if out.get("name") == "stderr"]
