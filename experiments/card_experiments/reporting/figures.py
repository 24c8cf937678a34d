"""The matplotlib figure that every plot is drawn on, and saving it."""

import io
import warnings

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from card_envs.errors import printable


def shortened(name: str, room: int) -> str:
    """Paths mostly differ in the middle or at the end."""
    return name if len(name) <= room else f"{name[:8]}…{name[9 - room :]}"


class Plot(Figure):
    """A figure that a notebook shows, and that needs no display."""

    def keep_text_as_text(self) -> None:
        """Call it when all is drawn: a $ in a user's title or name is not a formula."""
        for text in self.findobj(Text):
            text.set_parse_math(False)
            text.set_text("\n".join(map(printable, text.get_text().split("\n"))))

    def _repr_png_(self) -> bytes:
        return picture_of(self, dpi=110)


def picture_of(figure: Figure, dpi: int, file_format: str = "png") -> bytes:
    """The contents of a PNG or PDF file."""
    picture, metadata = io.BytesIO(), {"Software": None} if file_format == "png" else None
    # Many journals refuse Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # of a user's name
        figure.savefig(picture, format=file_format, dpi=dpi, metadata=metadata)
    return picture.getvalue()
