"""Agents for the card games."""
