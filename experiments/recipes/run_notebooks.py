"""Run notebooks in full, and save them with their outputs. It prints how long each took.

python experiments/recipes/run_notebooks.py [NOTEBOOK...]

A notebook states each finding as a Markdown output, worded around the figures just computed.
These are copied to its first cell, and the plot of the cell tagged "readme" to docs/images/.
"""

import base64
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from card_envs.storage.files import write_file

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
README_PLOT = ROOT / "docs" / "images" / "findings.png"
HEADING = "## Findings\n\n"


def execute(path: Path) -> nbformat.NotebookNode:
    notebook: nbformat.NotebookNode = nbformat.read(path, as_version=4)
    resources = {"metadata": {"path": path.parent}}
    NotebookClient(notebook, timeout=1800, record_timing=False, resources=resources).execute()
    return notebook


def outputs(cells: list[nbformat.NotebookNode], kind: str) -> list[str]:
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    return [data[kind] for data in shown if kind in data]


def opening(notebook: nbformat.NotebookNode) -> str:
    """The first cell, with the findings that the outputs state."""
    introduction = notebook.cells[0].source.partition(HEADING)[0]
    findings = outputs(notebook.cells, "text/markdown")
    return introduction + HEADING + "\n".join(f"- {finding}" for finding in findings)


def main() -> None:
    for path in [Path(name) for name in sys.argv[1:]] or NOTEBOOKS:
        start = time.perf_counter()
        notebook = execute(path)
        notebook.cells[0].source = opening(notebook)
        write_file(path, nbformat.writes(notebook) + "\n")
        tagged = [cell for cell in notebook.cells if "readme" in cell.metadata.get("tags", [])]
        for picture in outputs(tagged, "image/png"):
            write_file(README_PLOT, base64.b64decode(picture))
        print(f"{path.name}: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
