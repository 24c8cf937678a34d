"""Agents for the card games: scripted, searching and trained."""

from card_agents.agent import Agent
from card_agents.ladder import names
from card_agents.loading import load
from card_agents.player import Player

__all__ = ["Agent", "Player", "load", "names"]
