"""The one way to play many games: deals, seat rotation, chunks and results."""
