"""Training agents with MaskablePPO. Needs the `train` extra."""
