"""A simulated classifier that was trained at mass 125, and data with a signal at 145."""

import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc

SCAN = {"signal_model": "peak", "bins": 40, "n_positions": 21, "n_toys": 0}


def table(masses):
    rng = np.random.default_rng(0)

    def events(sample, size, total, mass=None):
        energy = rng.uniform(100, 160, size) if mass is None else rng.normal(mass, 2, size)
        score = np.exp(-0.5 * ((energy - 125) / 12) ** 2) * rng.beta(1 if mass is None else 4, 2, size)
        columns = {"sample": sample, "weight": total / size, "energy": energy, "score": score}
        return pd.DataFrame(columns | {"signal_mass": mass if sample == "signal" else np.nan})

    simulated = [events("background", 60_000, 3000), *(events("signal", 3000, 150, mass) for mass in masses)]
    return pd.concat(
        [*simulated, events("data", 3000, 3000), events("data", 150, 150, 145)], ignore_index=True
    )


def test_by_default_the_scan_does_without_a_score_that_is_known_at_one_mass():
    result = rc.signal_fit(table([125]), **SCAN)
    strength, position = result.tables["intervals"].itertuples()
    assert strength.low < 1 < strength.high
    assert position.low < 145 < position.high
    assert "does not use the score" in " ".join(result.warnings())


def test_after_a_cut_there_is_no_limit_where_the_efficiency_is_unknown():
    result = rc.signal_fit(table([125]), cut=0.4, **SCAN)
    for name in ("region", "sensitivity"):
        assert result.tables[name]["position"].between(122, 128).all()
    assert "could be tested" in str(result)
    with pytest.raises(rc.InputError, match="outside the scan"):
        rc.signal_fit(table([125]), cut=0.4, position_low=140, position_high=150, **SCAN)


def test_samples_at_several_masses_give_the_efficiency_between_them():
    result = rc.signal_fit(table([115, 125, 135, 142, 150]), cut=0.1, score_bins=1, **SCAN)
    strength, position = result.tables["intervals"].itertuples()
    assert strength.low < 1 < strength.high
    assert position.low < 145 < position.high
    with pytest.raises(rc.InputError, match="several masses"):
        rc.signal_fit(table([125, 135]))
