"""Tasks on a Dask cluster, whose workers may go away at any time."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any, TypeVar

from rcwidgets.core.errors import InputError
from rcwidgets.core.extras import import_extra

Out = TypeVar("Out")
_SECONDS_FOR_A_WORKER = 10
_TASKS_PER_THREAD = 8
_REMEDY = "or leave `scheduler` out to run on this machine."


def cluster_map(
    task: Callable[..., Out], shared: Any, calls: Iterator[tuple], address: str, warm_up: Callable[[], None]
) -> Generator[Out, None, None]:
    """`task(shared, *arguments)` for each of `calls`, in order. Each worker is sent `shared` once."""
    distributed = import_extra("distributed", "cluster", "The `scheduler` setting")
    try:
        client = distributed.Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, "
            f"correct the address, {_REMEDY}"
        ) from error
    lost = (CancelledError, TimeoutError, distributed.KilledWorker, distributed.comm.CommClosedError)
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), client:  # it logs each loss at length
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
            client.run(warm_up)
            (sent,) = client.scatter([_Parcel(shared)], broadcast=True, hash=False)
            pending: deque[Any] = deque()
            room = _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
            while True:
                for arguments in islice(calls, room - len(pending)):
                    pending.append(client.submit(_call, task, sent, *arguments, pure=False))
                if not pending:
                    return
                yield _awaited(pending.popleft(), client)
        except lost as error:
            raise InputError(
                f"The Dask cluster at {address!r} has no workers, or lost them, perhaps for want of memory. "
                f"Start some with `dask worker`, {_REMEDY}"
            ) from error


class _Parcel:
    """Dask would look inside a list, a tuple or a dict."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _call(task: Callable[..., Out], parcel: _Parcel, *arguments: Any) -> Out:
    return task(parcel.content, *arguments)


def _awaited(future: Any, client: Any) -> Any:
    """Without workers, Dask would wait for ever."""
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if future.done():
                return future.result()
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
