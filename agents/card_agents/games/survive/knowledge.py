"""Survive!'s bots, search budgets, networks and solver."""

from pathlib import Path

from card_agents.games.survive.recall import recall
from card_agents.games.survive.script import Style
from card_agents.games.survive.solver import is_endgame, new_room, solve
from card_agents.knowledge import Effort, Knowledge, Solving
from card_agents.scripted.bot import read_styles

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
TUNED, TUNED_FOR_PRESET = (
    read_styles(Path(__file__).with_name(f"expert-v{version}.json"), Style) for version in (1, 2)
)

KNOWLEDGE = Knowledge(
    STYLES,
    experts=[TUNED, TUNED + TUNED_FOR_PRESET],
    rollout_bot="expert",
    weights=Path(__file__).with_name("weights"),
    champions=[Effort(350, turns=3), Effort(120, turns=3, weighed=2)],  # equal time a move
    recall=recall,
    solving=Solving(is_endgame, new_room, solve),
)
