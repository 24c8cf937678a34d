"""A Supply position that fits a view."""

import warnings
from typing import cast

from card_envs.engine.dealing import Cards, Dealer, fill, typed_cards
from card_envs.engine.notation import read_card
from card_envs.engine.reading import Position, as_set, read_list, read_object, require
from card_envs.engine.state import record
from card_envs.errors import one_of, whole_number
from card_envs.games.supply.cards import ATTACK, MONEY, STARTING_HANDS, cards_in_play, value
from card_envs.games.supply.positions import FORMAT
from card_envs.games.supply.state import MAX_JACKS, PHASES, SupplyState
from card_envs.ruleset import Ruleset


def deal_view(view: Position, seed: int) -> Position:
    given = read_object(
        "the view", view, ["game", "players", "row"], ["rules", "version", *FORMAT.keys]
    )
    rules = Ruleset(given["game"], given.get("rules"))
    options = cast(SupplyState, record(rules.blank_states(1), 0))
    dealer = Dealer(cards_in_play(options), seed)
    typed_players = read_list("players", given["players"], 2)
    players = [_Player(seat, typed, dealer) for seat, typed in enumerate(typed_players)]
    found = {key: dealer.read(key, given.get(key)) for key in ("played", "row", "scrap", "supply")}
    to_move = given["to_move"] if "to_move" in given else _only_named_hand(players)

    for player in players:
        player.place_starting_cards(found["scrap"] if given.get("scrap") is None else None)
    rest = next((found[key] for key in ("supply", "scrap") if given.get(key) is None), None)
    dealer.deal({**players[0].places, **players[1].places, **found}, rest)
    if found["supply"] and len(found["row"]) < options.row_size:
        warnings.warn(
            f"the row has {len(found['row'])} of its {options.row_size} cards, though the supply "
            "would have filled it: is a card missing from the view?",
            stacklevel=3,
        )
    position = {
        **given,
        **found,
        "to_move": to_move,
        "players": [player.dealt(rules, player.seat == to_move) for player in players],
    }
    return _usual_turn(position, options) | position


class _Player:
    """Their hidden cards come from their own `unseen`, and those from what is named nowhere."""

    def __init__(self, seat: int, typed: object, dealer: Dealer) -> None:
        self.seat, self._dealer, self._who = seat, dealer, f"players[{seat}]"
        who = self._who
        self._given = given = read_object(who, typed, ["hand"], [*FORMAT.seat_keys, "unseen"])
        self.hand, self._deck, self._discard, self._unseen = (
            dealer.read(f"{who}.{key}", given.get(key))
            for key in ("hand", "deck", "discard", "unseen")
        )
        barriers = given.get("barriers") or []
        # "5h 9h" is two barriers, and ["5h 9h"] is one.
        each = typed_cards(f"{who}.barriers", barriers) if isinstance(barriers, str) else barriers
        self._barriers = [
            dealer.read(f"{who}.barriers", cards) for cards in read_list(f"{who}.barriers", each)
        ]
        require(all(map(all, self._barriers)), f"{who}.barriers must name their cards")
        if given.get("unseen") is None:
            self._unseen += [None] * (self.hand + self._deck).count(None)
        self.places = {f"{who}.hand or deck": self._unseen, f"{who}.discard": self._discard}

    def place_starting_cards(self, scrap: Cards | None) -> None:
        """Those that are named nowhere are still their owner's, or else have been scrapped."""
        is_deck_open = all(self._given.get(key) is None for key in ("deck", "unseen"))
        overflow = self._unseen if is_deck_open else scrap
        gaps = {
            f"{what} {index}": (place, index)
            for what, place in self.places.items()
            for index, card in enumerate(place)
            if card is None
        }
        most = len(gaps) if overflow is None else None
        cards = self._dealer.take(STARTING_HANDS[self.seat], most)
        for gap in self._dealer.shuffled(gaps)[: len(cards)]:
            place, index = gaps[gap]
            place[index] = cards.pop()
        if overflow is not None:
            overflow += cards

    def dealt(self, rules: Ruleset, is_mover: bool) -> Position:
        who, given, named = self._who, self._given, list(filter(None, self.hand))
        is_own_view = is_mover and all(self.hand)
        known = given.get("known", [] if is_own_view else named)
        unseen = self._dealer.shuffled(filter(None, self._unseen), "unseen")
        places = {f"{who}.hand": self.hand, f"{who}.deck": self._deck}
        rest = self._deck if given.get("deck") is None else None
        fill(places, unseen, rest, f"are in {who}.unseen")
        return {
            "health": given.get("health", rules["health"] + self.seat * rules["bonus_health"]),
            "hand": self.hand,
            "known": typed_cards(f"{who}.known", known),
            "deck": self._deck,
            "discard": self._discard,
            "barriers": self._barriers,
            "jacks": whole_number(f"{who}.jacks", given.get("jacks", 0), 0, MAX_JACKS),
        }


def _only_named_hand(players: list[_Player]) -> int:
    named = [player.seat for player in players if all(player.hand)]
    require(len(named) == 1, "the view lacks 'to_move', which it needs unless one hand is named")
    return named[0]


def _usual_turn(position: Position, options: SupplyState) -> Position:
    """The turn as the played cards leave it, with nothing spent yet."""
    seat = 1 if position["to_move"] == 1 else 0
    mover, opponent = position["players"][seat], position["players"][1 - seat]
    plays = int(options.plays) - sum(not card.startswith("Q") for card in position["played"])
    plays = max(plays - mover["jacks"], 0)
    can_play = position.get("plays_left", plays) and mover["hand"]
    usual = "discard" if mover["jacks"] and mover["hand"] else "play" if can_play else "spend"
    phase = one_of("phase", position.get("phase", usual), PHASES)
    played, is_over = as_set(map(read_card, position["played"])), phase == "over"
    has_struck = is_over or (phase == "spend" and not opponent["barriers"])
    # Seat 1's first turn has a bonus, so an unstated turn is a later one once cards were bought.
    has_begun = any(mover[key] for key in ("deck", "discard", "barriers"))
    turn = position.get("turn", min(seat + 2 * has_begun, int(options.max_turns) - 1))
    return {
        "turn": turn,
        "phase": phase,
        "plays_left": 0 if is_over or phase == "spend" else plays,
        "money": value(options, played & MONEY) + (int(options.bonus_money) if turn == 1 else 0),
        "attack": 0 if has_struck else value(options, played & ATTACK),
        "row_scrapped": False,
    }
