"""The rules of Supply."""

from card_envs.engine import hooks
from card_envs.engine.cards import (
    ACES,
    DECK_WITH_JOKERS,
    HEART,
    JACKS,
    KINGS,
    QUEENS,
    RANKS,
    count,
    first,
    last,
    only,
    ranks_below,
    ranks_in,
    without_first,
)
from card_envs.engine.hooks import split_action
from card_envs.engine.jit import implements, kernel
from card_envs.engine.state import GAME_OVER
from card_envs.engine.streams import shuffle_into, wipe
from card_envs.games.supply.cards import (
    ATTACK,
    DEFENCE,
    MONEY,
    SPECIAL,
    STARTING_HANDS,
    barrier_cards,
    barrier_strength,
    cards_in_play,
    cost,
    value,
)
from card_envs.games.supply.state import (
    BUY,
    DISCARD,
    END,
    OTHER,
    OVER,
    PICK,
    PLAY,
    SCRAP,
    SCRAP_ROW,
    SKIP,
    SPEND,
    STATE,
    SupplyState,
)

TOO_MANY_OF_A_KIND = 3


@implements(hooks.ids_per_word, STATE)
def ids_per_word(game: SupplyState) -> int:
    return DECK_WITH_JOKERS


@implements(hooks.set_up, STATE)
def set_up(game: SupplyState) -> None:
    for seat in range(2):
        game.life[seat] = game.health + seat * game.bonus_health
        game.hands[seat] = game.known[seat] = STARTING_HANDS[seat]
        game.discards[seat] = game.deck_cards[seat] = game.jacks[seat] = 0
        game.barrier_names[seat] = 0
        for name in range(RANKS):
            game.barriers[seat, name] = 0
    game.turn = game.played = game.money = game.attack = 0
    game.row = game.scrap = game.shuffled_size = 0
    game.row_scrapped = game.truncated = False
    undealt = cards_in_play(game) & ~game.hands[0] & ~game.hands[1]
    game.supply_size = shuffle_into(game, game.supply, undealt)
    refill_row(game)
    start_turn(game, 0)
    find_legal_moves(game)


@kernel
def refill_row(game: SupplyState) -> None:
    while count(game.row) < game.row_size and game.supply_size:
        game.supply_size -= 1
        game.row |= only(game.supply[game.supply_size])


@kernel
def draw(game: SupplyState, seat: int) -> None:
    if not game.deck_cards[seat]:
        if not game.discards[seat]:
            return
        game.deck_cards[seat], game.discards[seat] = game.discards[seat], 0
        game.shuffled_size = shuffle_into(game, game.deck_order[seat], game.deck_cards[seat])
        game.shuffled_seat = seat
    card = only(game.deck_order[seat, count(game.deck_cards[seat]) - 1])
    game.deck_cards[seat] &= ~card
    game.hands[seat] |= card
    if not game.deck_cards[seat]:
        game.known[seat] = game.hands[seat]


@kernel
def take_from_hand(game: SupplyState, seat: int, card: int) -> int:
    game.hands[seat] &= ~only(card)
    game.known[seat] &= ~only(card)
    return only(card)


@kernel
def start_turn(game: SupplyState, seat: int) -> None:
    game.to_move = seat
    game.plays_left = max(game.plays - game.jacks[seat], 0)
    game.money = game.bonus_money if game.turn == 1 else 0
    go_on(game)


@kernel
def go_on(game: SupplyState) -> None:
    """Enter the first of `discard`, `play` and `spend` that has something to decide."""
    seat = game.to_move
    if game.jacks[seat] and game.hands[seat]:
        game.phase = DISCARD
        return
    game.jacks[seat] = 0
    if game.plays_left and game.hands[seat]:
        game.phase = PLAY
        return
    game.phase, game.plays_left = SPEND, 0
    deal_damage(game)


@kernel
def deal_damage(game: SupplyState) -> None:
    opponent = 1 - game.to_move
    if not game.barrier_names[opponent]:
        game.life[opponent] -= game.attack
        game.attack = 0
        if game.life[opponent] <= 0:
            game.phase, game.to_move = OVER, GAME_OVER


@kernel
def play_card(game: SupplyState, card: int) -> None:
    seat, opponent = game.to_move, 1 - game.to_move
    played = take_from_hand(game, seat, card)
    game.played |= played
    game.plays_left -= 1
    game.money += value(game, played & MONEY)
    game.attack += value(game, played & ATTACK)
    if played & QUEENS:
        draw(game, seat)
        game.plays_left += 1
    if played & KINGS:
        game.life[seat] += game.king_heal
    if played & JACKS and not game.jack_picks:
        game.jacks[opponent] += 1

    if played & ACES and game.hands[seat]:
        game.phase = SCRAP
    elif played & JACKS and game.jack_picks and game.hands[opponent]:
        game.phase = PICK
        game.known[opponent] = game.hands[opponent]
    else:
        go_on(game)


@kernel
def buy(game: SupplyState, card: int) -> None:
    game.money -= cost(game, card)
    game.row &= ~only(card)
    game.discards[game.to_move] |= only(card)
    refill_row(game)


@kernel
def break_barrier(game: SupplyState, name: int) -> None:
    opponent = 1 - game.to_move
    game.attack -= barrier_strength(game, opponent, name)
    if game.scrap_barriers:
        game.scrap |= take_barrier(game, opponent, name)
    else:
        game.discards[opponent] |= take_barrier(game, opponent, name)
    deal_damage(game)


@kernel
def take_barrier(game: SupplyState, seat: int, name: int) -> int:
    cards = barrier_cards(game, seat, name)
    game.barriers[seat, name] = 0
    game.barrier_names[seat] &= ~only(name)
    return cards


@kernel
def raise_barrier(game: SupplyState, seat: int, hearts: int) -> None:
    if game.merge_barriers and game.barrier_names[seat]:
        hearts |= take_barrier(game, seat, first(game.barrier_names[seat]))
    ranks = ranks_in(hearts, HEART)
    game.barriers[seat, last(ranks)] = ranks
    game.barrier_names[seat] |= only(last(ranks))


@kernel
def scrap_row(game: SupplyState) -> None:
    game.scrap |= game.row
    game.row, game.row_scrapped = 0, True
    refill_row(game)


@kernel
def end_turn(game: SupplyState) -> None:
    seat = game.to_move
    if game.played & DEFENCE:
        raise_barrier(game, seat, game.played & DEFENCE)
    game.discards[seat] |= game.played & ~DEFENCE
    game.played = game.money = game.attack = 0
    game.row_scrapped = False
    for _ in range(game.hand_size - count(game.hands[seat])):
        draw(game, seat)
    game.turn += 1
    if game.turn >= game.max_turns:
        game.phase, game.to_move, game.truncated = OVER, GAME_OVER, True
    else:
        start_turn(game, 1 - seat)


@implements(hooks.play, STATE)
def play(game: SupplyState, action: int) -> None:
    verb, card = split_action(action, DECK_WITH_JOKERS)
    seat, opponent = game.to_move, 1 - game.to_move
    game.shuffled_size = 0
    if verb == PLAY:
        play_card(game, card)
    elif verb == BUY:
        buy(game, card)
    elif game.phase != SPEND:
        if verb == DISCARD:
            game.discards[seat] |= take_from_hand(game, seat, card)
            game.jacks[seat] -= 1
        elif verb == SCRAP:
            game.scrap |= take_from_hand(game, seat, card)
        elif verb == PICK:
            game.discards[opponent] |= take_from_hand(game, opponent, card)
        go_on(game)
    elif card == END:
        end_turn(game)
    elif card == SCRAP_ROW:
        scrap_row(game)
    else:
        break_barrier(game, card)
    find_legal_moves(game)


@implements(hooks.find_legal_moves, STATE)
def find_legal_moves(game: SupplyState) -> None:
    for verb in range(OTHER + 1):
        game.legal[verb] = 0
    if game.phase == SPEND:
        game.legal[BUY] = affordable(game, game.money)
        game.legal[OTHER] = breakable(game, game.attack) | only(END)
        if may_scrap_row(game):
            game.legal[OTHER] |= only(SCRAP_ROW)
    elif game.phase == PICK:
        game.legal[PICK] = game.hands[1 - game.to_move]
    elif game.phase != OVER:
        game.legal[game.phase] = game.hands[game.to_move]
        if game.phase == SCRAP:
            game.legal[OTHER] = only(SKIP)


@kernel
def affordable(game: SupplyState, money: int) -> int:
    """The cards of the row whose cost is at most `money`."""
    numbers = ranks_below(min(money, RANKS)) & ~SPECIAL
    return game.row & (numbers | (SPECIAL if money >= game.special_cost else 0))


@kernel
def breakable(game: SupplyState, attack: int) -> int:
    """The names of the opposing barriers whose whole strength `attack` covers."""
    opponent, within_reach = 1 - game.to_move, 0
    names = int(game.barrier_names[opponent])
    while names:
        if barrier_strength(game, opponent, first(names)) <= attack:
            within_reach |= only(first(names))
        names = without_first(names)
    return within_reach


@kernel
def may_scrap_row(game: SupplyState) -> bool:
    most_of_a_kind = max(count(game.row & MONEY), count(game.row & SPECIAL))
    return most_of_a_kind >= TOO_MANY_OF_A_KIND and game.supply_size > 0 and not game.row_scrapped


@implements(hooks.winners, STATE)
def winners(game: SupplyState) -> int:
    return only(0 if game.life[1] <= 0 else 1)


@implements(hooks.lead, STATE)
def lead(game: SupplyState, seat: int) -> float:
    return min(max((game.life[seat] - game.life[1 - seat]) / game.health, -1.0), 1.0)


@kernel
def unseen_cards(game: SupplyState, owner: int) -> int:
    """The cards that the other player knows to be in the owner's hand or deck, but not which."""
    return game.hands[owner] & ~game.known[owner] | game.deck_cards[owner]


@implements(hooks.shuffle_unseen, STATE)
def shuffle_unseen(game: SupplyState, seat: int) -> None:
    supply = 0
    for place in range(game.supply_size):
        supply |= only(game.supply[place])
    wipe(game.supply)
    for owner in range(2):
        wipe(game.deck_order[owner])
    shuffle_into(game, game.supply, supply)
    shuffle_into(game, game.deck_order[seat], game.deck_cards[seat])

    opponent = 1 - seat
    unknown = count(game.hands[opponent] & ~game.known[opponent])
    game.deck_cards[opponent] = unseen_cards(game, opponent)
    game.hands[opponent] = game.known[opponent]
    size = shuffle_into(game, game.deck_order[opponent], game.deck_cards[opponent])
    for place in range(size - unknown, size):
        game.hands[opponent] |= only(game.deck_order[opponent, place])
    game.deck_cards[opponent] &= ~game.hands[opponent]
    game.shuffled_size = game.shuffled_seat = 0
    find_legal_moves(game)
