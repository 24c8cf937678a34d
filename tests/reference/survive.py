"""The rules of Survive! in plain Python, over position dicts. The engine is checked against it."""

from tests.reference.cards import canonical, french_deck, move_card, rank, shares, suit

DEFAULTS = {
    "players": 2,
    "one_card_per_turn": False,
    "pair_to_change": False,
    "one_per_suit": False,
    "cover_same_suit": False,
    "hand_size": 5,
    "common_places": 4,
    "ranks": 13,
}


def all_cards(rules):
    return french_deck(rules["ranks"])


def cards_in(position):
    lists = [*position["hands"], *position["pools"]]
    lists += [position["common"], position["draw_pile"], position["discards"]]
    return [card for cards in lists for card in cards]


def is_supported(card, common):
    return any(suit(shown) == suit(card) and rank(shown) > rank(card) for shown in common)


def lesser_cards(hand, greater, common):
    """The cards that could complete a pair."""
    return [card for card in hand if rank(card) < rank(greater) and is_supported(card, common)]


def may_show(position, card, covered):
    """Whether `card` may go to the common pool, over `covered` or (None) to an empty place."""
    rules, hand = position["rules"], position["hands"][position["to_move"]]
    after = [shown for shown in position["common"] if shown != covered] + [card]
    if len(after) > rules["common_places"]:
        return False
    if rules["cover_same_suit"] and covered and suit(covered) != suit(card):
        return False
    if rules["one_per_suit"] and len({suit(shown) for shown in after}) < len(after):
        return False
    return not rules["pair_to_change"] or bool(lesser_cards(hand, card, after))


def legal_moves(position):
    if position["to_move"] is None:
        return []
    hand, common = position["hands"][position["to_move"]], position["common"]
    if position["pair_for"]:
        return [f"keep {card}" for card in lesser_cards(hand, position["pair_for"], common)]
    moves = [f"keep {card}" for card in hand if is_supported(card, common)]
    moves += [
        f"common {card} over {covered}" if covered else f"common {card}"
        for card in hand
        for covered in [None, *common]
        if may_show(position, card, covered)
    ]
    return moves + (["end"] if position["cards_played"] else [f"discard {card}" for card in hand])


def play(position, move, shuffle=None):
    """The position after a legal move."""
    assert shuffle is None, "Survive! never reshuffles"
    position = canonical(position)
    rules, seat = position["rules"], position["to_move"]
    hand = position["hands"][seat]
    match move.split():
        case ["end"]:
            return end_turn(position)
        case ["discard", card]:
            move_card(card, hand, position["discards"])
            return end_turn(position)
        case ["keep", card]:
            move_card(card, hand, position["pools"][seat])
            position["pair_for"] = None
        case ["common", card, *over]:
            if over:
                move_card(over[1], position["common"], position["discards"])
            move_card(card, hand, position["common"])
            position["pair_for"] = card if rules["pair_to_change"] else None
    position["cards_played"] += 1
    if not position["pair_for"] and (rules["one_card_per_turn"] or not hand):
        end_turn(position)
    return position


def end_turn(position):
    for pool in position["pools"]:
        for card in [card for card in pool if not is_supported(card, position["common"])]:
            move_card(card, pool, position["discards"])
    position["cards_played"] = 0
    hands, pile = position["hands"], position["draw_pile"]
    seats = [(position["to_move"] + step + 1) % len(hands) for step in range(len(hands))]
    if pile:
        hands[seats[0]].append(pile.pop(0))
    position["to_move"] = next((seat for seat in seats if hands[seat]), None)
    return position


def is_truncated(position):
    return False


def returns(position):
    totals = [sum(map(rank, pool)) for pool in position["pools"]]
    if position["to_move"] is not None:
        return [0] * len(totals)
    return shares([seat for seat, total in enumerate(totals) if total == max(totals)], len(totals))


def view(position, seat):
    """All that a seat may know."""
    public = ("to_move", "pools", "common", "discards", "cards_played", "pair_for")
    return canonical(
        {
            **{key: position[key] for key in public},
            "hand": position["hands"][seat],
            "hand_sizes": [len(hand) for hand in position["hands"]],
            "draw_pile_size": len(position["draw_pile"]),
        }
    )
