"""`register_game`, and all that follows by default from what a user's game declares."""
