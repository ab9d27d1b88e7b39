"""The `rcwidgets` command. Exit status: 0 done, 2 bad input, 1 anything else."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from rcwidgets.core.errors import InputError, NotebookError

_COMMANDS = ("report", "batch", "copy", "lab", "app", "score")


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Each command is the `command` of the module of its name."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        """On Windows click would take a pattern of columns, such as `y_*`, for a pattern of files."""
        options["windows_expand_args"] = False
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"rcwidgets.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from None
        except NotebookError as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="rcwidgets")
def main() -> None:
    """Find which of your thousands of variables matter."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the console cannot show must not fail the run
        sys.stdout.reconfigure(errors="backslashreplace")
