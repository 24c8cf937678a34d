"""The kind of matplotlib figure that every plot is drawn on."""

import io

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
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110, metadata={"Software": None})
        return picture.getvalue()
