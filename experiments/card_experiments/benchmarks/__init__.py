"""The speed benchmark: ours, and the peers' in the same run."""
