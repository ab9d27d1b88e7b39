import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc


@pytest.fixture
def events():
    rng = np.random.default_rng(0)
    sizes = {"signal": (500, 0.1), "background": (3000, 0.1), "data": (350, 1.0)}
    parts = [
        pd.DataFrame(
            {"sample": name, "weight": weight, "score": rng.random(size), "energy": rng.random(size)}
        )
        for name, (size, weight) in sizes.items()
    ]
    return pd.concat(parts, ignore_index=True)


def test_going_blind_forgets_the_observed_result(explore, events, words):
    explorer = explore(events, "signal-fit", n_toys=0).run().wait()
    explorer.bench.runner.pin()
    assert "The best fit is" in words(explorer)
    explorer.change(blind=True).change(cut=0.3).wait()
    assert (explorer.result, explorer.bench.runner.pinned) == (None, None)
    assert "The best fit is" not in words(explorer)
    assert explorer.run().wait().result.fit.best is None


def test_toys_follow_a_moved_cut_by_themselves_where_the_quick_region_may_not_cover(explore, events):
    settings = {"signal_model": "peak", "n_positions": 5, "bins": 4, "n_toys": 100, "n_jobs": 1}
    explorer = explore(events, "signal-fit", **settings).run().wait().change(cut=0.3).wait()
    direct = rc.signal_fit(events, cut=0.3, **settings)
    assert explorer.result.tables["intervals"]["method"][0] == "toys"
    pd.testing.assert_frame_equal(explorer.result.tables["intervals"], direct.tables["intervals"])


def test_a_refused_refit_exports_nothing(explore, events):
    explorer = explore(events, "signal-fit", statistic="chi2", n_toys=0).run().wait().change(cut=0.999).wait()
    export = explorer.bench.tabs.export
    export.make.click()
    explorer.wait()
    assert "too few for chi-square" in export.files.value
    assert "download" not in export.files.value
    with pytest.raises(rc.InputError, match="nothing to export"):
        explorer.result.files()
