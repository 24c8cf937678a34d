"""Supply's options and presets."""

from card_envs.engine.options import Option

MAX_TURNS = 10_000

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
)

PRESETS = {"tweaks": {"jack_picks": True, "jack_value": 10, "queen_value": 10}}
