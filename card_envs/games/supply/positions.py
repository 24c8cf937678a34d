"""The form of a Supply position, and what its rules allow of one."""

from collections import Counter
from typing import Any

from card_envs.declaring.fields import Place
from card_envs.declaring.positions import PositionFormat, members
from card_envs.engine.cards import ACES, HEART, HEARTS, JACKS, QUEENS, RANKS, count
from card_envs.engine.notation import card_names
from card_envs.engine.reading import Position, as_set, read_list, require
from card_envs.engine.state import GAME_OVER, Record
from card_envs.errors import whole_number
from card_envs.games.supply.cards import ATTACK, MONEY, cards_in_play, value
from card_envs.games.supply.rules import raise_barrier
from card_envs.games.supply.state import DISCARD, OVER, PHASES, PICK, PLAY, SCHEMA, SCRAP, SPEND


class SupplyFormat(PositionFormat):
    ENGINE_KEYS, MAY_REPEAT_PUBLIC_CARDS = (), False

    def in_play(self, game: Record) -> Counter[int]:
        return Counter(members(cards_in_play(game)))

    def label(self, place: Place) -> str:
        return place.key if place.owner is None else f"players[{place.owner}].{place.key}"

    def written(self, game: Record, place: Place) -> Any:
        if place.key != "barriers":
            return super().written(game, place)
        barriers = filter(None, game["barriers"][place.owner])
        return [card_names(ranks << RANKS * HEART) for ranks in barriers]

    def read_value(self, game: Record, place: Place, value: object) -> list[int]:
        if place.key != "barriers":
            return super().read_value(game, place, value)
        what = self.label(place)
        barriers = [self.read_cards(what, names) for names in read_list(what, value)]
        require(
            len(barriers) <= 1 or not game.merge_barriers,
            f"{what} has {len(barriers)} barriers, but under merge_barriers there is only one",
        )
        for cards in map(as_set, barriers):
            require(cards and not cards & ~HEARTS, f"each of {what} must be one or more hearts")
            raise_barrier(game, place.owner or 0, cards)
        return [card for cards in barriers for card in cards]

    def read(self, game: Record, given: Position) -> None:
        super().read(game, given)
        for seat in range(2):
            _read_known(game, seat)
        require(count(game.row) <= game.row_size, f"row has more than {game.row_size} cards")
        whole_number("turn", int(game.turn), 0, int(game.max_turns))
        _check_counters(game)
        require(
            (game.phase == OVER) == (game.to_move == GAME_OVER),
            "to_move is null in the phase 'over', and in no other",
        )
        if game.phase == OVER:
            _read_ending(game)
        else:
            _check_phase(game)
        if game.phase == PICK:
            game.known[1 - game.to_move] = game.hands[1 - game.to_move]


FORMAT = SupplyFormat(SCHEMA, is_dealt_whole=True)


def _check_counters(game: Record) -> None:
    """The counters of the turn, which the cards played so far bound."""
    played = int(game.played)
    plays = int(game.plays) - count(played & ~QUEENS)
    require(plays >= 0, f"played has more than {game.plays} cards that are not Queens")
    money = value(game, played & MONEY) + (int(game.bonus_money) if game.turn == 1 else 0)
    limits = {"plays_left": plays, "money": money, "attack": value(game, played & ATTACK)}
    for key, limit in limits.items():
        whole_number(f"{key}, with the cards in played,", int(game[key]), 0, limit)


def _read_known(game: Record, seat: int) -> None:
    who, hand = f"players[{seat}]", int(game.hands[seat])
    require(count(hand) <= game.hand_size, f"{who}.hand has more than {game.hand_size} cards")
    strays = ", ".join(card_names(game.known[seat] & ~hand))
    require(not strays, f"{who}.known has cards that are not in the hand: {strays}")
    if not game.deck_cards[seat]:
        game.known[seat] = hand


def _read_ending(game: Record) -> None:
    beaten = int((game.life <= 0).sum())
    require(beaten < 2, "both players' health is 0 or less, which cannot happen")
    require(
        beaten or game.turn == game.max_turns,
        "the phase is 'over', but both players have health and turn is below max_turns",
    )
    game.truncated = not beaten


def _check_phase(game: Record) -> None:
    seat, opponent, phase = game.to_move, 1 - game.to_move, game.phase
    hand, played = int(game.hands[seat]), int(game.played)
    needs = {
        "both players' health above 0": (game.life > 0).all(),
        "turn below max_turns": game.turn < game.max_turns,
        "jacks above 0 for the mover": phase != DISCARD or game.jacks[seat],
        "jacks to be 0 for the mover": phase == DISCARD or not game.jacks[seat],
        "a Jack in played for each of the opponent's jacks": (
            game.jacks[opponent] <= count(played & JACKS)
        ),
        "a card in the mover's hand": phase in (PICK, SPEND) or hand,
        "nothing in played": phase != DISCARD or not played,
        "plays_left above 0": phase != PLAY or game.plays_left,
        "an Ace in played": phase != SCRAP or played & ACES,
        "the option jack_picks": phase != PICK or game.jack_picks,
        "a Jack in played": phase != PICK or played & JACKS,
        "a card in the opponent's hand": phase != PICK or game.hands[opponent],
        "plays_left to be 0": phase != SPEND or not game.plays_left,
        "attack to be 0 once the opponent has no barrier": (
            phase != SPEND or not game.attack or game.barrier_names[opponent]
        ),
    }
    for need, met in needs.items():
        require(met, f"impossible phase: {PHASES[phase]!r} needs {need}")
