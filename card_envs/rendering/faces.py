"""The faces and the back of the playing cards."""

import functools

from card_envs.engine.cards import DECK
from card_envs.engine.notation import CARD_NAMES
from card_envs.rendering.colours import BLACK, BLUE, CARD_EDGE, GOLD, PAPER, RED, SKIN, ink_of
from card_envs.rendering.phrases import name_in_words
from card_envs.rendering.scene import Area, Box, Figure, Mark, Placed, Polygon, Text, centred, disc
from card_envs.rendering.symbols import pip, suit_colour

WIDTH, HEIGHT, CORNER = 72, 100, 6
_WHOLE = Area(0, 0, WIDTH, HEIGHT)
_SUITED = CARD_NAMES[:DECK]
_BLANK = Box(_WHOLE, PAPER, CORNER, CARD_EDGE)

# For each number, the heights of the pips in the two side columns, and in the middle one.
_PIP_HEIGHTS: dict[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "2": ((), (22, 78)),
    "3": ((), (22, 50, 78)),
    "4": ((22, 78), ()),
    "5": ((22, 78), (50,)),
    "6": ((22, 50, 78), ()),
    "7": ((22, 50, 78), (36,)),
    "8": ((22, 50, 78), (36, 64)),
    "9": ((19, 39, 61, 81), (50,)),
    "10": ((19, 39, 61, 81), (29, 71)),
}


@functools.cache
def face(card: str) -> Figure:
    if card not in _SUITED:
        return _JOKER if card in CARD_NAMES else _named_face(card)
    rank, suit = card[:-1], card[-1]
    size = 14 if rank == "10" else 17
    number = Text(10.5, 12, rank, size, suit_colour(suit), "middle", bold=True)
    index = Figure(f"index-{card}", 21, 34, (number, centred(pip(suit), 10.5, 27, 11)))
    return Figure(f"card-{card}", WIDTH, HEIGHT, (_BLANK, *_middle(rank, suit), *_twice(index)))


@functools.cache
def plain_face(card: str) -> Figure:
    """A face that stays legible when small: a large index and nothing fine."""
    if card not in _SUITED:
        return _JOKER if card in CARD_NAMES else _named_face(card)
    rank, suit = card[:-1], card[-1]
    marks = (
        _BLANK,
        Text(19, 20, rank, 28 if rank == "10" else 33, suit_colour(suit), "middle", bold=True),
        centred(pip(suit), 19, 49, 24),
        centred(pip(suit), 51, 78, 30),
    )
    return Figure(f"plain-{card}", WIDTH, HEIGHT, marks)


def _named_face(card: str) -> Figure:
    """The name in words, of which a first colour tints the card. Its start is also an index."""
    words, ink = name_in_words(card), ink_of(card)
    index = words[-1] if words[-1].isdecimal() else "".join(word[0] for word in words)
    lines = words if len(words) <= 3 else [words[0], words[1], "".join(words[2:])]
    size = min(20, 100 / max(map(len, lines)))
    marks: tuple[Mark, ...] = (
        _BLANK,
        Box(_WHOLE.inset(3), ink, 4),
        Text(7, 19, index[:3], 26 if len(index) < 3 else 18, PAPER, bold=True),
        *(
            Text(
                36, 65 + (size + 1) * (n - (len(lines) - 1) / 2), line, size, PAPER, "middle", True
            )
            for n, line in enumerate(lines)
        ),
    )
    return Figure(f"named-{card.encode().hex()}", WIDTH, HEIGHT, marks)


def _twice(figure: Figure, x: float = 0, y: float = 0) -> tuple[Placed, Placed]:
    """A figure and its twin at the other end of the card."""
    far_x, far_y = WIDTH - x - figure.width, HEIGHT - y - figure.height
    return Placed(figure, x, y), Placed(figure, far_x, far_y, upside_down=True)


def _middle(rank: str, suit: str) -> list[Mark]:
    if rank == "A":
        return [centred(pip(suit), 36, 50, 34)]
    if rank in _PIP_HEIGHTS:
        sides, middle = _PIP_HEIGHTS[rank]
        spots = [(x, y) for y in sides for x in (26.5, 45.5)] + [(36, y) for y in middle]
        return [centred(pip(suit), x, y, 13, upside_down=y > 50) for x, y in spots]
    frame = Area(19, 9, 34, 82)
    portrait = _twice(_portrait(rank, suit), frame.x, frame.y)
    return [Box(frame, "#fbf1d3", 2), *portrait, Box(frame, None, 2, BLUE, 0.8)]


def _portrait(rank: str, suit: str) -> Figure:
    """The upper half of a court card."""
    robe, trim = (RED, BLUE) if suit in "HD" else (BLUE, RED)
    hair = {"J": "#8a5a2b", "Q": "#c9822b", "K": "#a9a9b2"}[rank]
    marks: list[Mark] = [
        Polygon(((0, 41), (1, 32), (11, 26), (23, 26), (33, 32), (34, 41)), robe),
        Polygon(((9, 27), (25, 27), (20, 41), (14, 41)), GOLD),
        Polygon(((12, 27), (22, 27), (18.5, 41), (15.5, 41)), trim),
        Box(Area(8.5, 10, 17, 20 if rank == "Q" else 14), hair, 5),
        Box(Area(11, 10, 12, 16), SKIN, 6),
        centred(pip(suit, PAPER), 6.5, 36, 6),
        centred(pip(suit, PAPER), 27.5, 36, 6),
    ]
    if rank == "K":
        beard = ((11, 20), (14, 21.5), (17, 20.3), (20, 21.5), (23, 20), (22, 26), (17, 31))
        crown = ((10, 13), (7, 3), (13, 8), (17, 2), (21, 8), (27, 3), (24, 13))
        marks += [Polygon((*beard, (12, 26)), hair), Polygon(crown, GOLD), disc(17, 9.5, 1.5, trim)]
    elif rank == "Q":
        tiara = ((10, 13), (10, 7), (14, 9.5), (17, 5), (20, 9.5), (24, 7), (24, 13))
        pearls = [disc(x, y, 1.5, trim) for x, y in ((10, 6), (17, 4), (24, 6))]
        marks += [Polygon(tiara, GOLD), *pearls]
    else:
        feather = Polygon(((20, 9), (24, 3), (31, 2), (27, 7)), GOLD)
        marks += [feather, Polygon(((7, 13), (11, 6), (22, 6), (26, 13)), robe)]
    marks += [disc(14.5, 17, 0.9, BLACK), disc(19.5, 17, 0.9, BLACK)]
    marks.append(Box(Area(15.2, 22, 3.6, 1.1), RED, 0.5))
    return Figure(f"portrait-{rank}{suit}", 34, 41, tuple(marks))


_JOKER = Figure(
    "card-joker",
    WIDTH,
    HEIGHT,
    (
        _BLANK,
        *(
            Text(9, 11 + 12 * n, letter, 12, BLUE, "middle", True)
            for n, letter in enumerate("JOKER")
        ),
        Polygon(((22, 82), (32, 66), (50, 66), (60, 82), (48, 77), (41, 87), (34, 77)), BLUE),
        disc(41, 58, 13, SKIN),
        Polygon(((28, 53), (20, 30), (37, 42), (41, 53)), RED),
        Polygon(((54, 53), (62, 30), (45, 42), (41, 53)), RED),
        Polygon(((34, 53), (41, 21), (48, 53)), BLUE),
        *(disc(x, y, 3, GOLD) for x, y in ((20, 29), (41, 20), (62, 29))),
        *(disc(x, 58, 1.4, BLACK) for x in (36, 46)),
        Polygon(((35, 63), (41, 65), (47, 63), (44, 67), (38, 67)), RED),
    ),
)

BACK = Figure(
    "card-back",
    WIDTH,
    HEIGHT,
    (
        _BLANK,
        Box(_WHOLE.inset(4), BLUE, 3),
        *(
            centred(pip("D", "#6f8fd0"), 16 + 10 * column, 15 + 7 * row, 11)
            for row in range(11)
            for column in range(row % 2, 5, 2)
        ),
        Box(_WHOLE.inset(7), None, 2, "#b9c9ee", 0.8),
    ),
)
