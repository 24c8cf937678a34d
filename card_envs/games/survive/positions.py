"""The form of a Survive! position, and what its rules allow of one."""

from collections import Counter

from card_envs.declaring.positions import PositionFormat, members
from card_envs.engine.cards import NO_CARD, count, has, ranks_below, suit_of
from card_envs.engine.notation import CARD_NAMES
from card_envs.engine.reading import Position, require
from card_envs.engine.state import GAME_OVER, Record
from card_envs.errors import whole_number
from card_envs.games.survive.rules import lesser_cards
from card_envs.games.survive.state import SCHEMA


class SurviveFormat(PositionFormat):
    GROUPS_BY_SEAT = MAY_REPEAT_PUBLIC_CARDS = False
    ENGINE_KEYS, NO_CARD_WRITTEN = (), None

    def in_play(self, game: Record) -> Counter[int]:
        return Counter(members(ranks_below(int(game.ranks))))

    def read(self, game: Record, given: Position) -> None:
        super().read(game, given)
        whole_number("cards_played", int(game.cards_played), 0, int(game.hand_size))
        _check_common(game, members(int(game.common)))
        _check_hands(game)
        _check_turn(game)


FORMAT = SurviveFormat(SCHEMA, is_dealt_whole=True)


def _check_common(game: Record, showing: list[int]) -> None:
    places = game.common_places
    require(len(showing) <= places, f"common has {len(showing)} cards, for {places} places")
    require(
        not game.one_per_suit or len(set(map(suit_of, showing))) == len(showing),
        "common has two cards of one suit, against one_per_suit",
    )


def _check_hands(game: Record) -> None:
    for seat in range(game.players):
        held = count(game.hands[seat])
        most = game.hand_size + (1 - game.cards_played if seat == game.to_move else 0)
        require(
            held <= most,
            f"hands[{seat}] has {held} cards, but hand_size={game.hand_size} allows {most} here",
        )


def _check_turn(game: Record) -> None:
    if game.to_move == GAME_OVER:
        require(
            not game.pile_size and not game.hands.any(),
            "to_move is null, but the game is not over: draw_pile and hands are not all empty",
        )
        require(
            not game.cards_played and game.pair_for == NO_CARD,
            "in a finished game cards_played is 0 and pair_for is null",
        )
        return
    hand = int(game.hands[game.to_move])
    require(hand, f"to_move is {game.to_move}, but that seat's hand is empty")
    if game.pair_for == NO_CARD:
        require(
            not (game.one_card_per_turn and game.cards_played),
            "cards_played must be 0: under one_card_per_turn the turn would have ended",
        )
        return
    greater, common = int(game.pair_for), int(game.common)
    require(game.pair_to_change, "pair_for needs the option pair_to_change")
    require(has(common, greater), f"pair_for is {CARD_NAMES[greater]}, which is not in common")
    require(game.cards_played, "pair_for is set, so cards_played must be at least 1")
    require(
        lesser_cards(hand, greater, common),
        f"pair_for is {CARD_NAMES[greater]}, but the hand has no supported card of lower rank",
    )
