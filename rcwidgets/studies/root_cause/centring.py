"""A column, such as the run or the recipe, whose levels make up much of the inputs' variance."""

import numpy as np
import pandas as pd

from rcwidgets.stats.clustering import standardised, variance_between
from rcwidgets.studies.root_cause.prepare import PreparedRootCause

_MUCH = 0.3


def column_to_centre(prepared: PreparedRootCause) -> tuple[str, float] | None:
    """The one that explains most, with its mean share. The outcome must still vary within its levels."""
    features, frame = prepared.rows.features, prepared.dataset.frame.iloc[prepared.outcome.rows]
    numbers = [one.name for one in features.inputs if not one.levels]
    sample = frame[numbers[:: len(numbers) // 100 + 1]].head(20_000).rank()
    head = frame[numbers].head(200).to_numpy(float, na_value=np.nan)
    is_code = ~(head % 1 > 0).any(axis=0) & ((np.diff(np.sort(head, axis=0), axis=0) > 0).sum(axis=0) < 12)
    names = [
        prepared.setup.lot,
        *(one.name for one in features.inputs if one.levels),
        *np.compress(is_code, numbers),
    ]
    x, y = standardised(sample.to_numpy(float).T), standardised(prepared.outcome.y[:20_000].astype(float))
    shares = {}
    for name in list(filter(None, names))[:100] if len(x) >= 3 else ():
        levels = pd.factorize(frame[name].head(20_000), use_na_sentinel=False)[0]
        if 1 <= levels.max() < len(levels) / 5 and variance_between(y, levels)[0] < 0.7:
            shares[str(name)] = float(
                variance_between(x[(sample.columns != name) & x.any(axis=1)], levels)[0].mean()
            )
    best = max(shares, key=shares.__getitem__, default=None)
    return (best, shares[best]) if best is not None and shares[best] >= _MUCH else None
