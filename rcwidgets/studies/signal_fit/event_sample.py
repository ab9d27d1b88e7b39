"""The rows of one kind: the signal, the backgrounds or the data."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class EventSample:
    """Arrays by row."""

    rows: np.ndarray
    """Positions in the table."""
    score: np.ndarray
    energy: np.ndarray
    weight: np.ndarray
    variance: np.ndarray
    """Of the weight, from the finite simulation."""
    run: np.ndarray
    """0 in the nominal run, and from 1 in `ScoredEvents.varied_samples`."""
    process: np.ndarray
    """Which of the named samples of this kind."""
    region: np.ndarray
    in_control: np.ndarray
    has_run: np.ndarray
    """By process, region and run: whether there is any such row, before any cut."""
    exact: bool = False
    """Whether the weights are stated yields, and not single events with their noise."""

    def where(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        keep = np.flatnonzero(keep)
        return replace(self, **{one.name: getattr(self, one.name)[keep] for one in fields(self)[:-2]})

    @property
    def nominal(self) -> Self:
        return self.where(self.run == 0)

    @property
    def searched(self) -> Self:
        """The nominal rows outside the control regions."""
        return self.where((self.run == 0) & ~self.in_control)

    def run_weights(self) -> sparse.csr_array:
        """By row and run. A run that lacks a sample in a region takes the nominal rows there."""
        size, (_, n_regions, n_runs) = len(self.rows), self.has_run.shape
        lacking = sparse.csr_array(~self.has_run.reshape(-1, n_runs), dtype=float)
        own = sparse.csr_array((self.weight, (np.arange(size), self.run)), shape=(size, n_runs))
        if not lacking[:, 1:].nnz:
            return own
        places = np.arange(size), self.process * n_regions + self.region
        return (
            own
            + sparse.csr_array((self.weight * (self.run == 0), places), (size, lacking.shape[0])) @ lacking
        )
