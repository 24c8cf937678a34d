"""Spades is a trick-taking game for two teams of two, who sit opposite. One hand is played.

Each player bids a number of tricks, and partners may bid 13 in all. Seat 0 bids and leads first.
Follow suit if you can. The highest spade wins, or else the highest card of the suit led, and Aces
are high. You may lead a spade only if you have nothing else. A team that takes the tricks that it
bid scores 10 for each, and 1 for each trick over, less 100 if those are ten or more. Otherwise it
loses 10 for each that it bid. A bid of 0, or nil, also wins 100 if that player takes no trick, and
loses 100 if they take any. Your return is half of your team's lead.
"""

from typing import Any

from card_envs import register_game
from card_envs import toolkit as t

TEAMS = (0, 2), (1, 3)
PLAY, BID = 0, 1  # the move BID + n bids n
NO_BID, NIL_BONUS, BAG_LIMIT, BAG_PENALTY = -1, 100, 10, 100


class Spades(t.State):
    hand = t.card_set(per_seat=True, seen_by="owner")
    trick = t.one_card(per_seat=True, memory=True)  # it stays on the table until the next lead
    bid = t.choice("none", *map(str, range(14)), per_seat=True)
    tricks = t.number(0, 13, per_seat=True)
    leader = t.number(0, 3, pictured=False)
    played = t.card_set(per_seat=True, pictured=False)
    lacks = t.card_set(per_seat=True, memory=True, pictured=False)  # as its play has shown


def set_up(game: Spades) -> None:
    left = t.FULL_DECK
    for card in range(52):
        dealt = t.only(t.random_card(game, left))
        game.hand[card % 4] |= dealt
        left &= ~dealt


def bid_of(game: Spades, seat: int) -> int:
    return game.bid[seat % 4] - BID


def gone(game: Spades) -> int:
    return game.played[0] | game.played[1] | game.played[2] | game.played[3]


def duty(game: Spades) -> int:
    """The cards that the mover must play if it has any."""
    if game.to_move == game.leader:
        return t.FULL_DECK & ~t.SPADES
    return t.whole_suit(t.suit_of(game.trick[game.leader]))


def legal(game: Spades, move: int) -> int:
    seat, hand = game.to_move, game.hand[game.to_move]
    if bid_of(game, seat) == NO_BID:
        return int(move >= BID and move - BID + max(bid_of(game, seat + 2), 0) <= 13)
    return (hand & duty(game) or hand) if move == PLAY else 0


def play(game: Spades, move: int, card: int) -> None:
    seat = game.to_move
    if move >= BID:
        game.bid[seat], game.to_move = move, (seat + 1) % 4
        return
    game.lacks[seat] |= 0 if t.has(duty(game), card) else duty(game)
    if seat == game.leader:
        game.trick[:] = t.NO_CARD
    game.hand[seat] &= ~t.only(card)
    game.played[seat] |= t.only(card)
    game.trick[seat], game.to_move = card, (seat + 1) % 4
    if game.to_move == game.leader:
        game.leader = winner(game)
        game.tricks[game.leader] += 1
        game.to_move = game.leader if game.hand[game.leader] else t.GAME_OVER


def above(card: int) -> int:
    """The higher cards of its suit."""
    higher = 0 if t.rank_of(card) == t.ACE else t.ACES | ~t.ranks_below(t.rank_of(card) + 1)
    return higher & t.whole_suit(t.suit_of(card))


def beats(card: int, best: int) -> bool:
    return t.has(above(best), card) or (t.has(t.SPADES, card) and not t.has(t.SPADES, best))


def winner(game: Spades) -> int:
    """Of the trick so far."""
    best = game.leader
    for seat in range(4):
        if game.trick[seat] != t.NO_CARD and beats(game.trick[seat], game.trick[best]):
            best = seat
    return best


def contract(game: Spades, seat: int) -> int:
    return max(bid_of(game, seat), 0) + max(bid_of(game, seat + 2), 0)


def needed(game: Spades, seat: int) -> int:
    """The tricks that its team still lacks. Below 0, those over."""
    return contract(game, seat) - game.tricks[seat % 4] - game.tricks[(seat + 2) % 4]


def score(game: Spades, seat: int) -> int:
    over, total = -needed(game, seat), 10 * contract(game, seat)
    total = -total if over < 0 else total + over - BAG_PENALTY * (over >= BAG_LIMIT)
    for player in (seat % 4, (seat + 2) % 4):
        if bid_of(game, player) == 0:
            total += -NIL_BONUS if game.tricks[player] else NIL_BONUS
    return total


def returns(game: Spades, seat: int) -> float:
    return (score(game, seat) - score(game, seat + 1)) / 2


def may_hold(game: Spades, viewer: int, seat: int) -> int:
    return t.FULL_DECK & ~game.lacks[seat]


def events(before: Spades, move: str, after: Spades, names: list[str]) -> str | None:
    is_taken = after.tricks[after.leader] > before.tricks[after.leader]
    return f"{names[after.leader]} took the trick." if is_taken else None


def reason(game: Spades, names: list[str]) -> str:
    return " ".join(
        f"{names[a]} and {names[b]} bid {bid_of(game, a)} and {bid_of(game, b)}, "
        f"took {game.tricks[a]} and {game.tricks[b]}, and scored {score(game, a)}."
        for a, b in TEAMS
    )


# What a network reads. Seats are counted from the mover's.
SEEN, MOVE = t.Layout(), t.Layout()
HAND, UNSEEN = SEEN.cards("hand", "Its cards."), SEEN.cards("unseen", "The others' cards.")
LENGTHS = SEEN.number("lengths", "Of its suits.", 4, high=13, size=4)
VOIDS = SEEN.number("voids", "For each seat, the suits that it lacks.", size=16)
BIDS = SEEN.number("bids", "Each seat's.", 4, low=-1, high=13, size=4)
NILS = SEEN.number("nils", "1 for each seat whose nil still stands.", size=4)
NEEDED = SEEN.number("needed", "The tricks that each team lacks.", 4, low=-13, high=13, size=2)
TURN = SEEN.choice("turn", "The cards in the trick, or 4 while bidding.", 5)
WINNER = SEEN.choice("winner", "Who is winning the trick.", 4)
SIZE = SEEN.number("size", "Its hand's.", 13)
AMOUNT, SUIT = MOVE.choice("bid", "What it bids.", 14), MOVE.choice("suit", "Its card's.", 4)
RANKED = MOVE.number("ranked", "Own, then unseen cards above and below it.", 4, high=12, size=4)
FLAGS = MOVE.number(
    "flags", "It would be winning the trick; no unseen card of its suit is higher.", size=2
)
HEIGHT = MOVE.number("height", "Its card's place in the suit, or its bid.", 6, high=13)


def summarise(game: Spades, seat: int, row: Any) -> None:
    unseen, turn = t.FULL_DECK & ~gone(game) & ~game.hand[seat], t.count(gone(game)) % 4
    t.put_cards(row, HAND, game.hand[seat])
    t.put_cards(row, UNSEEN, unseen)
    for step in range(4):
        other = (seat + step) % 4
        t.put(row, LENGTHS, t.count(game.hand[seat] & t.whole_suit(step)), step)
        t.put(row, BIDS, bid_of(game, other), step)
        t.put(row, NILS, bid_of(game, other) == 0 and not game.tricks[other], step)
        t.put(row, NEEDED, needed(game, other), step % 2)
        for suit in range(4):
            t.put(row, VOIDS, not t.whole_suit(suit) & unseen & ~game.lacks[other], 4 * step + suit)
    t.put_one(row, TURN, 4 if bid_of(game, seat) == NO_BID else turn)
    t.put(row, SIZE, t.count(game.hand[seat]))
    if turn:
        t.put_one(row, WINNER, (winner(game) - seat) % 4)


def describe(game: Spades, move: int, card: int, row: Any) -> None:
    if move >= BID:
        t.put_one(row, AMOUNT, move - BID)
        t.put(row, HEIGHT, move - BID)
        return
    hand = game.hand[game.to_move]
    below = t.whole_suit(t.suit_of(card)) & ~above(card) & ~t.only(card)
    t.put_one(row, SUIT, t.suit_of(card))
    t.put(row, HEIGHT, t.count(below))
    for index, cards in enumerate((hand, ~hand & ~gone(game))):
        t.put(row, RANKED, t.count(cards & above(card)), 2 * index)
        t.put(row, RANKED, t.count(cards & below), 2 * index + 1)
    t.put(row, FLAGS, game.to_move == game.leader or beats(card, game.trick[winner(game)]), 0)
    t.put(row, FLAGS, not above(card) & ~hand & ~gone(game), 1)


register_game(
    "spades", rules=__doc__, state=Spades, players=4, teams=TEAMS, payoff="points",
    largest_return=243.5, rank_order="2 3 4 5 6 7 8 9 10 J Q K A",
    moves=["play CARD", *(f"bid {tricks}" for tricks in range(14))], most_legal_moves=14,
    set_up=set_up, legal=legal, play=play, returns=returns, may_hold=may_hold, events=events,
    reason=reason, summary=(SEEN, summarise), move_features=(MOVE, describe),
)  # fmt: skip
