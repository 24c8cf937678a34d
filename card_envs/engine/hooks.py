"""What a game must implement, and what follows from that for any game.

`game.legal` holds the legal action ids as bits: an id is `word * ids_per_word + bit`. In Survive!
and Supply, a word is a verb and a bit is a card.
"""

from typing import Any

from card_envs.engine.cards import before, count, first, has, only, only_nth
from card_envs.engine.jit import hook, kernel, large_hook
from card_envs.engine.state import GAME_OVER, Floats, GameState
from card_envs.engine.streams import number_below, scrambled

NO_ACTION = -1


@hook
def ids_per_word(game: GameState) -> int:
    """How many action ids each word of `game.legal` stands for."""
    raise NotImplementedError


@large_hook
def set_up(game: GameState) -> None:
    """Start a new game, keeping the record's options and shuffling with its stream."""
    raise NotImplementedError


@large_hook
def find_legal_moves(game: GameState) -> None:
    """Bring `game.legal` up to date."""
    raise NotImplementedError


@large_hook
def play(game: GameState, action: int) -> None:
    """Make a legal move, and go on to the next decision."""
    raise NotImplementedError


@hook
def winners(game: GameState) -> int:
    """The seats that share the win of a finished game, one bit each. `reward` asks it."""
    raise NotImplementedError


@hook
def lead(game: GameState, seat: int) -> float:
    """How far a seat is ahead of its best rival, from -1 to 1, on public information."""
    return 0.0


@large_hook
def shuffle_unseen(game: GameState, seat: int) -> None:
    """Rearrange what a seat cannot see, in a way that depends only on its view and the stream."""
    raise NotImplementedError


@large_hook
def as_seen(game: GameState, spare: GameState) -> GameState:
    """The game as a bot may see it. A declared game fills `spare` with a copy without secrets."""
    return game


@hook
def rating(mark: Any, game: GameState, action: int) -> float:
    """How much a user's bot likes a move. Here the type of `mark` picks the implementation."""
    return 0.0


@hook
def write_mask(game: GameState, row: Floats) -> None:
    """Write the legal action ids as 0s and 1s."""
    for action in range(len(row)):
        row[action] = is_legal(game, action)


@hook
def observe(game: GameState, seat: int, row: Floats) -> None:
    """Write the "cards" observation."""
    raise NotImplementedError


@hook
def name_of(game: GameState, action: int) -> int:
    """A move's index in the game's `move_names`, for a game whose names depend on the position."""
    return action


@kernel
def deal(game: GameState, seed: int) -> None:
    game.stream = scrambled(seed)
    set_up(game)


@kernel
def redeal(game: GameState, seat: int, seed: int) -> None:
    """Replace what a seat cannot see, future shuffles included."""
    game.stream = scrambled(seed)
    shuffle_unseen(game, seat)


@kernel
def split_action(action: int, width: int) -> tuple[int, int]:
    """An action id's word and bit. Unlike `divmod`, it spends nothing on negative numbers."""
    word = (action & 0xFFFF) // width
    return word, action - word * width


@kernel
def is_over(game: GameState) -> bool:
    return game.to_move == GAME_OVER


@hook
def reward(game: GameState, seat: int) -> float:
    """A seat's return: 0 until the end, and in a truncated game."""
    if not is_over(game) or game.truncated:
        return 0.0
    return reward_of_winners(game, seat, winners(game))


@hook
def sides_of(game: GameState, seats: int) -> int:
    """The sides that these seats belong to, one bit each."""
    return seats


@kernel
def reward_of_winners(game: GameState, seat: int, won: int) -> float:
    """A seat's return, from -1 to 1, in a game that is only won or lost.

    `won` is the set of the winning seats, such as `only(0) | only(2)`. A lone winner gets 1, and
    the others share -1. If all or none win, each gets 0. A team wins if any of its seats is named.
    """
    if not won:
        return 0.0
    sides, winning = count(sides_of(game, before(game.players))), sides_of(game, won)
    if sides == 1:
        return 1.0
    share = sides / count(winning) if winning & sides_of(game, only(seat)) else 0.0
    return (share - 1) / (sides - 1)


@kernel
def is_legal(game: GameState, action: int) -> bool:
    if not 0 <= action < ids_per_word(game) * len(game.legal):
        return False
    word, card = split_action(action, ids_per_word(game))
    return has(game.legal[word], card)


@kernel
def count_legal(game: GameState) -> int:
    total = 0
    for word in range(len(game.legal)):
        total += count(game.legal[word])
    return total


@kernel
def nth_legal(game: GameState, index: int) -> int:
    """The legal action at `index`, in order of id, or NO_ACTION."""
    # Written without an early exit, which random play would mispredict every time.
    word = rest = 0
    for candidate in range(len(game.legal)):
        word, rest = (candidate, index) if index >= 0 else (word, rest)
        index -= count(game.legal[candidate])
    action = word * ids_per_word(game) + first(only_nth(game.legal[word], rest & 63))
    return action if -count_legal(game) <= index < 0 else NO_ACTION


@kernel
def next_legal(game: GameState, action: int) -> int:
    """The legal action after `action`, or NO_ACTION. The first comes after NO_ACTION."""
    width = ids_per_word(game)
    word, card = split_action(action + 1, width)
    while word < len(game.legal):
        later = game.legal[word] >> card
        if later:
            return word * width + card + first(later)
        word, card = word + 1, 0
    return NO_ACTION


@kernel
def index_of_legal(game: GameState, action: int) -> int:
    """How many legal actions have a lower id: the action's row in the "moves" encoding."""
    last_word, card = split_action(action, ids_per_word(game))
    index = count(game.legal[last_word]) - count(game.legal[last_word] >> card)
    for word in range(last_word):
        index += count(game.legal[word])
    return index


@kernel
def random_index(game: GameState, stream: int) -> int:
    return number_below(stream, count_legal(game))
