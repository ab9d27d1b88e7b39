"""What `rcwidgets lab` and `rcwidgets app` share."""

import os
from collections.abc import Callable
from typing import Any

import click

from rcwidgets.cli.options import SingleOption


def server_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option(
            "--port",
            cls=SingleOption,
            type=click.IntRange(0, 65535),
            help="By default, the first free usual one.",
        ),
        click.option("--no-browser", is_flag=True, help="Print the address without opening it."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def server_arguments(app: str, port: int | None, no_browser: bool) -> list[str]:
    """Loopback only: whoever reaches the explorer can read this user's files."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # else the `python3` kernel may be another Python's
    return [f"--{app}.ip=127.0.0.1", *[f"--port={port}"] * (port is not None), *["--no-browser"] * no_browser]
