"""Training agents with MaskablePPO. Needs the `train` extra."""

from card_experiments.training.api import train

__all__ = ["train"]
