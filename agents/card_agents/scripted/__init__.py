"""Agents that follow a script."""
