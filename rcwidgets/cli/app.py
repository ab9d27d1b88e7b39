"""`rcwidgets app`: the explorer alone, through Voila."""

import html
import threading
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from rcwidgets.catalog import find_template
from rcwidgets.cli.options import SingleOption
from rcwidgets.cli.serving import server_arguments, server_options

_CELL = """import os
import rcwidgets as rc

os.chdir({folder!r})
rc.explore({data!r}, {template!r}).add_class("rcw-app")
"""
# Voila's page asks a CDN for icons that the explorer does not use, and offline it would wait for them.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"


@click.command()
@click.argument("data", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--template", cls=SingleOption, default="root-cause", show_default=True, help="The study to start with."
)
@click.option(
    "--theme", cls=SingleOption, type=click.Choice(["light", "dark"]), default="light", show_default=True
)
@server_options
def command(data: str | None, template: str, theme: str, port: int | None, no_browser: bool) -> None:
    """Open the explorer as an app. DATA is a table or a saved result."""
    cell = _CELL.format(folder=str(Path.cwd()), data=data, template=find_template(template).name)
    import nbformat
    from voila.app import Voila

    class App(Voila):
        def launch_browser(self) -> None:
            """Voila leaves the token out. It goes in a private file, as a command line is public."""
            page = Path(self.connection_dir, "open.html")
            address = html.escape(f"{self.connection_url}?token={self.identity_provider.token}")
            page.write_text(f'<meta http-equiv="refresh" content="0;url={address}">', encoding="utf-8")
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()

    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(cell)], metadata={"kernelspec": kernel, "title": "rcwidgets"}
    )
    with TemporaryDirectory() as folder:  # Voila serves files from its notebook's folder: this one has none
        nbformat.write(notebook, path := Path(folder, "rcwidgets.ipynb"))
        App.launch_instance(
            [str(path), *server_arguments("Voila", port, no_browser), f"--theme={theme}"],
            auto_token=True,
            config_file_paths=[],
            tornado_settings={"allow_remote_access": False, "headers": {"Content-Security-Policy": _POLICY}},
        )
