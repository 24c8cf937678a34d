"""The agents that know Supply."""
