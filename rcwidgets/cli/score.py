"""`rcwidgets score MODEL DATA`, which applies a saved separation model to a file."""

from pathlib import Path
from typing import Any

import click

from rcwidgets.cli.options import SingleOption
from rcwidgets.cli.report import setting_option
from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Role, Settings

_READING = [setting_option(setting) for setting in Settings.describe() if Role.READING in setting.roles]


@click.command(params=_READING)
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "--out",
    cls=SingleOption,
    type=click.Path(path_type=Path),
    default="scores.csv",
    show_default=True,
    help="CSV file to write.",
)
def command(model: Path, data: Path, out: Path, **reading: Any) -> None:
    """Score new events with a saved model.

    MODEL is the model.zip of a separation report. The output has DATA's columns, and score and fold.
    """
    from rcwidgets.display.spreadsheet import csv_bytes
    from rcwidgets.studies.separation.model import load_model

    if out.suffix.casefold() != ".csv":
        raise InputError(f"The scores are written as CSV, so `--out` cannot be {str(out)!r}. End it in .csv.")
    if out.exists() and data.exists() and out.samefile(data):
        raise InputError(f"Writing to {str(out)!r} would replace the events. Choose another `--out`.")
    given = {name: value for name, value in reading.items() if value not in (None, ())}
    table = load_model(model).scored(data, **given)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(csv_bytes(table))
    except OSError as error:
        raise InputError(f"Cannot write {str(out)!r}: {error.strerror}. Choose another `--out`.") from None
    click.echo(f"Scored {len(table):,} events: {out}")
