"""The coach: one judge of positions, and the advice and the reviews that rest on it."""
