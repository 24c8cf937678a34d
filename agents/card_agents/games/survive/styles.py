"""Survive!'s scripted players."""

from card_agents.games.survive.script import Style

NEVER, ALWAYS = -1000, 1000

STYLES = {
    # One card a turn, for the best lead in points; among equals, the most left to keep.
    "greedy": Style(points=1, rival_points=-1, keepable=0.01, second_card=NEVER),
    # Grows and shelters its own pool, and leaves the others alone.
    "builder": Style(points=1, keepable=0.4, risk=-0.4, showing=0.5, second_card=NEVER),
    # Cuts the leader down whenever it can, and keeps the ceilings low.
    "saboteur": Style(points=0.2, rival_points=-1, threat=-1, second_card=NEVER),
    # Plays its whole hand, every turn.
    "dumper": Style(points=1, rival_points=-1, keepable=0.5, second_card=ALWAYS, discard=NEVER),
}

ROLLOUT_BOT = "expert"  # plays out the games of `ismcts`

# The champion's budget, about 20 ms a move, and how many turns it looks ahead.
CHAMPION_SIMULATIONS, CHAMPION_TURNS = 350, 3
