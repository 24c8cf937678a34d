"""A table in plain words, for logs, screen readers and language models."""

from collections.abc import Sequence

from card_envs.rendering.outline import Item, seat_items, table_items
from card_envs.rendering.phrases import capitalised, counted, spoken
from card_envs.rendering.viewpoint import Viewpoint


def in_words(viewpoint: Viewpoint, heading: str, moves: Sequence[str]) -> str:
    """`moves` are the legal ones, if the observer may know them."""
    view, narration = viewpoint.looks.outline(viewpoint.view), viewpoint.looks.narration
    sections = {"Table": table_items(view)}
    for seat in (viewpoint.seat, *viewpoint.far_seats()):
        sections[viewpoint.names[seat]] = seat_items(view, seat)
    blocks = [[f"{heading} {viewpoint.status}."]]
    blocks += [[f"{name}:", *map(_line, items)] for name, items in sections.items() if items]
    if moves:
        blocks.append([spoken(narration.prompt(viewpoint.view, moves)), "Legal moves:"])
        for move in moves:
            label = narration.label(viewpoint.view, move)
            blocks[-1].append(f"  {move}" + f" ({spoken(label)})" * (label != capitalised(move)))
    return "\n\n".join("\n".join(block) for block in blocks)


def _line(item: Item) -> str:
    if item.cards is None:
        return f"  {item.label}: {item.words}"
    named = [spoken(card) or "nothing" for card in item.cards if card is not None]
    if hidden := len(item.cards) - len(named):
        named.append(counted(hidden, "hidden card"))
    return f"  {item.label}: {', '.join(named) or 'none'}"
