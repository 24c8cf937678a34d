"""The kind of matplotlib figure that every plot is drawn on."""

import io

from matplotlib.figure import Figure


class Plot(Figure):
    """A figure that a notebook shows, and that needs no display."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110, metadata={"Software": None})
        return picture.getvalue()
