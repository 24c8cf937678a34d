"""What every command uses: files, progress, workers, statistics and printing."""
