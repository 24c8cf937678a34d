"""Agents for the card games: scripted, searching and trained."""

from card_agents.agent import Agent
from card_agents.ladder import names
from card_agents.loading import load, register_agent
from card_agents.player import Player
from card_envs.declaring.installed import register_waiting_games as _register_waiting_games

__all__ = ["Agent", "Player", "load", "names", "register_agent"]

_register_waiting_games()  # an installed game may have been waiting for this package
