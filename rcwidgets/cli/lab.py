"""`rcwidgets lab`: JupyterLab on a writable copy of the notebooks."""

import shutil
from pathlib import Path

import click

from rcwidgets.cli.options import SingleOption
from rcwidgets.cli.serving import server_arguments, server_options
from rcwidgets.core.errors import InputError
from rcwidgets.core.shipped import shipped_folder

_OFFLINE = (
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--folder",
    cls=SingleOption,
    type=click.Path(path_type=Path),
    default="rcwidgets-notebooks",
    show_default=True,
    help="Where the copy is kept. Notebooks that are already there are left as they are.",
)
@server_options
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def command(folder: Path, port: int | None, no_browser: bool, jupyter_options: tuple[str, ...]) -> None:
    """Open JupyterLab on a copy of the tours and lessons."""
    copy_notebooks(folder := folder.expanduser())
    from jupyterlab.labapp import LabApp

    arguments = [*server_arguments("ServerApp", port, no_browser), f"--ServerApp.root_dir={folder.resolve()}"]
    LabApp.launch_instance([*arguments, *_OFFLINE, *jupyter_options])


def copy_notebooks(folder: Path) -> None:
    shipped = shipped_folder("notebooks")
    try:
        for notebook in shipped.rglob("*.ipynb"):
            copy = folder / notebook.relative_to(shipped)
            if not copy.exists() and notebook.parent.name != ".ipynb_checkpoints":
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(notebook, copy)  # without its mode: an installed file may be read-only
    except OSError as error:
        raise InputError(
            f"Cannot write to {str(folder)!r}: {error.strerror}. Choose another `--folder`."
        ) from None
