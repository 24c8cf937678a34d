"""A Supply table as a scene, and the clicks that make each move."""

from card_envs.engine.options import Options
from card_envs.games.supply.view import barrier_name, phases, price, strength
from card_envs.rendering import widgets
from card_envs.rendering.colours import ALARM, BLACK, CHALK, FADED, GOLD, GREEN, PANEL
from card_envs.rendering.phrases import counted, spoken
from card_envs.rendering.scene import Area, Box, Scene, Target, Text, centred
from card_envs.rendering.symbols import SHIELD
from card_envs.rendering.viewpoint import Viewpoint
from card_envs.rendering.widgets import NARROW, WIDE, captioned, panel, pile, spread

PLAYED, SCRAP, OWN_DISCARD, RIVAL_DISCARD = "played", "scrap", "own discard", "rival discard"
_DESTINATIONS = {
    "play": PLAYED,
    "scrap": SCRAP,
    "discard": OWN_DISCARD,
    "buy": OWN_DISCARD,
    "pick": RIVAL_DISCARD,
    "break": RIVAL_DISCARD,
}


def clicks(rules: Options, move: str) -> tuple[str, ...]:
    """The keys of the card and of where it goes; none for a move that needs a button."""
    verb, _, card = move.partition(" ")
    if verb == "break" and rules["scrap_barriers"]:
        return card, SCRAP
    return () if card in ("", "row") else (card, _DESTINATIONS[verb])


def scene(viewpoint: Viewpoint, narrow: bool) -> Scene:
    if narrow:
        table, inside = widgets.empty_table(viewpoint, NARROW, 666)
        far, row, steps, turn, near = inside.rows(168, 126, 22, 96, 186, gap=6)
    else:
        table, inside = widgets.empty_table(viewpoint, WIDE, 640)
        far, steps, centre, near = inside.rows(170, 24, 180, 170, gap=10)
        row, turn = centre.columns(3, 2, gap=10)
    _player(table, far, viewpoint, viewpoint.far_seats()[0], narrow)
    _phase_steps(table, steps, viewpoint)
    _row(table, row, viewpoint)
    _this_turn(table, turn, viewpoint)
    _player(table, near, viewpoint, viewpoint.seat, narrow)
    return table


def _player(table: Scene, area: Area, viewpoint: Viewpoint, seat: int, narrow: bool) -> None:
    player, is_near = viewpoint.view["players"][seat], seat == viewpoint.seat
    owed = f"owes {counted(player['jacks'], 'discard')}" if player["jacks"] else ""
    inside = panel(table, area, viewpoint.names[seat], owed, viewpoint.view["to_move"] == seat)
    if narrow:
        front, back = inside.rows(2, 3, gap=4) if is_near else inside.rows(1, 1, gap=4)[::-1]
        health, barriers = front.columns(1, 4)
        hand, deck, discard = back.columns(4.2, 1, 1, gap=4)
    else:
        health, hand, deck, discard, barriers = inside.columns(1, 4.7, 0.8, 0.8, 3.2, gap=14)
        health, hand = health.inset(0, 28, 38), captioned(table, hand, "Hand")
    _counter(table, health, player["health"], "Health", GREEN if player["health"] > 0 else ALARM)
    widgets.hand(table, hand, player["hand"])
    pile(table, deck, player["deck"], "Deck")
    place = pile(table, discard, player["discard"], "Discard")
    key, whose = (OWN_DISCARD, "own") if is_near else (RIVAL_DISCARD, "opponent's")
    table.targets.append(Target(key, f"{whose} discard pile", place))
    _barriers(
        table, barriers if narrow else captioned(table, barriers, "Barriers"), viewpoint, seat
    )


def _counter(table: Scene, area: Area, number: int, name: str, colour: str) -> None:
    (x, y), digits = area.centre, str(number)
    size = min(34, 0.52 * area.height, 1.5 * area.width / len(digits))
    table.add(
        Box(area, PANEL, 8),
        Text(x, y - 7, digits, size, colour, "middle", bold=True),
        Text(x, y + size / 2 + 1, name, 12, FADED, "middle"),
    )


def _barriers(table: Scene, area: Area, viewpoint: Viewpoint, seat: int) -> None:
    """Each barrier is its cards, under a shield that bears its strength."""
    barriers = viewpoint.view["players"][seat]["barriers"]
    if not barriers:
        widgets.write(table, area, "no barrier", 12, FADED + "90", "middle")
        return
    across = len(barriers) if len(barriers) <= 4 else -(-len(barriers) // 2)
    for cards, cell in zip(barriers, area.grid(len(barriers), across, gap=3), strict=True):
        size = min(36, max(22, 0.4 * cell.height))
        room = Area(cell.x, cell.y, cell.width - size / 4, cell.height - size / 5)
        places = list(spread(table, room, cards, fan=True).values())
        last, blocks, name = places[-1], strength(viewpoint.view, cards), barrier_name(cards)
        x, y = last.right - size / 4, last.bottom + size / 5 - size / 2
        number = Text(x, y - size / 16, str(blocks), 0.48 * size, CHALK, "middle", bold=True)
        table.add(centred(SHIELD, x, y, size), number)
        left, top = places[0].x, places[0].y
        whole = Area(left, top, x + size / 2 - left, y + size / 2 - top)
        table.targets.append(Target(name, f"barrier {spoken(name)}, strength {blocks}", whole))


def _phase_steps(table: Scene, area: Area, viewpoint: Viewpoint) -> None:
    names = phases(viewpoint.view)
    for name, cell in zip(names, area.grid(len(names), len(names), gap=4), strict=True):
        now = name == viewpoint.view["phase"]
        table.add(
            Box(cell, GOLD if now else PANEL, cell.height / 2),
            Text(*cell.centre, name.title(), 13, BLACK if now else FADED, "middle", now),
        )


def _row(table: Scene, area: Area, viewpoint: Viewpoint) -> None:
    """The cards for sale. A price is gold when the money pool covers it."""
    view, size = viewpoint.view, viewpoint.view["rules"]["row_size"]
    inside = panel(table, area, "The row", "scrapped this turn" if view["row_scrapped"] else "")
    supply, *cells, scrap = inside.columns(1, *[1] * size, 1, gap=4)
    pile(table, supply.inset(4, 0, 0), view["supply"], "Supply")
    place = pile(table, scrap.inset(4, 0, 0), view["scrap"], "Scrap")
    table.targets.append(Target(SCRAP, "scrap heap", place))
    for cell, card in zip(cells, [*view["row"], *[""] * size], strict=False):
        place = widgets.card_place(cell.inset(0, 0, 24))
        widgets.lay(table, card, place)
        if not card:
            continue
        cost = price(view, card)
        covered = cost <= view["money"]
        width = min(40, cell.width)
        tag = Area(place.centre[0] - width / 2, place.bottom + 5, width, 19)
        table.add(
            Box(tag, GOLD if covered else PANEL, 9.5),
            Text(*tag.centre, f"${cost}", 13, BLACK if covered else CHALK, "middle", bold=True),
        )
        table.targets.append(Target(card, f"{spoken(card)}, price {cost}", place))


def _this_turn(table: Scene, area: Area, viewpoint: Viewpoint) -> None:
    view = viewpoint.view
    limit = view["rules"]["max_turns"]
    note = f"turn {min(view['turn'] + 1, limit):,} of {limit:,}"
    inside = panel(table, area, "Played", note)
    if inside.height > 120:
        cards, counters = inside.rows(2, 1, gap=4)
    else:
        cards, counters = inside.columns(5, 4)
    if not view["played"]:
        widgets.hollow(table, widgets.card_place(cards))
    spread(table, cards, view["played"])
    money, attack, plays = counters.grid(3, 3, gap=4)
    _counter(table, money, view["money"], "Money", GOLD)
    _counter(table, attack, view["attack"], "Attack", ALARM)
    _counter(table, plays, view["plays_left"], "Plays", CHALK)
    table.targets.append(Target(PLAYED, "played cards", area))
