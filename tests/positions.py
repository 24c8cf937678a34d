"""Tables set up at a position. A test names the cards that matter; the rest are out of play.

Other keyword arguments are the game's options.
"""

from card_envs import Table
from card_envs.ruleset import Ruleset
from tests.reference import supply as supply_rules
from tests.reference import survive as survive_rules
from tests.reference.cards import rank, suit


def survive_position(
    *,
    hands,
    pools=None,
    common=(),
    draw_pile=(),
    to_move=0,
    cards_played=0,
    pair_for=None,
    seed=0,
    **options,
):
    """A Survive! table with a seat for each hand. Cards not named are in the discards."""
    position = {
        "game": "survive",
        "rules": dict(Ruleset("survive", {"players": len(hands), **options})),
        "to_move": to_move,
        "hands": [list(hand) for hand in hands],
        "pools": [list(pool) for pool in pools or [()] * len(hands)],
        "common": list(common),
        "draw_pile": list(draw_pile),
        "discards": [],
        "cards_played": cards_played,
        "pair_for": pair_for,
    }
    position["discards"] = _cards_left(survive_rules, position)
    return Table.from_position(position, seed=seed)


def supply_position(
    *,
    hands=((), ()),
    decks=((), ()),
    discards=((), ()),
    barriers=((), ()),
    known=((), ()),
    healths=None,
    jacks=(0, 0),
    phase="play",
    to_move=0,
    turn=None,
    played=(),
    plays_left=None,
    money=None,
    attack=None,
    row=(),
    supply=(),
    row_scrapped=False,
    seed=0,
    **options,
):
    """A Supply table. Arguments in pairs are by seat. Cards not named are in the scrap.

    The counters default to what follows from `played`, with nothing spent, and a hand is known
    whole where its deck is empty.
    """
    rules = dict(Ruleset("supply", options))
    if plays_left is None:
        plays_used = sum(rank(card) != supply_rules.QUEEN for card in played)
        is_playing = phase not in ("spend", "over")
        plays_left = max(rules["plays"] - jacks[to_move] - plays_used, 0) if is_playing else 0
    if money is None:
        money = supply_rules.strength(filter(supply_rules.is_money, played), rules)
    if attack is None:
        has_landed = phase == "over" or (phase == "spend" and not barriers[1 - to_move])
        diamonds = [card for card in played if suit(card) == "D"]
        attack = 0 if has_landed else supply_rules.strength(diamonds, rules)
    starting_healths = rules["health"], rules["health"] + rules["bonus_health"]
    position = {
        "game": "supply",
        "rules": rules,
        "turn": (to_move or 0) if turn is None else turn,
        "to_move": to_move,
        "phase": phase,
        "players": [
            {
                "health": healths[seat] if healths else starting_healths[seat],
                "hand": list(hands[seat]),
                "known": list(known[seat] if decks[seat] else hands[seat]),
                "deck": list(decks[seat]),
                "discard": list(discards[seat]),
                "barriers": [list(barrier) for barrier in barriers[seat]],
                "jacks": jacks[seat],
            }
            for seat in (0, 1)
        ],
        "played": list(played),
        "plays_left": plays_left,
        "money": money,
        "attack": attack,
        "row_scrapped": row_scrapped,
        "row": list(row),
        "supply": list(supply),
        "scrap": [],
    }
    position["scrap"] = _cards_left(supply_rules, position)
    return Table.from_position(position, seed=seed)


def play_all(table, *moves):
    """Play the moves in order, and return the position that they lead to."""
    for move in moves:
        table.play(move)
    return table.position()


def _cards_left(reference, position):
    named = reference.cards_in(position)
    return [card for card in reference.all_cards(position["rules"]) if card not in named]
