"""Exact answers for small games: equilibria and best responses."""
