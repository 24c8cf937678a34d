"""Intervals, ratings and the analysis of cross-tables. Not public interface."""

from card_experiments.common.statistics.intervals import Interval, Moments, mean_interval

__all__ = ["Interval", "Moments", "mean_interval"]
