"""A Survive! table in text."""

from rich.text import Text

from card_envs.drawing.sight import Sight
from card_envs.drawing.terminal import card_row, chip, line, page, seat_heading
from card_envs.drawing.wording import SUIT_SYMBOLS, counted
from card_envs.names import RANK_NAMES
from card_envs.survive.view import points, supported


def text(sight: Sight) -> Text:
    far = [row for seat in sight.far_seats() for row in _seat(sight, seat)]
    return page(sight, [far, _middle(sight), _seat(sight, sight.seat)])


def _seat(sight: Sight, seat: int) -> list[Text]:
    pool, safe = sight.view["pools"][seat], supported(sight.view)
    marked = [chip(card) if card in safe else chip(card).append("!", "bold red") for card in pool]
    warning = "" if safe.issuperset(pool) else "  (! is lost unless supported when the turn ends)"
    return [
        seat_heading(sight, seat, counted(points(pool), "point") + warning),
        line("Own pool", card_row(marked, "empty")),
        line("Hand", card_row(sight.view["hands"][seat], "empty")),
    ]


def _middle(sight: Sight) -> list[Text]:
    view, safe = sight.view, supported(sight.view)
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
