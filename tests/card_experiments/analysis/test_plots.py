import pandas as pd
import pytest

from card_envs import CardEnvsError
from card_experiments.analysis.plots import plot

ROWS = pd.DataFrame(
    {
        "name": ["$\\bad{$", "b", "$\\bad{$", "b"],
        "size": [2, 1, 2, 1],
        "kind": ["_x", "_x", "y", "y"],
        "mean": [0.1, 0.2, 0.3, 0.4],
    }
).assign(low=lambda rows: rows["mean"] - 0.05, high=lambda rows: rows["mean"] + 0.05)


def test_numbers_make_a_line_for_each_hue():
    figure = plot(ROWS, "size", hue="kind")
    assert [list(line.get_ydata()) for line in figure.axes[0].lines] == [[0.2, 0.1], [0.4, 0.3]]
    assert [text.get_text() for text in figure.legends[0].texts] == ["_x", "y"]


def test_names_stay_text_beside_their_dots():
    figure = plot(ROWS, "name", panels="kind", title="$\\bad{$", percent=True)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert [text.get_text() for text in figure.axes[0].get_yticklabels()] == ["$\\bad{$", "b"]


@pytest.mark.parametrize(("rows", "x"), [(ROWS, "sise"), (ROWS.iloc[:0], "size")])
def test_nothing_to_plot_is_refused(rows, x):
    with pytest.raises(CardEnvsError, match=r"unknown column|at least one row"):
        plot(rows, x)
