"""The signal fit's binned model, and its fits."""

from rcwidgets.stats.likelihood.model import Model

__all__ = ["Model"]
