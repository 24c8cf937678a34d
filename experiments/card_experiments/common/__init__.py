"""What every command uses: saved games, progress, workers and statistics."""
