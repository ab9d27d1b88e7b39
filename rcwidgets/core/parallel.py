"""The one seeded parallel map behind splits, toys and penalties."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import takewhile
from threading import Event
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from rcwidgets.core.cluster import cluster_map
from rcwidgets.core.monitor import Monitor
from rcwidgets.core.settings import Settings

Shared = TypeVar("Shared")
Out = TypeVar("Out")


def random_stream(seed: int, *key: int) -> np.random.Generator:
    """The generator that `SeedSequence(seed).spawn` reaches by the path `key`."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


@cache
def start_numba() -> None:
    """numba imports most of itself at the first call of a kernel. Two threads doing so at once can fail."""
    import numba
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.registry import cpu_target

    with global_compiler_lock:
        numba.typeof(np.zeros(1))
        cpu_target.typing_context.refresh()
        cpu_target.target_context.refresh()


def local_stop(settings: Settings, monitor: Monitor) -> Event | None:
    """An event cannot be sent to a cluster, where a stop takes effect between tasks."""
    return monitor.stop if settings.scheduler is None else None


def seeded_map(
    task: Callable[[Shared, int, np.random.Generator], Out],
    shared: Shared,
    indices: Sequence[int],
    settings: Settings,
    monitor: Monitor,
    label: str,
    stream: int = 0,
) -> Iterator[Out]:
    """Yield `task(shared, i, generator_i)` in order, and end early when the monitor says stop.

    Task i draws from its own stream, so results depend on neither `n_jobs` nor the backend, and a stopped
    run is the beginning of a whole one. Local workers are threads: tasks should spend their time in code
    that releases the GIL. For a cluster, `task` must be importable and `shared` picklable.
    """
    wanted = takewhile(lambda _: not monitor.stop.is_set(), indices)
    calls = ((i, random_stream(settings.seed, stream, i)) for i in wanted)
    if settings.scheduler is None:
        outputs = _thread_map(task, shared, calls, settings.n_jobs or cpu_count())
    else:
        outputs = cluster_map(task, shared, calls, settings.scheduler, start_numba)
    with monitor.stage(label, len(indices)) as advance, threadpool_limits(1), closing(outputs):
        for output in outputs:
            advance(1)
            yield output
            if monitor.stop.is_set():
                break


def _thread_map(
    task: Callable[..., Out], shared: Any, calls: Iterable[tuple], n_jobs: int
) -> Generator[Out, None, None]:
    start_numba()
    parallel = Parallel(n_jobs, backend="threading", return_as="generator", batch_size=1)
    outputs = parallel(delayed(task)(shared, *arguments) for arguments in calls)
    try:
        for output in outputs:  # noqa: UP028  (`yield from` would close it outside the filter)
            yield output
    finally:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*tasks.*", module="joblib")
            outputs.close()
