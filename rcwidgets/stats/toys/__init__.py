"""Toy experiments, and the intervals and significances that they calibrate."""

from rcwidgets.stats.toys.experiments import critical_value, draw, ratios

__all__ = ["critical_value", "draw", "ratios"]
