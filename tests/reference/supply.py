"""The rules of Supply in plain Python, over position dicts. The engine is checked against it."""

from tests.reference.cards import canonical, french_deck, move_card, rank, shares, suit

DEFAULTS = {
    "jack_picks": False,
    "ace_value": 1,
    "jack_value": 1,
    "queen_value": 10,
    "king_value": 10,
    "king_heal": 5,
    "special_cost": 15,
    "health": 30,
    "jokers": False,
    "merge_barriers": False,
    "scrap_barriers": False,
    "max_turns": 200,
    "hand_size": 5,
    "row_size": 5,
    "plays": 3,
    "bonus_health": 0,
    "bonus_money": 0,
}
JOKER, ACE, JACK, QUEEN, KING = 0, 1, 11, 12, 13
VALUE_OPTIONS = {ACE: "ace_value", JACK: "jack_value", QUEEN: "queen_value", KING: "king_value"}


def all_cards(rules):
    cards = [card for card in french_deck() if card not in ("AS", "AC")]
    return cards + (["joker1", "joker2"] if rules["jokers"] else [])


def cards_in(position):
    lists = [position[key] for key in ("played", "row", "supply", "scrap")]
    for player in position["players"]:
        lists += [player["hand"], player["deck"], player["discard"], *player["barriers"]]
    return [card for cards in lists for card in cards]


def is_special(card):
    return rank(card) in (JOKER, ACE, JACK, QUEEN, KING)


def is_money(card):
    return suit(card) in ("S", "C")


def value(card, rules):
    return rules[VALUE_OPTIONS[rank(card)]] if rank(card) in VALUE_OPTIONS else rank(card)


def cost(card, rules):
    return rules["special_cost"] if is_special(card) else rank(card)


def strength(barrier, rules):
    return sum(value(card, rules) for card in barrier)


def sides(position):
    """The player to move, and their opponent."""
    return position["players"][position["to_move"]], position["players"][1 - position["to_move"]]


def legal_moves(position):
    if position["phase"] == "over":
        return []
    player, opponent = sides(position)
    match position["phase"]:
        case "discard" | "play" as verb:
            return [f"{verb} {card}" for card in player["hand"]]
        case "scrap":
            return [f"scrap {card}" for card in player["hand"]] + ["skip"]
        case "pick":
            return [f"pick {card}" for card in opponent["hand"]]
    rules, row = position["rules"], position["row"]
    moves = [f"buy {card}" for card in row if cost(card, rules) <= position["money"]]
    moves += [
        f"break {max(barrier, key=rank)}"
        for barrier in opponent["barriers"]
        if strength(barrier, rules) <= position["attack"]
    ]
    is_clogged = sum(map(is_money, row)) >= 3 or sum(map(is_special, row)) >= 3
    if is_clogged and position["supply"] and not position["row_scrapped"]:
        moves.append("scrap row")
    return [*moves, "end"]


def play(position, move, shuffle=None):
    """The position after a legal move. `shuffle` is the new deck, if the move reshuffles."""
    position = canonical(position)
    player, opponent = sides(position)
    shuffles = [] if shuffle is None else [shuffle]
    match move.split():
        case ["discard", card]:
            move_card(card, player["hand"], player["discard"])
            player["jacks"] -= 1
            go_to_discard(position)
        case ["play", card]:
            play_card(position, card, shuffles)
        case ["skip"]:
            go_to_play(position)
        case ["scrap", "row"]:
            position["scrap"] += position["row"]
            position.update(row=[], row_scrapped=True)
            fill_row(position)
        case ["scrap", card]:
            move_card(card, player["hand"], position["scrap"])
            go_to_play(position)
        case ["pick", card]:
            move_card(card, opponent["hand"], opponent["discard"])
            go_to_play(position)
        case ["buy", card]:
            position["money"] -= cost(card, position["rules"])
            move_card(card, position["row"], player["discard"])
            fill_row(position)
        case ["break", card]:
            break_barrier(position, card)
        case ["end"]:
            end_turn(position, shuffles)
    assert not shuffles, "a reshuffle where the rules have none"
    for side in (player, opponent):
        side["known"] = [card for card in side["hand"] if card in side["known"] or not side["deck"]]
    return position


def go_to_discard(position):
    player, _ = sides(position)
    position["phase"] = "discard"
    if not (player["jacks"] and player["hand"]):
        player["jacks"] = 0
        go_to_play(position)


def go_to_play(position):
    player, _ = sides(position)
    position["phase"] = "play"
    if not (position["plays_left"] and player["hand"]):
        position.update(phase="spend", plays_left=0)
        deal_damage(position)


def play_card(position, card, shuffles):
    rules, (player, opponent) = position["rules"], sides(position)
    move_card(card, player["hand"], position["played"])
    position["plays_left"] -= 1
    if is_money(card):
        position["money"] += value(card, rules)
    if suit(card) == "D":
        position["attack"] += value(card, rules)
    if rank(card) == KING:
        player["health"] += rules["king_heal"]
    if rank(card) == QUEEN:
        position["plays_left"] += 1
        draw(player, shuffles)
    if rank(card) == JACK and not rules["jack_picks"]:
        opponent["jacks"] += 1
    if rank(card) == JACK and rules["jack_picks"] and opponent["hand"]:
        opponent["known"] = list(opponent["hand"])
        position["phase"] = "pick"
    elif rank(card) == ACE and player["hand"]:
        position["phase"] = "scrap"
    else:
        go_to_play(position)


def draw(player, shuffles):
    if not player["deck"] and player["discard"]:
        assert shuffles, "no reshuffle where the rules have one"
        assert sorted(shuffles[0]) == sorted(player["discard"]), "the wrong cards were shuffled"
        player.update(known=list(player["hand"]), deck=list(shuffles.pop()), discard=[])
    if player["deck"]:
        player["hand"].append(player["deck"].pop(0))


def fill_row(position):
    while len(position["row"]) < position["rules"]["row_size"] and position["supply"]:
        position["row"].append(position["supply"].pop(0))


def break_barrier(position, card):
    rules, (_, opponent) = position["rules"], sides(position)
    barrier = next(barrier for barrier in opponent["barriers"] if card in barrier)
    opponent["barriers"].remove(barrier)
    position["attack"] -= strength(barrier, rules)
    (position["scrap"] if rules["scrap_barriers"] else opponent["discard"]).extend(barrier)
    deal_damage(position)


def deal_damage(position):
    _, opponent = sides(position)
    if not opponent["barriers"]:
        opponent["health"] -= position["attack"]
        position["attack"] = 0
    if opponent["health"] <= 0:
        position.update(phase="over", to_move=None)


def end_turn(position, shuffles):
    rules, (player, opponent) = position["rules"], sides(position)
    hearts = [card for card in position["played"] if suit(card) == "H"]
    if hearts and rules["merge_barriers"] and player["barriers"]:
        player["barriers"][0] += hearts
    elif hearts:
        player["barriers"].append(hearts)
    player["discard"] += [card for card in position["played"] if card not in hearts]
    for _ in range(rules["hand_size"] - len(player["hand"])):
        draw(player, shuffles)
    position.update(played=[], money=0, attack=0, row_scrapped=False, turn=position["turn"] + 1)
    if position["turn"] == rules["max_turns"]:
        position.update(phase="over", to_move=None)
    else:
        position["to_move"] = 1 - position["to_move"]
        position["plays_left"] = max(rules["plays"] - opponent["jacks"], 0)
        position["money"] = rules["bonus_money"] if position["turn"] == 1 else 0
        go_to_discard(position)


def survivors(position):
    return [seat for seat, player in enumerate(position["players"]) if player["health"] > 0]


def is_truncated(position):
    return position["phase"] == "over" and len(survivors(position)) == 2


def returns(position):
    return shares(survivors(position), 2)


def view(position, seat):
    """All that a seat may know."""
    public = {key: item for key, item in position.items() if key not in ("game", "rules", "supply")}
    public["supply_cards"] = position["supply"]
    public["players"] = [
        view_of_player(player, is_own=owner == seat)
        for owner, player in enumerate(position["players"])
    ]
    return canonical(public)


def view_of_player(player, is_own):
    seen = player["hand"] if is_own else player["known"]
    return {
        **{key: player[key] for key in ("health", "known", "discard", "barriers", "jacks")},
        "seen_in_hand": seen,
        "unseen": [card for card in player["hand"] + player["deck"] if card not in seen],
        "hand_size": len(player["hand"]),
        "deck_size": len(player["deck"]),
    }
