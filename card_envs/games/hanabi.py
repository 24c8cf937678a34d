"""In Hanabi the players together build five fireworks, one of each colour, from 1 to 5.

You see every hand but your own. On your turn, play a card, discard one, or give a hint. A card
that does not continue its firework costs one of three lives. A hint costs one of eight tokens, and
shows another player all their cards of one colour or number; "+1" is the next player. A discard or
a played 5 wins a token back, and with all eight you may not discard. Your cards are numbered from
the oldest. Once the deck is empty, everybody has one more turn. The score is the number of cards in
the fireworks, or 0 if the last life is lost.
"""

from typing import Any

from card_envs import register_game
from card_envs import toolkit as t

COLOURS, COPIES = ("red", "yellow", "green", "white", "blue"), (3, 2, 2, 2, 1)
DECK = {f"{c.title()}{n + 1}": COPIES[n] for c in COLOURS for n in range(5)}  # card = 5 colour + n
ALL, ONES, FIRST_COLOUR = 2**25 - 1, sum(1 << 5 * colour for colour in range(5)), 0b11111
SLOTS, TOKENS, LIVES = 5, 8, 3

HINTS = (*COLOURS, *"12345")
MOVES = [f"{verb} {slot + 1}" for verb in ("discard", "play") for slot in range(SLOTS)]
MOVES += [f"hint +{step} {hint}" for step in range(1, 5) for hint in HINTS]
PLAY, HINT = SLOTS, 2 * SLOTS  # the first move of each kind; discards start at 0


class Hanabi(t.State):
    hand = t.one_card(per_seat=True, size=SLOTS, seen_by="others")
    colours_told = t.choice("?", *COLOURS, per_seat=True, size=SLOTS)
    numbers_told = t.choice("?", *"12345", per_seat=True, size=SLOTS)
    possible = t.card_set(per_seat=True, size=SLOTS, memory=True, pictured=False)  # by the hints
    pointed = t.flag(per_seat=True, size=SLOTS, pictured=False)  # by the seat's latest hint
    fireworks = t.one_card(size=5, memory=True)  # the top of each
    built = t.card_set(pictured=False)
    deck = t.pile(seen_by="nobody")
    discards = t.card_counts()
    tokens, lives = t.number(0, TOKENS), t.number(0, LIVES)
    last_turns = t.number(0, 5, pictured=False)  # taken since the deck ran out


def set_up(game: Hanabi) -> None:
    t.shuffle_deck(game, game.deck)
    game.tokens, game.lives = TOKENS, LIVES
    for seat in range(game.players):
        for slot in range(hand_size(game)):
            game.hand[seat, slot], game.possible[seat, slot] = t.draw(game.deck), ALL


def hand_size(game: Hanabi) -> int:
    return 5 if game.players < 4 else 4


def hinted(game: Hanabi, move: int) -> tuple[int, int]:
    """A hint's seat, and the cards that it fits."""
    step, hint = divmod(move - HINT, len(HINTS))
    cards = FIRST_COLOUR << 5 * hint if hint < 5 else ONES << hint - 5
    return (game.to_move + step + 1) % game.players, cards


def holds(game: Hanabi, seat: int, slot: int, cards: int) -> bool:
    return game.hand[seat, slot] != t.NO_CARD and t.has(cards, game.hand[seat, slot])


def playable(game: Hanabi) -> int:
    return (game.built << 1 | ONES) & ALL & ~game.built


def legal(game: Hanabi, move: int) -> bool:
    if move < HINT:
        return holds(game, game.to_move, move % SLOTS, ALL) and (
            move >= PLAY or game.tokens < TOKENS
        )
    if not game.tokens or move >= HINT + len(HINTS) * (game.players - 1):
        return False
    (seat, cards), fits = hinted(game, move), False
    for slot in range(SLOTS):
        fits |= holds(game, seat, slot, cards)
    return fits


def play(game: Hanabi, move: int) -> None:
    game.last_turns += not t.pile_size(game.deck)
    if move >= HINT:
        give_hint(game, move)
    elif move >= PLAY and t.has(playable(game), game.hand[game.to_move, move - PLAY]):
        card = take(game, move - PLAY)
        game.built, game.fireworks[card // 5] = game.built | t.only(card), card
        game.tokens = min(game.tokens + (card % 5 == 4), TOKENS)
    else:
        game.discards[take(game, move % SLOTS)] += 1
        game.lives, game.tokens = game.lives - (move >= PLAY), game.tokens + (move < PLAY)
    is_over = not game.lives or game.built == ALL or game.last_turns == game.players
    game.to_move = t.GAME_OVER if is_over else (game.to_move + 1) % game.players


def give_hint(game: Hanabi, move: int) -> None:
    (seat, cards), hint = hinted(game, move), (move - HINT) % len(HINTS)
    told, game.tokens = game.colours_told if hint < 5 else game.numbers_told, game.tokens - 1
    for slot in range(SLOTS):
        game.pointed[seat, slot] = holds(game, seat, slot, cards)
        game.possible[seat, slot] &= cards if game.pointed[seat, slot] else ~cards
        told[seat, slot] = 1 + hint % 5 if game.pointed[seat, slot] else told[seat, slot]


def take(game: Hanabi, slot: int) -> int:
    """The mover's later cards move up, and a new one comes last."""
    seat, last = game.to_move, hand_size(game) - 1
    card = game.hand[seat, slot]
    for field in (game.hand, game.possible, game.colours_told, game.numbers_told, game.pointed):
        for later in range(slot, last):
            field[seat, later] = field[seat, later + 1]
        field[seat, last] = 0
    game.hand[seat, last] = t.NO_CARD
    if t.pile_size(game.deck):
        game.hand[seat, last], game.possible[seat, last] = t.draw(game.deck), ALL
    return card


def returns(game: Hanabi, seat: int) -> int:
    return t.count(game.built) if game.lives else 0


def events(before: Hanabi, move: str, after: Hanabi, names: list[str]) -> str | None:
    if MOVES.index(move) < HINT:
        return "That cost a life." if after.lives < before.lives else None
    seat = hinted(before, MOVES.index(move))[0]
    slots = ", ".join(str(slot + 1) for slot in range(SLOTS) if after.pointed[seat, slot])
    return f"It pointed at {slots} in the hand of {names[seat]}."


def reason(game: Hanabi, names: list[str]) -> str:
    return (
        f"The fireworks have {t.count(game.built)} cards"
        + ", but the last life was lost" * (not game.lives)
        + "."
    )


# What a network reads.
SEEN, MOVE = t.Layout(), t.Layout()
COUNTS = SEEN.number(
    "counts", "Tokens, lives, score, deck, players, last turns.", 8, high=50, size=6
)
KIND = MOVE.choice("kind", "Discard, play, a colour, a number.", 4)
SLOT = MOVE.choice("slot", "Its card, or the newest that a hint points at.", SLOTS)
CARD = MOVE.number("card", "That card, as `rate_card` describes it.", size=9)
POINTED = MOVE.number(
    "pointed", "Those hinted: all, playable, useless, last, untold.", 2, high=5, size=5
)
HANDS = SEEN.number(
    "hands", "The same for each card of this seat and the next.", size=2 * SLOTS * 9
)


def worth(game: Hanabi) -> tuple[int, int, int]:
    """The cards that are playable, those that never will be, and the last copies of the others."""
    useless, last = game.built, 0
    for card in range(25):
        left = COPIES[card % 5] - game.discards[card]
        if not left:
            useless |= FIRST_COLOUR << card // 5 * 5 & -t.only(card)
        last |= t.only(card) if left == 1 else 0
    return playable(game), useless, last & ~useless


def chance(game: Hanabi, viewer: int, slot: int, cards: int) -> float:
    """That a seat's own card is one of these, by the hints and the cards that it sees."""
    fitting, total, left = 0, 0, game.possible[viewer, slot]
    while left:
        card, left = t.first(left), t.without_first(left)
        copies = COPIES[card % 5] - game.discards[card] - t.has(game.built, card)
        for seat in range(game.players):
            for other in range(SLOTS if seat != viewer else 0):
                copies -= game.hand[seat, other] == card
        fitting, total = fitting + copies * t.has(cards, card), total + copies
    return fitting / max(total, 1)


def rate_card(
    game: Hanabi, viewer: int, seat: int, slot: int, row: Any, field: Any, at: int
) -> None:
    """For each worth, its chance and whether the hints prove it; then what was told."""
    for index, cards in enumerate(worth(game)):
        is_so = (
            chance(game, seat, slot, cards) if seat == viewer else holds(game, seat, slot, cards)
        )
        t.put(row, field, is_so, at + index)
        t.put(row, field, not game.possible[seat, slot] & ~cards, at + 3 + index)
    for index, told in enumerate((game.colours_told, game.numbers_told, game.pointed)):
        t.put(row, field, told[seat, slot], at + 6 + index)


def summarise(game: Hanabi, seat: int, row: Any) -> None:
    counts = game.tokens, game.lives, t.count(game.built), t.pile_size(game.deck)
    for index, count in enumerate((*counts, game.players + 0, game.last_turns)):
        t.put(row, COUNTS, count, index)
    for index in range(2 * SLOTS):
        rate_card(
            game, seat, (seat + index // SLOTS) % game.players, index % SLOTS, row, HANDS, 9 * index
        )


def describe(game: Hanabi, move: int, row: Any) -> None:
    seat, slot = game.to_move + 0, move % SLOTS
    if move >= HINT:
        (seat, cards), (good, useless, last) = hinted(game, move), worth(game)
        for other in range(SLOTS):
            if holds(game, seat, other, cards):
                slot, untold = other, ALL if game.possible[seat, other] & ~cards else 0
                for index, kind in enumerate((ALL, good, useless, last, untold)):
                    row[POINTED.start + index] += holds(game, seat, other, kind) / 2
    t.put_one(row, KIND, move // SLOTS if move < HINT else 2 + move // 5 % 2)
    t.put_one(row, SLOT, slot)
    rate_card(game, game.to_move, seat, slot, row, CARD, 0)


register_game(
    "hanabi", rules=__doc__, state=Hanabi, deck=DECK, payoff="shared", largest_return=25,
    options=[t.Option("players", 2, "Seats.", 2, 5)], moves=MOVES, set_up=set_up, legal=legal,
    play=play, returns=returns, may_hold=lambda game, viewer, seat, slot: game.possible[seat, slot],
    lead=lambda game, seat: t.count(game.built) / 25, events=events, reason=reason,
    summary=(SEEN, summarise), move_features=(MOVE, describe),
)  # fmt: skip
