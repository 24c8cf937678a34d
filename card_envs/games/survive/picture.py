"""A Survive! table as a scene, and the clicks that make each move."""

from card_envs.engine.notation import RANK_NAMES, SUIT_NAMES
from card_envs.engine.options import Options
from card_envs.games.survive.view import score, supported
from card_envs.rendering import widgets
from card_envs.rendering.colours import ALARM, BLACK, CHALK, FADED, GOLD, GREEN, PANEL, PAPER, VEIL
from card_envs.rendering.phrases import counted, spoken
from card_envs.rendering.scene import Area, Box, Scene, Target, Text, centred, disc
from card_envs.rendering.symbols import pip
from card_envs.rendering.viewpoint import Viewpoint
from card_envs.rendering.widgets import NARROW, WIDE, captioned, panel, pile, spread

POOL, EMPTY_PLACE, DISCARDS = "pool", "empty place", "discards"


def clicks(rules: Options, move: str) -> tuple[str, ...]:
    """The keys of the card and of where it goes; none for a move that needs a button."""
    match move.split():
        case ["keep", card]:
            return card, POOL
        case ["common", card]:
            return card, EMPTY_PLACE
        case ["common", card, "over", covered]:
            return card, covered
        case ["discard", card]:
            return card, DISCARDS
    return ()


def scene(viewpoint: Viewpoint, narrow: bool) -> Scene:
    rivals = viewpoint.far_seats()
    if narrow:
        across, far_height = 1, 104 if len(rivals) == 1 else 50 * len(rivals)
        table, inside = widgets.empty_table(viewpoint, NARROW, 496 + far_height)
        far, middle, chart, pool, hand = inside.rows(far_height, 116, 72, 104, 136, gap=6)
    else:
        across = len(rivals)
        table, inside = widgets.empty_table(viewpoint, WIDE, 640)
        far, centre, near = inside.rows(196, 160, 176, gap=12)
        middle, chart = centre.columns(2, 1, gap=12)
        hand, pool = near.columns(1, 1, gap=12)
    for seat, area in zip(rivals, far.grid(len(rivals), across, gap=6), strict=True):
        _rival(table, area, viewpoint, seat)
    _middle(table, middle, viewpoint)
    _support_chart(table, chart if narrow else panel(table, chart, "Supported cards"), viewpoint)
    _near_hand(table, hand, viewpoint)
    _pool(
        table,
        panel(table, pool, "Own pool", _score(viewpoint, viewpoint.seat)),
        viewpoint,
        viewpoint.seat,
    )
    table.targets.append(Target(POOL, "own pool", pool))
    return table


def _score(viewpoint: Viewpoint, seat: int) -> str:
    return score(viewpoint.view["pools"][seat], "pt")


def _rival(table: Scene, area: Area, viewpoint: Viewpoint, seat: int) -> None:
    active = viewpoint.view["to_move"] == seat
    name, points, cards = (
        viewpoint.names[seat],
        _score(viewpoint, seat),
        viewpoint.view["hands"][seat],
    )
    if area.height < 60:  # a phone gives each of several rivals one line
        table.add(Box(area, PANEL, 8, GOLD if active else None, 2))
        label, hand, pool = area.inset(8, 4, 4).columns(*((4, 5, 7) if any(cards) else (4, 2, 10)))
        name_line, score_line = label.rows(1, 1, gap=0)
        widgets.write(table, name_line, name, 13, GOLD if active else CHALK, bold=True)
        widgets.write(table, score_line, points, 13)
    elif (inside := panel(table, area, name, points, active)).width > 2.4 * inside.height:
        hand, pool = inside.columns(1, 1, gap=24)
        hand, pool = captioned(table, hand, "Hand"), captioned(table, pool, "Own pool")
    else:
        hand, pool = inside.rows(2, 3, gap=5)
    spread(table, hand, cards, fan=not any(cards))
    _pool(table, pool, viewpoint, seat)


def _pool(table: Scene, area: Area, viewpoint: Viewpoint, seat: int) -> None:
    """Cards that have lost their support, and will go when the turn ends, are veiled."""
    safe, cards = supported(viewpoint.view), viewpoint.view["pools"][seat]
    if not cards:
        widgets.hollow(table, widgets.card_place(area))
    for card, place in spread(table, area, cards).items():
        if card not in safe:
            table.add(widgets.over_card(place, VEIL, ALARM))


def _near_hand(table: Scene, area: Area, viewpoint: Viewpoint) -> None:
    """A dot marks each card that could be kept."""
    cards, safe = viewpoint.view["hands"][viewpoint.seat], supported(viewpoint.view)
    active = viewpoint.view["to_move"] == viewpoint.seat
    inside = panel(
        table, area, viewpoint.names[viewpoint.seat], counted(len(cards), "card"), active
    )
    for card, place in widgets.hand(table, inside.inset(0, 0, 6), cards).items():
        if card in safe:
            table.add(disc(place.centre[0], place.bottom + 6, 3.5, GREEN))


def _middle(table: Scene, area: Area, viewpoint: Viewpoint) -> None:
    view = viewpoint.view
    left, centre, right = area.columns(1, 4, 1, gap=6)
    pile(table, left.inset(0, 22, 4), view["draw_pile"], "Draw")
    place = pile(table, right.inset(0, 22, 4), view["discards"], "Discards")
    table.targets.append(Target(DISCARDS, "discards", place))
    places = view["rules"]["common_places"]
    cells = panel(table, centre, "Common pool").grid(places, places, gap=5)
    for cell, card in zip(cells, [*view["common"], *[""] * places], strict=False):
        place = widgets.card_place(cell)
        widgets.lay(table, card, place)
        if card is None:
            continue
        label = f"{spoken(card)} in the common pool" if card else "empty place in the common pool"
        table.targets.append(Target(card or EMPTY_PLACE, label, place))


def _support_chart(table: Scene, area: Area, viewpoint: Viewpoint) -> None:
    """A row for each suit, in which the supported ranks are lit."""
    safe = supported(viewpoint.view)
    ranks = RANK_NAMES[: viewpoint.view["rules"]["ranks"] - 1]
    for suit, row in zip(SUIT_NAMES, area.grid(4, 1, gap=2), strict=True):
        badge, *cells = row.grid(len(ranks) + 1, len(ranks) + 1, gap=2)
        table.add(Box(badge, PAPER, 3), centred(pip(suit), *badge.centre, 13))
        for rank, cell in zip(ranks, cells, strict=True):
            lit = rank + suit in safe
            table.add(
                Box(cell, GREEN if lit else PANEL, 3),
                Text(*cell.centre, rank, 12, BLACK if lit else FADED + "90", "middle", lit),
            )
