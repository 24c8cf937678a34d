"""What the agents know of each game: its bots, solver, search budgets and weights."""
