"""The pieces of a table drawn in text, and their ANSI form."""

from collections.abc import Iterable, Sequence

from rich.color import ColorSystem
from rich.console import Console
from rich.text import Text

from card_envs.engine.notation import CARD_NAMES
from card_envs.rendering.colours import ink_of
from card_envs.rendering.outline import Item, seat_items, table_items
from card_envs.rendering.phrases import with_symbols
from card_envs.rendering.viewpoint import Card, Viewpoint

_LABEL_WIDTH = 12


def chip(card: Card) -> Text:
    if card is None:
        return Text("░░░", "bright_white on blue")
    if not card:
        return Text(" - ", "dim")
    if card not in CARD_NAMES:
        return Text(f" {card} ", f"bold grey100 on {ink_of(card)}")
    ink = "red3" if card[-1] in "HD" else "grey0"
    return Text(f" {with_symbols(card)} ", f"bold {ink} on grey100")


def card_row(cards: Iterable[Card | Text], if_none: str = "none", across: int = 10) -> Text:
    """Cards side by side, on more lines if they are many."""
    chips = [card if isinstance(card, Text) else chip(card) for card in cards]
    starts = range(0, len(chips), across)
    rows = [Text(" ").join(chips[start : start + across]) for start in starts]
    return Text("\n" + " " * _LABEL_WIDTH).join(rows) if rows else Text(if_none, "dim")


def line(label: str, content: Text | str) -> Text:
    return Text.assemble((f"  {label} ".ljust(_LABEL_WIDTH), "dim"), content)


def seat_heading(viewpoint: Viewpoint, seat: int, note: str) -> Text:
    to_move = viewpoint.view["to_move"] == seat
    name = Text("▶ " * to_move + viewpoint.names[seat], "bold yellow" if to_move else "bold")
    return Text.assemble(name, f"  {note}")


def page(viewpoint: Viewpoint, blocks: Iterable[Sequence[Text]]) -> Text:
    heading = Text.assemble(
        (viewpoint.title, "bold green"), "  ", (viewpoint.status, "bold yellow")
    )
    return Text("\n\n").join(Text("\n").join(block) for block in ([heading], *blocks))


def any_table(viewpoint: Viewpoint) -> Text:
    """The text of a game that writes none of its own."""
    view = viewpoint.looks.outline(viewpoint.view)

    def lines(items: Sequence[Item]) -> list[Text]:
        numbers = [f"{item.label}: {item.words}" for item in items if item.cards is None]
        places = [line(i.label, _cards_or_count(i.cards)) for i in items if i.cards is not None]
        return places + [Text("  " + "   ".join(numbers))] * bool(numbers)

    def seat(number: int) -> list[Text]:
        return [seat_heading(viewpoint, number, ""), *lines(seat_items(view, number))]

    far = [row for number in viewpoint.far_seats() for row in seat(number)]
    return page(viewpoint, filter(None, [far, lines(table_items(view)), seat(viewpoint.seat)]))


def _cards_or_count(cards: Sequence[Card]) -> Text | str:
    return card_row(cards) if any(cards) or len(cards) <= 10 else f"{len(cards)} face down"


def to_ansi(text: Text) -> str:
    """Text with colour codes, whatever terminal this process has or lacks."""
    return "".join(
        style.render(piece, color_system=ColorSystem.EIGHT_BIT) if style else piece
        for piece, style, _ in text.render(Console())
    )
