"""A user's game: its declaration, and all that follows from it."""
