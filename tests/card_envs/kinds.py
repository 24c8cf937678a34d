"""Small games of the kinds that the classics leave out."""

from card_envs import register_game
from card_envs import toolkit as t

SUITS = t.SPADES, t.HEARTS
PRIZES = t.DIAMONDS & t.ranks_below(4)


class Goofspiel(t.State):
    hand = t.card_set(per_seat=True, seen_by="owner")
    prizes = t.pile(seen_by="nobody")
    spent = t.card_set()


def deal_suits(game):
    t.shuffle(game, game.prizes, PRIZES)
    for seat in range(2):
        game.hand[seat] = SUITS[seat] & t.ranks_below(4)


def bid(game, move, card):
    game.hand[game.to_move] &= ~t.only(card)
    game.spent |= t.only(card)
    game.to_move = 1 - game.to_move if game.hand[1] else t.GAME_OVER


def goofspiel(**changes):
    """Each seat holds its own suit, which everybody knows."""
    register_game(
        "goofspiel", state=Goofspiel, deck=t.ranks_below(4) & ~t.CLUBS, moves=["bid CARD"],
        set_up=deal_suits, legal=lambda game, move: game.hand[game.to_move], play=bid,
        returns=lambda game, seat: 0, **changes,
    )  # fmt: skip
    return "goofspiel"


# Three teams of two. The deck has the most kinds that there can be, and the last has copies.
DECK = {f"C{number}": 1 for number in range(63)} | {"Wild": 3}
DECK_ORDER, MOVES = list(DECK), ["rock", "paper", "show CARD"]


class Signs(t.State):
    hand = t.card_counts(per_seat=True, seen_by="team")
    sign = t.number(0, 2, per_seat=True, seen_by="owner", memory=True)
    stock = t.pile(seen_by="nobody")
    shown = t.one_card(per_seat=True)


def deal_signs(game):
    t.shuffle_deck(game, game.stock)
    for seat in range(game.players):
        for _ in range(8):
            game.hand[seat, t.draw(game.stock)] += 1


def legal_signs(game, move):
    if move < 2:
        return int(not game.sign[game.to_move])
    return t.kinds_in(game.hand[game.to_move]) if game.sign[game.to_move] else 0


def play_signs(game, move, card):
    seat = game.to_move
    if move < 2:
        game.sign[seat] = move + 1
        return
    game.hand[seat, card] -= 1
    game.shown[seat] = card
    game.to_move = seat + 1 if seat + 1 < game.players else t.GAME_OVER


def highest_card_wins(game, seat):
    winners = 0
    for other in range(game.players):
        winners |= t.only(other) if game.shown[other] == max(game.shown) else 0
    return t.reward_of_winners(game, seat, winners)


def signs(**changes):
    """Each seat makes a secret sign, and then shows a card. The team with the highest wins."""
    given = {
        "state": Signs, "deck": DECK, "moves": MOVES, "secret_moves": MOVES[:2],
        "options": [t.Option("players", 6, "", 3, 6)], "teams": [(0, 3), (1, 4), (2, 5)],
        "set_up": deal_signs, "legal": legal_signs, "play": play_signs,
        "returns": highest_card_wins,
    }  # fmt: skip
    register_game("signs", **given | changes)
    return "signs"
