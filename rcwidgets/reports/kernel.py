"""A kernel of this very Python. This module imports little, so that the kernel starts early."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from rcwidgets.core.monitor import RELAYED, progress_output
from rcwidgets.core.writing import writing_to
from rcwidgets.reports.interrupts import interrupt_deferred

_LONGEST_SOCKET_FOLDER = 80
"""In bytes. A socket's whole path holds about 100."""
_FOLDER = "RCWIDGETS_KERNEL_FOLDER"


class _Manager(KernelManager):
    """nbclient leaves the client of a manager that it was handed open, with its sockets and threads."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._clients: list[Any] = []

    def client(self, **options: Any) -> Any:
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def kill(self) -> None:
        """`shutdown_kernel` interrupts first, at which a kernel that is still starting prints a traceback."""
        process = getattr(self.provisioner, "process", None)
        if process is not None and process.poll() is None:
            with suppress(OSError):
                if sys.platform != "win32":
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()

    def close(self) -> None:
        self.kill()
        for client in self._clients:
            if client.channels_running:
                client.stop_channels()
        if self.has_kernel:
            self.shutdown_kernel(now=True)


@contextmanager
def fresh_kernel(
    folder: Path, preload: Sequence[str] = (), notebook: Path | None = None
) -> Iterator[KernelManager]:
    """A kernel working in `folder`. It starts, and imports `preload`, while the caller goes on.

    Ctrl-C kills the kernel, and is raised once all is cleared away.
    """
    environment = {
        RELAYED: str(progress_output()[1]),
        _FOLDER: str(folder.absolute()),
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",  # or ipykernel 6 prints four lines about its debugger
        "JPY_SESSION_NAME": str(notebook.absolute()) if notebook else "",
    }
    manager = _Manager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # else `python3` may be another Python
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
        transport="ipc" if os.name == "posix" else "tcp",
    )
    with interrupt_deferred(manager.kill) as interrupts, ExitStack() as stack:
        with writing_to(gettempdir(), "Set TMPDIR to a folder that you can write to."):
            private = sockets = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
            manager.connection_file = str(Path(private, "kernel.json"))
            if manager.transport == "ipc":
                if len(os.fsencode(private)) > _LONGEST_SOCKET_FOLDER:
                    sockets = stack.enter_context(TemporaryDirectory(dir="/tmp"))
                manager.ip = str(Path(sockets, "ipc"))
            stack.callback(manager.close)
            manager.start_kernel(
                cwd=str(folder),
                env=os.environ | environment,
                extra_arguments=[
                    *(f"--IPKernelApp.exec_lines=__import__({name!r})" for name in preload),
                    # This runs after the user's startup files, which may go to another folder.
                    f"--IPKernelApp.code_to_run=__import__('os').chdir(__import__('os').environ[{_FOLDER!r}])",
                    "--HistoryManager.enabled=False",
                ],
                stdout=subprocess.DEVNULL,
            )
        if interrupts:
            raise KeyboardInterrupt
        yield manager
