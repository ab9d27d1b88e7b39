"""A kernel of this very Python. This module imports little, so that the kernel starts early."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from rcwidgets.core.monitor import RELAYED, progress_output


@contextmanager
def fresh_kernel(
    folder: Path, preload: Sequence[str] = (), notebook: Path | None = None
) -> Iterator[KernelManager]:
    """A kernel working in `folder`. It starts, and imports `preload`, while the caller goes on."""
    environment = {
        RELAYED: str(progress_output()[1]),
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "JPY_SESSION_NAME": str(notebook.absolute()) if notebook else "",
    }
    with TemporaryDirectory() as private:
        manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # else `python3` may be another Python
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            connection_file=str(Path(private, "kernel.json")),
            transport="ipc" if os.name == "posix" else "tcp",
        )
        manager.start_kernel(
            cwd=str(folder),
            env=os.environ | environment,
            extra_arguments=[
                *(f"--IPKernelApp.exec_lines=__import__({name!r})" for name in preload),
                "--HistoryManager.enabled=False",
            ],
            stdout=subprocess.DEVNULL,
        )
        try:
            yield manager
        finally:
            manager.shutdown_kernel(now=True)
