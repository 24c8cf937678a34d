"""Supply positions, out of a record and into one."""

from types import SimpleNamespace

from card_envs.engine.cards import ACES, HEARTS, JACKS, QUEENS, count
from card_envs.engine.notation import card_names
from card_envs.engine.reading import (
    CardCensus,
    Position,
    as_set,
    pile_names,
    read_cards,
    read_list,
    read_object,
    read_seat_to_move,
    require,
)
from card_envs.engine.state import GAME_OVER, Record
from card_envs.errors import one_of, quoted, whole_number
from card_envs.games.supply.cards import ATTACK, MONEY, barrier_cards, cards_in_play, value
from card_envs.games.supply.rules import raise_barrier
from card_envs.games.supply.state import DISCARD, OVER, PHASES, PICK, PLAY, SCRAP, SPEND

PLAYER_KEYS = ("health", "hand", "known", "deck", "discard", "barriers", "jacks")
KEYS = (
    *("turn", "to_move", "phase", "players", "played", "plays_left", "money", "attack"),
    *("row_scrapped", "row", "supply", "scrap"),
)
MAX_JACKS, MAX_HEALTH = count(JACKS), 1_000_000  # legal play reaches no more, under any options


def write_position(record: Record) -> Position:
    game: Record = SimpleNamespace(**dict(zip(record.dtype.names, record.item(), strict=True)))
    return {
        "turn": int(game.turn),
        "to_move": None if game.to_move == GAME_OVER else int(game.to_move),
        "phase": PHASES[game.phase],
        "players": [_write_player(game, seat) for seat in range(2)],
        "played": card_names(game.played),
        "plays_left": int(game.plays_left),
        "money": int(game.money),
        "attack": int(game.attack),
        "row_scrapped": bool(game.row_scrapped),
        "row": card_names(game.row),
        "supply": pile_names(game.supply, game.supply_size),
        "scrap": card_names(game.scrap),
    }


def _write_player(game: Record, seat: int) -> Position:
    barriers = (barrier_cards(game, seat, name) for name in game.barriers[seat].nonzero()[0])
    return {
        "health": int(game.life[seat]),
        "hand": card_names(game.hands[seat]),
        "known": card_names(game.known[seat]),
        "deck": pile_names(game.deck_order[seat], count(game.deck_cards[seat])),
        "discard": card_names(game.discards[seat]),
        "barriers": [card_names(cards) for cards in barriers],
        "jacks": int(game.jacks[seat]),
    }


def read_position(game: Record, position: Position) -> None:
    given = read_object("the position", position, KEYS)
    census = CardCensus(cards_in_play(game))
    for seat, player in enumerate(read_list("players", given["players"], 2)):
        _read_player(game, seat, player, census)
    for key in ("played", "row", "scrap"):
        game[key] = census.card_set(key, given[key])
    game.supply_size = census.pile("supply", given["supply"], game.supply)
    census.check_complete()
    require(count(game.row) <= game.row_size, f"row has more than {game.row_size} cards")

    game.turn = whole_number("turn", given["turn"], 0, int(game.max_turns))
    _read_counters(game, given)
    scrapped = given["row_scrapped"]
    require(isinstance(scrapped, bool), f"row_scrapped is true or false, not {quoted(scrapped)}")
    game.row_scrapped = scrapped
    game.to_move = read_seat_to_move(given["to_move"], 2)
    game.phase = PHASES.index(one_of("phase", given["phase"], PHASES))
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


def _read_counters(game: Record, given: Position) -> None:
    """The counters of the turn, which the cards played so far bound."""
    played = int(game.played)
    plays = int(game.plays) - count(played & ~QUEENS)
    require(plays >= 0, f"played has more than {game.plays} cards that are not Queens")
    money = value(game, played & MONEY) + (int(game.bonus_money) if game.turn == 1 else 0)
    limits = {"plays_left": plays, "money": money, "attack": value(game, played & ATTACK)}
    for key, limit in limits.items():
        game[key] = whole_number(f"{key}, with the cards in played,", given[key], 0, limit)


def _read_player(game: Record, seat: int, player: object, census: CardCensus) -> None:
    who = f"players[{seat}]"
    given = read_object(who, player, PLAYER_KEYS)
    game.life[seat] = whole_number(f"{who}.health", given["health"], -MAX_HEALTH, MAX_HEALTH)
    game.jacks[seat] = whole_number(f"{who}.jacks", given["jacks"], 0, MAX_JACKS)
    game.hands[seat] = hand = census.card_set(f"{who}.hand", given["hand"])
    require(count(hand) <= game.hand_size, f"{who}.hand has more than {game.hand_size} cards")
    game.discards[seat] = census.card_set(f"{who}.discard", given["discard"])
    deck_size = census.pile(f"{who}.deck", given["deck"], game.deck_order[seat])
    game.deck_cards[seat] = as_set(game.deck_order[seat][:deck_size])

    known = as_set(read_cards(f"{who}.known", given["known"]))
    strays = ", ".join(card_names(known & ~hand))
    require(not strays, f"{who}.known has cards that are not in the hand: {strays}")
    game.known[seat] = known if deck_size else hand

    barriers = read_list(f"{who}.barriers", given["barriers"])
    require(
        len(barriers) <= 1 or not game.merge_barriers,
        f"{who} has {len(barriers)} barriers, but under merge_barriers there is only one",
    )
    for names in barriers:
        cards = census.card_set(f"{who}.barriers", names)
        require(cards and not cards & ~HEARTS, f"each of {who}.barriers must be one or more hearts")
        raise_barrier(game, seat, cards)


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
