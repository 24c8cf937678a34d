"""Hearts is a trick-taking game for four, in which points are bad. One hand is played.

Each player first passes three cards to the left, across or to the right; in one hand of four
nobody passes. The 2 of clubs leads. Follow suit if you can: the highest card of the suit led wins,
and Aces are high. Each heart is 1 point, and the Queen of spades 13. Unless you have no choice,
you may not play points to the first trick, or lead a heart before any points have been played.
A player who takes all 26 points shoots the moon: they get none, and each of the others gets 26.
Your return is the table's mean points less your own.
"""

from typing import Any

from card_envs import register_game
from card_envs import toolkit as t

PASS, PLAY = range(2)
TWO_OF_CLUBS, QUEEN_OF_SPADES = t.cards_named("2C"), t.cards_named("QS")
POINT_CARDS, ALL_POINTS = t.HEARTS | QUEEN_OF_SPADES, 26


class Hearts(t.State):
    hand = t.card_set(per_seat=True, seen_by="owner")
    passing = t.card_set(per_seat=True, seen_by="owner")
    trick = t.one_card(per_seat=True, memory=True)  # it stays on the table until the next lead
    points = t.number(0, ALL_POINTS, per_seat=True)
    phase = t.choice("pass", "play")
    direction = t.choice("none", "left", "across", "right")
    leader = t.number(0, 3, pictured=False)
    played = t.card_set(per_seat=True, pictured=False)
    passed = t.card_set(per_seat=True, seen_by="owner", memory=True, pictured=False)
    received = t.card_set(per_seat=True, seen_by="owner", memory=True, pictured=False)
    lacks = t.card_set(per_seat=True, memory=True, pictured=False)  # as its play has shown


def set_up(game: Hearts) -> None:
    left = t.FULL_DECK
    for card in range(52):
        dealt = t.only(t.random_card(game, left))
        game.hand[card % 4] |= dealt
        left &= ~dealt
    game.direction = t.random_below(game, 4)
    if not game.direction:
        hand_over(game)


def hand_over(game: Hearts) -> None:
    for seat in range(4):
        taker = (seat + game.direction) % 4
        game.passed[seat] = game.received[taker] = game.passing[seat]
        game.hand[taker] |= game.passing[seat]
        game.passing[seat] = 0
    for seat in range(4):
        if game.hand[seat] & TWO_OF_CLUBS:
            game.phase, game.leader, game.to_move = PLAY, seat, seat


def gone(game: Hearts) -> int:
    return game.played[0] | game.played[1] | game.played[2] | game.played[3]


def duties(game: Hearts) -> tuple[int, int]:
    """The cards that the mover must play if it has any; and failing those, the next."""
    if game.to_move != game.leader:
        is_first_trick = t.count(gone(game)) < 4
        led = t.whole_suit(t.suit_of(game.trick[game.leader]))
        return led, t.FULL_DECK & ~POINT_CARDS if is_first_trick else 0
    if not gone(game):
        return TWO_OF_CLUBS, 0
    return 0 if gone(game) & POINT_CARDS else t.FULL_DECK & ~t.HEARTS, 0


def legal(game: Hearts, move: int) -> int:
    hand = game.hand[game.to_move]
    if move != game.phase:
        return 0
    first, second = duties(game) if move == PLAY else (0, 0)
    return hand & first or hand & second or hand


def play(game: Hearts, move: int, card: int) -> None:
    seat = game.to_move
    game.hand[seat] &= ~t.only(card)
    if move == PASS:
        game.passing[seat] |= t.only(card)
        game.to_move = seat + (t.count(game.passing[seat]) == 3)
        if game.to_move == 4:
            hand_over(game)
        return
    for duty in duties(game):
        if t.has(duty, card):
            break
        game.lacks[seat] |= duty
    if seat == game.leader:
        game.trick[:] = t.NO_CARD
    game.trick[seat], game.to_move = card, (seat + 1) % 4
    game.played[seat] |= t.only(card)
    if game.to_move == game.leader:
        game.leader = winner(game)
        game.points[game.leader] += points_in(on_table(game))
        game.to_move = game.leader if game.hand[game.leader] else t.GAME_OVER


def above(card: int) -> int:
    """The higher cards of its suit."""
    higher = 0 if t.rank_of(card) == t.ACE else t.ACES | ~t.ranks_below(t.rank_of(card) + 1)
    return higher & t.whole_suit(t.suit_of(card))


def winner(game: Hearts) -> int:
    """Of the trick so far."""
    best = game.leader
    for seat in range(4):
        if game.trick[seat] != t.NO_CARD and t.has(above(game.trick[best]), game.trick[seat]):
            best = seat
    return best


def on_table(game: Hearts) -> int:
    cards = 0
    for card in game.trick:
        cards |= 0 if card == t.NO_CARD else t.only(card)
    return cards


def points_in(cards: int) -> int:
    return t.count(cards & t.HEARTS) + 13 * t.count(cards & QUEEN_OF_SPADES)


def penalty(game: Hearts, seat: int) -> int:
    return ALL_POINTS - game.points[seat] if max(game.points) == ALL_POINTS else game.points[seat]


def returns(game: Hearts, seat: int) -> float:
    total = penalty(game, 0) + penalty(game, 1) + penalty(game, 2) + penalty(game, 3)
    return total / 4 - penalty(game, seat)


def may_hold(game: Hearts, viewer: int, seat: int) -> int:
    return t.FULL_DECK & ~game.lacks[seat]


def must_hold(game: Hearts, viewer: int, seat: int) -> int:
    given = game.passed[viewer] if seat == (viewer + game.direction) % 4 else 0
    return given | (TWO_OF_CLUBS if game.phase == PLAY and seat == game.leader else 0)


def events(before: Hearts, move: str, after: Hearts, names: list[str]) -> str | None:
    if before.phase != after.phase:
        return "The cards were passed."
    if before.phase == PASS or t.count(gone(after)) % 4:
        return None
    points = points_in(on_table(after))
    return f"{names[after.leader]} took the trick" + f", for {points}" * bool(points) + "."


def reason(game: Hearts, names: list[str]) -> str:
    moon = "".join(f"{names[n]} shot the moon. " for n in range(4) if game.points[n] == ALL_POINTS)
    return f"{moon}Points: {', '.join(f'{penalty(game, n)} for {names[n]}' for n in range(4))}."


# What a network reads. Seats are counted from the mover's.
SEEN, MOVE = t.Layout(), t.Layout()
HAND, UNSEEN = SEEN.cards("hand", "Its cards."), SEEN.cards("unseen", "The others' cards.")
GIVEN = SEEN.cards("given", "The unseen cards that it passed.")
VOIDS = SEEN.number("voids", "For each seat, the suits that it lacks.", size=16)
POINTS = SEEN.number("points", "Each seat's, then those in the trick.", 13, high=26, size=5)
TURN = SEEN.choice("turn", "The cards in the trick, or 4 while passing.", 5)
DIRECTION, SIZE = (
    SEEN.choice("direction", "Of the pass.", 4),
    SEEN.number("size", "Its hand's.", 13),
)
CARD, SUIT = MOVE.cards("card", "The move's card."), MOVE.choice("suit", "Its suit.", 4)
RANKED = MOVE.number("ranked", "Own, then unseen cards above and below it.", 4, high=12, size=4)
WINS = MOVE.number("wins", "1 if it would be winning the trick.")


def summarise(game: Hearts, seat: int, row: Any) -> None:
    unseen, turn = t.FULL_DECK & ~gone(game) & ~game.hand[seat], t.count(gone(game)) % 4
    t.put_cards(row, HAND, game.hand[seat])
    t.put_cards(row, UNSEEN, unseen & ~game.passing[seat])
    t.put_cards(row, GIVEN, unseen & (game.passed[seat] | game.passing[seat]))
    for step in range(4):
        t.put(row, POINTS, game.points[(seat + step) % 4], step)
        for suit in range(4):
            is_void = not t.whole_suit(suit) & unseen & ~game.lacks[(seat + step) % 4]
            t.put(row, VOIDS, is_void, 4 * step + suit)
    t.put(row, POINTS, points_in(on_table(game)) if turn else 0, 4)
    t.put_one(row, TURN, turn if game.phase == PLAY else 4)
    t.put_one(row, DIRECTION, game.direction)
    t.put(row, SIZE, t.count(game.hand[seat]))


def describe(game: Hearts, move: int, card: int, row: Any) -> None:
    hand = game.hand[game.to_move]
    below = t.whole_suit(t.suit_of(card)) & ~above(card) & ~t.only(card)
    t.put_one(row, CARD, card)
    t.put_one(row, SUIT, t.suit_of(card))
    for index, cards in enumerate((hand, ~hand & ~gone(game))):
        t.put(row, RANKED, t.count(cards & above(card)), 2 * index)
        t.put(row, RANKED, t.count(cards & below), 2 * index + 1)
    if move == PLAY:
        t.put(
            row, WINS, game.to_move == game.leader or t.has(above(game.trick[winner(game)]), card)
        )


register_game(
    "hearts", rules=__doc__, state=Hearts, players=4, payoff="points", largest_return=19.5,
    rank_order="2 3 4 5 6 7 8 9 10 J Q K A", moves=["pass CARD", "play CARD"],
    secret_moves=["pass CARD"], most_legal_moves=13, set_up=set_up, legal=legal, play=play,
    returns=returns, may_hold=may_hold, must_hold=must_hold, events=events, reason=reason,
    summary=(SEEN, summarise), move_features=(MOVE, describe),
)  # fmt: skip
