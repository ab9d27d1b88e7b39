"""The one seeded parallel map behind splits, toys and penalties."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from threading import Event
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

from rcwidgets.core.errors import InputError
from rcwidgets.core.extras import import_extra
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
    calls = (delayed(task)(shared, i, random_stream(settings.seed, stream, i)) for i in wanted)
    with monitor.stage(label, len(indices)) as advance, _workers(settings, shared), threadpool_limits(1):
        outputs = Parallel(return_as="generator", batch_size=1)(calls)
        try:
            for output in outputs:
                advance(1)
                yield output
                if monitor.stop.is_set():
                    break
        finally:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", message=".*tasks.*", module="joblib")
                outputs.close()


@contextmanager
def _workers(settings: Settings, shared: Any) -> Iterator[None]:
    if settings.scheduler is None:
        start_numba()
        with parallel_config(backend="threading", n_jobs=settings.n_jobs or cpu_count()):
            yield
        return
    distributed = import_extra("distributed", "cluster", "The `scheduler` setting")
    try:
        client = distributed.Client(settings.scheduler, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {settings.scheduler!r}. Start one with `dask scheduler`, "
            "correct the address, or leave `scheduler` out to run on this machine."
        ) from error
    with client, parallel_config(backend="dask", client=client, scatter=[shared], n_jobs=-1):
        client.run(start_numba)
        yield
