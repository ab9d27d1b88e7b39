import socket

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import rcwidgets as rc
from rcwidgets.core.monitor import Monitor
from rcwidgets.core.parallel import seeded_map
from rcwidgets.core.settings import Settings

QUICK = {
    "root-cause": {"n_splits": 6, "models": ["lasso"]},
    "signal-fit": {"signal_model": "strength", "n_toys": 100},
}


def draw(shared, index, rng):
    return shared + rng.random()


def test_task_i_draws_from_the_ith_spawned_stream():
    expected = [np.random.default_rng(s).random() for s in np.random.SeedSequence(7).spawn(1)[0].spawn(9)]
    for n_jobs in (1, 3):
        settings = Settings(seed=7, n_jobs=n_jobs)
        assert list(seeded_map(draw, 0, range(4, 9), settings, Monitor(), "")) == expected[4:]


def test_a_stop_ends_the_map():
    monitor, seen = Monitor(), []
    for value in seeded_map(draw, 0, range(10**6), Settings(), monitor, ""):
        seen.append(value)
        monitor.stop.set()
    assert len(seen) == 1


def test_an_unreachable_scheduler_is_bad_input():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(rc.InputError, match="No Dask scheduler answers"):
            rc.run("abalone", n_splits=2, scheduler=address)


def test_a_cluster_gives_the_tables_of_one_machine():
    from distributed import LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        for template, settings in QUICK.items():
            far = rc.run(template, scheduler=cluster.scheduler_address, **settings)
            for name, table in rc.run(template, **settings).tables.items():
                assert_frame_equal(far.tables[name], table, obj=name)
        assert cluster.scheduler.n_tasks >= 6


@pytest.mark.parametrize("n_done", [0, 3])
def test_the_death_of_every_worker_is_one_line(n_done, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("rcwidgets.core.cluster._SECONDS_FOR_A_WORKER", 0.5)
    options = {"threads_per_worker": 1, "processes": False, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=min(n_done, 1), protocol="tcp", **options) as cluster:
        settings = Settings(scheduler=cluster.scheduler_address)
        outputs = seeded_map(lambda _, index, rng: index, 0, range(10**6), settings, Monitor(), "")
        assert [next(outputs) for _ in range(n_done)] == list(range(n_done))
        for worker in cluster.workers.values():
            cluster.sync(worker.close)
        with pytest.raises(rc.InputError, match=r"^The Dask cluster .* no workers.*`scheduler`.*$"):
            list(outputs)
