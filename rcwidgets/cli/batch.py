"""`rcwidgets batch PLAN`: many reports and an index page."""

from pathlib import Path

import click

from rcwidgets.cli.options import SingleOption


@click.command()
@click.argument("plan", type=click.Path(path_type=Path))
@click.option(
    "--out",
    cls=SingleOption,
    type=click.Path(path_type=Path),
    help="Folder for the reports, in place of the plan's.",
)
@click.option("--force", is_flag=True, help="Redo reports that are finished and unchanged.")
@click.pass_context
def command(ctx: click.Context, plan: Path, out: Path | None, force: bool) -> None:
    """Run the reports of a YAML plan and write an index page.

    The exit status is 0 if all succeed, 2 if those that failed had bad input, and otherwise 1.
    """
    from rcwidgets.reports.batch import batch

    done = batch(plan, out, force, tell=click.echo)
    click.echo(f"{done}\nIndex: {done.index}")
    ctx.exit(done.exit_status)
