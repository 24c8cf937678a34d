"""Agents that look ahead, over redeals of what they cannot see."""
