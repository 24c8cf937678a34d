"""A Supply table in text."""

from rich.text import Text

from card_envs.games.supply.view import phases, price, strength
from card_envs.rendering.phrases import counted
from card_envs.rendering.terminal import card_row, chip, line, page, seat_heading
from card_envs.rendering.viewpoint import Viewpoint


def text(viewpoint: Viewpoint) -> Text:
    far, near = _player(viewpoint, viewpoint.far_seats()[0]), _player(viewpoint, viewpoint.seat)
    return page(viewpoint, [far, _middle(viewpoint), near])


def _player(viewpoint: Viewpoint, seat: int) -> list[Text]:
    player = viewpoint.view["players"][seat]
    note = f"health {player['health']}, deck {len(player['deck'])}"
    note += f", discard pile {len(player['discard'])}"
    if player["jacks"]:
        note += f", owes {counted(player['jacks'], 'discard')}"
    barriers = [
        Text.assemble(*map(chip, cards), (f"={strength(viewpoint.view, cards)} ", "bold cyan"))
        for cards in player["barriers"]
    ]
    return [
        seat_heading(viewpoint, seat, note),
        line("Barriers", card_row(barriers, across=5)),
        line("Hand", card_row(player["hand"], "empty")),
    ]


def _middle(viewpoint: Viewpoint) -> list[Text]:
    view, limit = viewpoint.view, viewpoint.view["rules"]["max_turns"]
    costs = {card: price(view, card) for card in view["row"] if card}
    for_sale = [
        chip(card).append(f" ${cost} ", "bold yellow" if cost <= view["money"] else "dim")
        for card, cost in costs.items()
    ]
    steps = Text(" > ", "dim").join(
        Text(f"[{name}]", "not dim bold yellow") if name == view["phase"] else Text(name)
        for name in phases(view)
    )
    pools = Text.assemble(
        (f"money {view['money']}", "yellow"),
        (f"   attack {view['attack']}", "red"),
        f"   {counted(view['plays_left'], 'play')} left",
    )
    return [
        line("Row", card_row([*for_sale, *[None] * view["row"].count(None)], "empty")),
        line("Piles", f"{len(view['supply'])} in the supply, {len(view['scrap'])} scrapped"),
        line("Turn", Text(f"{min(view['turn'] + 1, limit):,} of {limit:,}   ") + steps),
        line("Played", card_row(view["played"], "nothing")),
        line("Pools", pools),
    ]
