"""The rules of Survive!"""

from card_envs.engine import hooks
from card_envs.engine.cards import (
    DECK,
    FULL_DECK,
    NO_CARD,
    below_in_suit,
    count,
    first,
    only,
    only_nth,
    rank_of,
    ranks_below,
    suit_of,
    sum_of_numbers,
    whole_suit,
    without_first,
)
from card_envs.engine.hooks import split_action
from card_envs.engine.jit import implements, kernel
from card_envs.engine.state import GAME_OVER
from card_envs.engine.streams import shuffle_into, wipe
from card_envs.games.survive.options import MAX_PLACES
from card_envs.games.survive.state import COMMON, DISCARD, END, KEEP, STATE, SurviveState

DECISIVE_LEAD = 50


@implements(hooks.ids_per_word, STATE)
def ids_per_word(game: SurviveState) -> int:
    return DECK


@kernel
def supported_by(common: int) -> int:
    """A card is supported while the common pool shows a higher one of its suit."""
    return below_in_suit(common)


@kernel
def points(cards: int) -> int:
    return sum_of_numbers(cards)


@implements(hooks.set_up, STATE)
def set_up(game: SurviveState) -> None:
    game.pile_size = shuffle_into(game, game.draw_pile, ranks_below(game.ranks))
    game.common = game.discards = game.cards_played = 0
    game.pair_for = NO_CARD
    for seat in range(game.players):
        game.hands[seat] = game.pools[seat] = 0
        draw(game, seat, game.hand_size)
    start_turn(game, 0)
    find_legal_moves(game)


@kernel
def draw(game: SurviveState, seat: int, cards: int) -> None:
    for _ in range(min(cards, game.pile_size)):
        game.pile_size -= 1
        game.hands[seat] |= only(game.draw_pile[game.pile_size])


@kernel
def start_turn(game: SurviveState, seat: int) -> None:
    """The turn goes to the first seat, from this one on, that has a card after drawing."""
    draw(game, seat, 1)
    for _ in range(game.players):
        if game.hands[seat]:
            game.to_move = seat
            return
        seat = next_seat(game, seat)
    game.to_move = GAME_OVER


@kernel
def next_seat(game: SurviveState, seat: int) -> int:
    return seat + 1 if seat + 1 < game.players else 0


@implements(hooks.find_legal_moves, STATE)
def find_legal_moves(game: SurviveState) -> None:
    for verb in range(END + 1):
        game.legal[verb] = 0
    if game.to_move == GAME_OVER:
        return
    hand = game.hands[game.to_move]
    if game.pair_for != NO_CARD:
        game.legal[KEEP] = lesser_cards(hand, game.pair_for, game.common)
        return
    game.legal[KEEP] = hand & supported_by(game.common)
    game.legal[DISCARD] = hand if game.cards_played == 0 else 0
    game.legal[END] = game.cards_played > 0
    has_special_rules = game.cover_same_suit | game.one_per_suit | game.pair_to_change
    for place in range(MAX_PLACES):
        cards = hand if (place <= count(game.common)) & (place < game.common_places) else 0
        if has_special_rules:
            cards = playable_over(game, cards, card_at(game.common, place))
        game.legal[COMMON + place] = cards


@kernel
def card_at(common: int, place: int) -> int:
    """The card that shows in a place, as a set: empty for an empty place."""
    return only_nth(common, place)


@implements(hooks.name_of, STATE)
def name_of(game: SurviveState, action: int) -> int:
    verb, card = split_action(action, DECK)
    if verb == END:
        return (COMMON + 1 + DECK) * DECK
    covered = card_at(game.common, verb - COMMON) if verb >= COMMON else 0
    return (COMMON + 1 + first(covered) if covered else min(verb, COMMON)) * DECK + card


@kernel
def playable_over(game: SurviveState, hand: int, covered: int) -> int:
    """The cards of a hand that the special rules allow in the place of `covered`."""
    cards, others = hand, game.common & ~covered
    if game.cover_same_suit and covered:
        cards &= suits_of(covered)
    if game.one_per_suit:
        cards &= ~suits_of(others)
    if game.pair_to_change:
        candidates = cards
        while candidates:
            card, candidates = first(candidates), without_first(candidates)
            if not lesser_cards(hand, card, others | only(card)):
                cards &= ~only(card)
    return cards


@kernel
def suits_of(cards: int) -> int:
    """Every card that shares a suit with one of these."""
    suits = 0
    while cards:
        suits |= whole_suit(suit_of(first(cards)))
        cards = without_first(cards)
    return suits


@kernel
def lesser_cards(hand: int, greater: int, common: int) -> int:
    """The cards that can complete a pair with `greater`."""
    return hand & ranks_below(rank_of(greater)) & supported_by(common)


@kernel
def after_move(game: SurviveState, action: int) -> tuple[int, int, int]:
    """The mover's hand, the mover's pool and the common pool, as a move would leave them."""
    verb, card = split_action(action, DECK)
    hand, pool, common = game.hands[game.to_move], game.pools[game.to_move], game.common
    moved = only(card) if verb != END else 0
    kept = moved if verb == KEEP else 0
    shown = moved if verb >= COMMON else 0
    covered = card_at(common, max(verb - COMMON, 0)) if shown else 0
    return hand & ~moved, pool | kept, common & ~covered | shown


@kernel
def owes_pair(game: SurviveState, verb: int) -> bool:
    return game.pair_to_change and COMMON <= verb < END


@kernel
def ends_turn(game: SurviveState, verb: int, hand_after: int) -> bool:
    is_last = (verb == DISCARD) | (verb == END) | game.one_card_per_turn | (hand_after == 0)
    return is_last & (not owes_pair(game, verb))


@implements(hooks.play, STATE)
def play(game: SurviveState, action: int) -> None:
    verb, card = split_action(action, DECK)
    seat = game.to_move
    hand, pool, common = after_move(game, action)
    game.discards |= (game.hands[seat] | game.common) & ~(hand | pool | common)
    game.hands[seat], game.pools[seat], game.common = hand, pool, common
    game.pair_for = card if owes_pair(game, verb) else NO_CARD
    if ends_turn(game, verb, hand):
        discard_unsupported(game)
        game.cards_played = 0
        start_turn(game, next_seat(game, seat))
    else:
        game.cards_played += 1
    find_legal_moves(game)


@kernel
def discard_unsupported(game: SurviveState) -> None:
    supported = supported_by(game.common)
    for seat in range(game.players):
        game.discards |= game.pools[seat] & ~supported
        game.pools[seat] &= supported


@kernel
def best_rival_points(game: SurviveState, seat: int, counted: int) -> int:
    """The most points that another seat has among the `counted` cards."""
    best = 0
    for rival in range(game.players):
        if rival != seat:
            best = max(best, points(game.pools[rival] & counted))
    return best


@implements(hooks.winners, STATE)
def winners(game: SurviveState) -> int:
    seats = 0
    for seat in range(game.players):
        if points(game.pools[seat]) >= best_rival_points(game, seat, FULL_DECK):
            seats |= only(seat)
    return seats


@implements(hooks.lead, STATE)
def lead(game: SurviveState, seat: int) -> float:
    ahead = points(game.pools[seat]) - best_rival_points(game, seat, FULL_DECK)
    return min(max(ahead / DECISIVE_LEAD, -1.0), 1.0)


@kernel
def unseen_cards(game: SurviveState, seat: int) -> int:
    """The cards in the draw pile and in the other hands."""
    seen = game.hands[seat] | game.common | game.discards
    for owner in range(game.players):
        seen |= game.pools[owner]
    return ranks_below(game.ranks) & ~seen


@implements(hooks.shuffle_unseen, STATE)
def shuffle_unseen(game: SurviveState, seat: int) -> None:
    unseen = unseen_cards(game, seat)
    wipe(game.draw_pile)
    while True:
        game.pile_size = shuffle_into(game, game.draw_pile, unseen)
        for rival in range(game.players):
            if rival != seat:
                held = count(game.hands[rival])
                game.hands[rival] = 0
                draw(game, rival, held)
        find_legal_moves(game)
        # Everyone knows that a player who has started a pair can complete it.
        if game.pair_for == NO_CARD or game.legal[KEEP]:
            return
