"""A Survive! position that fits a view."""

from collections.abc import Mapping

from card_envs.engine.cards import ranks_below
from card_envs.engine.dealing import Cards, Dealer
from card_envs.engine.notation import read_card
from card_envs.engine.reading import Position, as_set, read_list, read_object, require
from card_envs.engine.streams import derived_seed
from card_envs.games.survive.options import MAX_PLAYERS
from card_envs.games.survive.positions import FORMAT
from card_envs.games.survive.rules import lesser_cards
from card_envs.ruleset import Ruleset

_TRIES = 1000  # to deal a hidden hand that can complete its pair


def deal_view(view: Position, seed: int) -> Position:
    given = read_object("the view", view, ["game", "hands"], ["rules", "version", *FORMAT.keys])
    for attempt in range(_TRIES):
        position = _dealt(given, derived_seed(seed, attempt))
        if not _cannot_complete_pair(position):
            break
    return position


def _dealt(given: Position, seed: int) -> Position:
    typed_hands = read_list("hands", given["hands"])
    rules = _rules(given, len(typed_hands))
    dealer, places = Dealer(ranks_below(rules["ranks"]), seed), {}

    def read(what: str, typed: object) -> Cards:
        places[what] = dealer.read(what, typed)
        return places[what]

    def by_seat(key: str) -> list[Cards]:
        typed = read_list(key, given.get(key, [None] * rules.players), rules.players)
        return [read(f"{key}[{seat}]", cards) for seat, cards in enumerate(typed)]

    found: Position = {key: by_seat(key) for key in ("hands", "pools")}
    found |= {key: read(key, given.get(key)) for key in ("common", "discards", "draw_pile")}
    to_move = given["to_move"] if "to_move" in given else _only_named_hand(found["hands"])
    left_out = [
        *(hand for hand, typed in zip(found["hands"], typed_hands, strict=True) if typed is None),
        *(found[key] for key in ("draw_pile", "discards") if given.get(key) is None),
    ]
    require(
        None not in typed_hands or len(left_out) == 1,
        "a hand can be null only if it follows from the rest: give its number of cards",
    )
    dealer.deal(places, next(iter(left_out), None))
    pair_for = given.get("pair_for")
    defaults = {"pair_for": None, "cards_played": 1 if pair_for else 0}
    return {**defaults, **given, **found, "rules": dict(rules), "to_move": to_move}


def _rules(given: Position, hands: int) -> Ruleset:
    """The number of players follows from the hands."""
    require(2 <= hands <= MAX_PLAYERS, f"hands must have 2 to {MAX_PLAYERS} entries, one a seat")
    stated: Mapping[str, int] = Ruleset(given["game"]).read_changes(given.get("rules") or {})
    return Ruleset(given["game"], {"players": hands, **stated})


def _only_named_hand(hands: list[Cards]) -> int:
    named = [seat for seat, hand in enumerate(hands) if hand and all(hand)]
    require(len(named) == 1, "the view lacks 'to_move', which it needs unless one hand is named")
    return named[0]


def _cannot_complete_pair(position: Position) -> bool:
    if position["pair_for"] is None or position["to_move"] not in range(len(position["hands"])):
        return False
    hand, common = position["hands"][int(position["to_move"])], position["common"]
    greater = read_card(position["pair_for"])
    return not lesser_cards(as_set(map(read_card, hand)), greater, as_set(map(read_card, common)))
