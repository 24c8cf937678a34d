"""Supply's bots, search budgets and networks."""

from pathlib import Path

from card_agents.games.supply.recall import recall
from card_agents.games.supply.script import Style
from card_agents.knowledge import Effort, Knowledge
from card_agents.scripted.bot import read_styles

# All of them play Queens first, and break every barrier they can.
STYLES = {
    # Buys and plays the cards of highest value, and leaves small ones in the row.
    "greedy": Style(money=1, attack=1.5, defence=1.25, clutter=6.5, scrap_row=0.1, play_attack=1.5),
    # Buys every diamond, and money only when it is large.
    "rush": Style(money=0.5, attack=3, clutter=2.9, scrap_row=0.5, play_attack=3),
    # Builds up money for Queens and Kings, and attacks once it is rich.
    "economy": Style(
        money=3, glut=0.04, attack=1, queen=15, king=10, clutter=5, change=1, play_money=1.5
    ),
    # Hides behind barriers, and heals.
    "turtle": Style(
        money=1, attack=0.9, defence=2, king=15, clutter=4.5, play_defence=2, play_king=5
    ),
    # Buys few cards, all of them large, and Aces to scrap the small ones.
    "thinner": Style(
        money=1.1, attack=1.4, defence=0.9, ace=20, clutter=7, scrap_below=7, scrap_row=0.1,
        play_ace=12,
    ),
}  # fmt: skip
TUNED, TUNED_FOR_PRESET = (
    read_styles(Path(__file__).with_name(f"expert-v{version}.json"), Style) for version in (1, 2)
)

KNOWLEDGE = Knowledge(
    STYLES,
    experts=[TUNED, TUNED + TUNED_FOR_PRESET],
    rollout_bot="greedy",  # `expert` takes several times as long
    weights=Path(__file__).with_name("weights"),
    champions=[Effort(260, turns=4), Effort(135, turns=4, weighed=2)],  # equal time a move
    recall=recall,
)
