"""Supply's options and presets."""

from card_envs.engine.options import Option

MAX_TURNS, MAX_HAND_SIZE, MAX_PLAYS = 10_000, 7, 5

OPTIONS = (
    Option("jack_picks", False, "A Jack picks the opponent's discard, and costs them no play."),
    Option("ace_value", 1, "An Ace's value in its suit.", 0, 20),
    Option("jack_value", 1, "A Jack's value in its suit.", 0, 20),
    Option("queen_value", 10, "A Queen's value in its suit.", 0, 20),
    Option("king_value", 10, "A King's value in its suit.", 0, 20),
    Option("king_heal", 5, "The health that a King gives.", 0, 20),
    Option("special_cost", 15, "The cost of Aces, face cards and jokers.", 1, 40),
    Option("health", 30, "Each player's health at the start.", 1, 200),
    Option("jokers", False, "Two jokers join the supply: no suit, value or ability."),
    Option("merge_barriers", False, "A turn's hearts join the barrier that stands."),
    Option("scrap_barriers", False, "A broken barrier's cards leave the game."),
    Option("max_turns", 200, "The game is truncated after this many turns.", 1, MAX_TURNS),
    Option("hand_size", 5, "A turn ends by drawing up to this many cards.", 3, MAX_HAND_SIZE),
    Option("row_size", 5, "Cards in the row.", 3, 7),
    Option("plays", 3, "Cards to play in a turn, before Jacks and Queens.", 1, MAX_PLAYS),
    Option("bonus_health", 0, "Seat 1 starts with this much more health.", 0, 100),
    Option("bonus_money", 0, "Seat 1's money pool starts at this on its first turn.", 0, 20),
)

PRESETS: dict[str, dict[str, int]] = {
    "tweaks": {"jack_picks": True, "jack_value": 10, "queen_value": 10},
    "fair": {"bonus_health": 5, "bonus_money": 1},
}
