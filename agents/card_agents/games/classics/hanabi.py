"""Hanabi's `greedy` plays what is nearly sure, hints at what is playable, or else discards."""

from card_envs.games.hanabi import HINT, PLAY, SLOTS, Hanabi, chance, hinted, holds, worth

SURE_ENOUGH = 0.7  # to risk a life that is not the last


def greedy(game: Hanabi, move: int) -> float:
    seat, slot = game.to_move, move % SLOTS
    playable, useless, _ = worth(game)
    if move >= HINT:
        (other, cards), news = hinted(game, move), 0.0
        for own in range(SLOTS):
            is_unknown = (
                game.possible[other, own] & ~playable and game.possible[other, own] & ~cards
            )
            if is_unknown and holds(game, other, own, cards):
                news += 1 if holds(game, other, own, playable) else -0.1
        return 10 + news if news > 0 else -1 + news
    if move >= PLAY:
        sureness = chance(game, seat, slot, playable)
        return 100 * sureness if sureness >= (SURE_ENOUGH if game.lives > 1 else 1) else -100
    is_told = game.colours_told[seat, slot] or game.numbers_told[seat, slot]
    return 2 + 2 * (chance(game, seat, slot, useless) == 1) - bool(is_told) - slot / 10
