"""A Survive! table in text."""

from rich.text import Text

from card_envs.engine.notation import RANK_NAMES
from card_envs.games.survive.view import score, supported
from card_envs.rendering.phrases import SUIT_SYMBOLS
from card_envs.rendering.terminal import card_row, chip, line, page, seat_heading
from card_envs.rendering.viewpoint import Viewpoint


def text(viewpoint: Viewpoint) -> Text:
    far = [row for seat in viewpoint.far_seats() for row in _seat(viewpoint, seat)]
    return page(viewpoint, [far, _middle(viewpoint), _seat(viewpoint, viewpoint.seat)])


def _seat(viewpoint: Viewpoint, seat: int) -> list[Text]:
    pool, safe = viewpoint.view["pools"][seat], {*supported(viewpoint.view), None}
    marked = [chip(card) if card in safe else chip(card).append("!", "bold red") for card in pool]
    warning = "" if safe.issuperset(pool) else "  (! is lost unless supported when the turn ends)"
    return [
        seat_heading(viewpoint, seat, score(pool, "point") + warning),
        line("Own pool", card_row(marked, "empty")),
        line("Hand", card_row(viewpoint.view["hands"][seat], "empty")),
    ]


def _middle(viewpoint: Viewpoint) -> list[Text]:
    view, safe = viewpoint.view, supported(viewpoint.view)
    empty_places = [Text("[  ]", "dim")] * (view["rules"]["common_places"] - len(view["common"]))
    ranges = [
        f"{symbol} {ranks[0]}" + f"–{ranks[-1]}" * (len(ranks) > 1)
        for suit, symbol in SUIT_SYMBOLS.items()
        if (ranks := [rank for rank in RANK_NAMES if rank + suit in safe])
    ]
    return [
        line("Common", card_row([*view["common"], *empty_places])),
        line("Supports", "   ".join(ranges) or "nothing"),
        line("Piles", f"{len(view['draw_pile'])} to draw, {len(view['discards'])} discarded"),
    ]
