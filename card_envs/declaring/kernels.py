"""The engine's hooks for a declared game, which call the user's functions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from card_envs.declaring import observations, piles
from card_envs.declaring.cells import cells_of
from card_envs.declaring.declaration import IDS_PER_WORD, Declared
from card_envs.declaring.guards import abandon
from card_envs.engine import features, hooks
from card_envs.engine.cards import count, only, places_in
from card_envs.engine.intrinsics import bit_spreader, for_each, scratch_words
from card_envs.engine.jit import implements, kernel
from card_envs.engine.layout import Encoding, Layout, clear
from card_envs.engine.reading import as_set, require
from card_envs.engine.state import GAME_OVER, Array, Floats, GameState, Ints
from card_envs.errors import CardEnvsError

WORD_OF_IDS = 2**IDS_PER_WORD - 1
MAX_OBSERVATION = 4_000_000

Calls = Mapping[str, Any]  # a kernel for each of the user's functions


def implement_legal_moves(declared: Declared, own_legal: Any) -> None:
    state, deck, most = declared.state, declared.schema.deck.cards, declared.most_legal_moves
    moves, kinds, reads_legal = declared.moves, count(deck), declared.mentions("legal")
    no_seat = f"{declared.name} set to_move to something that is neither a seat nor GAME_OVER"
    no_move = f"{declared.name} has no legal move, and to_move is not GAME_OVER"
    too_many = f"{declared.name} has more legal moves than most_legal_moves={most}"
    not_over = f"{declared.name} set truncated, and to_move is not GAME_OVER"

    @implements(hooks.ids_per_word, state)
    def ids_per_word(game: GameState) -> int:
        return IDS_PER_WORD

    @kernel
    def add_legal(entry: Any, target: tuple[GameState, Array]) -> None:
        game, words = target
        move, first_id, takes_card = entry[0], entry[1], entry[2]
        for word in range(len(words) if reads_legal else 0):  # it may look at the moves so far
            game.legal[word] = words[word]
        given = own_legal(game, move)
        if not takes_card:
            _add_ids(words, first_id, int(given != 0))
            return
        for place in range(0, kinds, IDS_PER_WORD):
            _add_ids(words, first_id + place, places_in(deck, given) >> place & WORD_OF_IDS)

    table = np.column_stack([range(len(moves.declared)), moves.first_ids, moves.takes_card])
    add_each_legal = for_each(add_legal, [*map(tuple, table.tolist())])
    new_words = scratch_words(declared.legal_words)

    @implements(hooks.find_legal_moves, state)
    def find_legal_moves(game: GameState) -> None:
        for word in range(len(game.legal)):
            game.legal[word] = 0
        if game.to_move == GAME_OVER:
            return
        if not 0 <= game.to_move < game.players:
            abandon(game)
            raise CardEnvsError(no_seat)
        if game.truncated:
            abandon(game)
            raise CardEnvsError(not_over)
        words = new_words()  # which stay in registers
        for word in range(len(words)):
            words[word] = 0
        add_each_legal((game, words))
        for word in range(len(words)):
            game.legal[word] = words[word]
        found = hooks.count_legal(game)
        if not found:
            abandon(game)
            raise CardEnvsError(no_move)
        if found > most:
            abandon(game)
            raise CardEnvsError(too_many)

    last_word, last_ids = divmod(len(moves.names) - 1, IDS_PER_WORD)
    put_word, put_last_word = bit_spreader(IDS_PER_WORD), bit_spreader(last_ids + 1)

    @implements(hooks.write_mask, state)
    def write_mask(game: GameState, row: Floats) -> None:
        for word in range(last_word):
            put_word(row, word * IDS_PER_WORD, game.legal[word])
        put_last_word(row, last_word * IDS_PER_WORD, game.legal[last_word])


@kernel
def _add_ids(words: Array, first_id: int, ids: int) -> None:
    """Add up to a word of ids, counting from `first_id`. They may reach into the next word."""
    word, shift = hooks.split_action(first_id, IDS_PER_WORD)
    words[word] |= ids << shift & WORD_OF_IDS
    if word + 1 < len(words):
        words[word + 1] |= ids >> IDS_PER_WORD - shift


def implement_rules(declared: Declared, calls: Calls, chance: Any = piles) -> None:
    """`chance` is the module whose `take_all` and `shuffle_pile` shuffle the deck."""
    state, blank = declared.state, declared.schema.blank_cells()
    indices, cards = declared.moves.indices, declared.moves.cards
    own_set_up, own_play, returns = calls["set_up"], calls["play"], calls["returns"]
    implement_legal_moves(declared, calls["legal"])

    @implements(hooks.set_up, state)
    def set_up(game: GameState) -> None:
        cells = cells_of(game)
        for cell in range(len(blank)):
            cells[cell] = blank[cell]
        game.to_move, game.truncated = 0, False
        own_set_up(game)
        hooks.find_legal_moves(game)

    @implements(hooks.play, state)
    def play(game: GameState, action: int) -> None:
        own_play(game, int(indices[action]), int(cards[action]))
        hooks.find_legal_moves(game)

    @implements(hooks.reward, state)
    def reward(game: GameState, seat: int) -> float:
        return returns(game, seat) if hooks.is_over(game) and not game.truncated else 0.0

    whole_deck = np.array(list(declared.schema.deck.counted().elements()))

    @implements(piles.shuffle_deck, state)
    def shuffle_whole_deck(game: GameState, pile: Ints) -> None:
        chance.take_all(pile)
        for index in range(len(whole_deck)):
            piles.put_on_top(pile, whole_deck[index])
        chance.shuffle_pile(game, pile)

    if len(declared.schema.sides) < declared.schema.seats:
        teams = np.array([as_set(side) for side in declared.schema.sides])

        @implements(hooks.sides_of, state)
        def sides_of(game: GameState, seats: int) -> int:
            sides = 0
            for side in range(len(teams)):
                sides |= only(side) if seats & teams[side] else 0
            return sides

    if "lead" in calls:
        own_lead = calls["lead"]
        implements(hooks.lead, state)(lambda game, seat: own_lead(game, seat))


def implement_rating(declared: Declared, calls: Calls, mark: np.dtype[Any]) -> None:
    rate, indices, cards = calls["rate"], declared.moves.indices, declared.moves.cards

    @implements(hooks.rating, mark)
    def rating(mark: Any, game: GameState, action: int) -> float:
        return float(rate(game, int(indices[action]), int(cards[action])))


def implement_encodings(declared: Declared, calls: Calls) -> list[Encoding]:
    """Return "cards" and each version of "moves", for the most players."""
    has_every_seat = all(option.name != "players" for option in declared.options)
    head, block, write = observations.seen_fields(declared.schema, has_every_seat)
    if "observe" in calls:
        head, block, write = declared.layouts["observe"], Layout(), calls["observe"]
    move, describe = observations.move_fields(declared.moves, declared.schema.deck)
    if "describe_move" in calls:
        move, describe = declared.layouts["describe_move"], calls["describe_move"]
    summary, write_summary = observations.flattened(head, block, declared.schema.seats), write
    if "summarise" in calls:
        summary, write_summary = declared.layouts["summarise"], calls["summarise"]
    indices, cards = declared.moves.indices, declared.moves.cards
    summary_size, move_size, most = summary.size, move.size, declared.most_legal_moves
    if summary_size + most * move_size > MAX_OBSERVATION and summary_size > most * move_size:
        raise CardEnvsError(
            f"the state is too large: what a seat sees of it takes {summary_size:,} entries, and "
            f"with the moves an observation may have {MAX_OBSERVATION:,}. Declare fewer or "
            "smaller fields, or give register_game a smaller observation"
        )
    require(
        summary_size + most * move_size <= MAX_OBSERVATION,
        f"{most:,} legal moves with {move_size:,} features each make an observation of more than "
        f"{MAX_OBSERVATION:,} entries: give register_game a lower most_legal_moves",
    )

    cleared = head.size if "observe" in calls else 0

    # Callers pass `to_move` as the seat, which is GAME_OVER if the game ended in set_up or failed.
    @implements(hooks.observe, declared.state)
    def observe(game: GameState, seat: int, row: Floats) -> None:
        clear(row, 0, cleared)
        write(game, max(seat, 0), row)

    @implements(features.summarise, declared.state)
    def summarise(game: GameState, seat: int, row: Floats) -> None:
        clear(row, 0, summary_size)
        write_summary(game, max(seat, 0), row[:summary_size])

    @implements(features.describe_move, declared.state)
    def describe_move(game: GameState, action: int, row: Floats) -> None:
        clear(row, 0, move_size)
        describe(game, int(indices[action]), int(cards[action]), row[:move_size])

    encodings = [
        Encoding("cards", 1, head, block, "players", declared.schema.seats, len(indices)),
        Encoding("moves", 1, summary, move, "moves", most, most),
    ]
    if declared.options:
        extended, show = observations.option_fields(summary, declared.options, declared.state)
        implements(features.extend_summary, declared.state)(show)
        encodings.append(Encoding("moves", 2, extended, move, "moves", most, most))
    return encodings
