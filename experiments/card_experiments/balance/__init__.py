"""Comparing rule sets: which, the games to play, what to measure, and the report."""
