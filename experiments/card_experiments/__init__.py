"""What you run: training, evaluation, analysis, play and benchmarks."""
