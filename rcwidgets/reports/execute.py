"""Run a notebook through papermill."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.manager import KernelManager
from nbclient.exceptions import DeadKernelError
from nbformat.v4 import new_code_cell

from rcwidgets.core.errors import InputError, NotebookError
from rcwidgets.core.monitor import progress_output
from rcwidgets.core.writing import DISK_FULL, writing_to

_OURS = "added-by-rcwidgets"
"""The tag of a cell that runs, and that the notebook does not keep."""


def execute(
    notebook: nbformat.NotebookNode,
    parameters: Mapping[str, Any],
    kernel: KernelManager,
    kept: Path,
    objects: Mapping[str, Any] | None = None,
    last_words: str = "pass",
) -> nbformat.NotebookNode:
    """The executed notebook. If a cell fails, it is written to `kept`, as far as it ran.

    `objects` are parameters that cannot be written as code, and `last_words` is code to run at the end.
    """
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    private = Path(kernel.connection_file).parent
    try:
        with writing_to(private.parent, "Set TMPDIR to a folder that you can write to."):
            if objects:
                _hand_over(notebook, objects, private / "objects")
            notebook.cells.append(new_code_cell(last_words, metadata={"tags": [_OURS]}))
            executed = papermill.execute_notebook(
                notebook,  # papermill would take braces in a path for a format
                str(ran := private / "ran.ipynb").replace("{", "{{").replace("}", "}}"),
                dict(parameters),
                request_save_on_cell_execute=False,
                stderr_file=progress_output()[0],
                kernel_name="python3",
                language="python",
                progress_bar=False,
                km=kernel,
            )
    except DeadKernelError:
        raise NotebookError("The notebook's kernel died, most likely for want of memory.") from None
    except papermill.PapermillExecutionError as error:
        if error.ename in ("InputError", "SettingsError"):
            raise InputError(error.evalue) from None
        if (code := re.match(r"\[Errno (\d+)\]", error.evalue)) and int(code[1]) in DISK_FULL:
            if error.source == last_words:
                raise OSError(int(code[1]), os.strerror(int(code[1]))) from None
            raise InputError(f"A disk is full ({error.evalue}). Free some space, and run again.") from None
        nbformat.write(_without_ours(nbformat.read(ran, as_version=4)), kept)
        raise NotebookError(_failure(error, kept)) from None
    except RuntimeError as error:
        if kernel.is_alive():
            raise
        raise NotebookError(f"The notebook's kernel did not start ({error}). Check ipykernel.") from None
    if executed.cells[-1].execution_count is None:  # papermill takes sys.exit(0) for success
        raise InputError("The notebook ended early, so there is no report. Remove its call of `exit`.")
    executed.metadata.papermill.output_path = None
    return _without_ours(executed)


def _hand_over(notebook: nbformat.NotebookNode, objects: Mapping[str, Any], path: Path) -> None:
    """Through the kernel's private folder, in a cell that follows papermill's own."""
    import cloudpickle

    path.write_bytes(cloudpickle.dumps(dict(objects)))
    code = f"import pickle\nglobals().update(_handed_over := pickle.loads(open({str(path)!r}, 'rb').read()))"
    place = next(k for k, cell in enumerate(notebook.cells) if "parameters" in cell.metadata.get("tags", []))
    notebook.cells.insert(place + 1, new_code_cell(code, metadata={"tags": [_OURS]}))


def _without_ours(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Nor does it keep the progress bars."""
    notebook.cells = [cell for cell in notebook.cells if _OURS not in cell.metadata.get("tags", [])]
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = [out for out in cell.outputs if out.get("name") != "stderr" or "\r" not in out.text]
    return notebook


def _failure(error: Any, kept: Path) -> str:
    lines = error.source.splitlines()
    shown = "\n".join(f"    {line}" for line in [*lines[:6], *["..."] * (len(lines) > 6)])
    return (
        f"Cell [{error.exec_count}] of the notebook failed:\n{shown}\n{error.ename}: {error.evalue[:500]}\n"
        f"The notebook, as far as it ran, is {kept}"
    )
