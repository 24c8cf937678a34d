"""Agents for the card games: scripted, searching and trained."""

from card_agents.agent import Agent
from card_agents.ladder import names
from card_agents.language import read_move, rules_text
from card_agents.loading import load, register_agent
from card_agents.player import Player
from card_envs.declaring.installed import register_waiting_games as _register_waiting_games

__all__ = ["Agent", "Player", "load", "names", "read_move", "register_agent", "rules_text"]

_register_waiting_games()  # an installed game may have been waiting for this package
