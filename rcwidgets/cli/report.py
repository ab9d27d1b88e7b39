"""`rcwidgets report TEMPLATE`, with one option for each of the template's settings."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from rcwidgets.catalog import TEMPLATES
from rcwidgets.cli.options import SingleOption
from rcwidgets.reports.own_template import TemplateChoice, choose

if TYPE_CHECKING:
    from rcwidgets.core.settings import Setting


class _Templates(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return _template_command(choose(cmd_name))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Templates"):
            formatter.write_dl([(name, template.question) for name, template in TEMPLATES.items()])


@click.group(cls=_Templates, subcommand_metavar="TEMPLATE [DATA] [SETTINGS]...")
def command() -> None:
    """Run a study and write its offline HTML report.

    TEMPLATE is one of the names below, or the path of your own copy of a template.
    """


def _template_command(choice: TemplateChoice) -> click.Command:
    template = choice.template

    @click.pass_context
    def run(ctx: click.Context, /, data: str | None, out: Path, config: str | None, **values: Any) -> None:
        from rcwidgets.reports.make import write_report

        given = {k: v for k, v in values.items() if ctx.get_parameter_source(k) != ParameterSource.DEFAULT}
        click.echo(write_report(choice.notebook or template.name, data, out, config, **given)["headline"])
        click.echo(f"Report: {out / 'report.html'}")

    parameters: list[click.Parameter] = [
        click.Argument(["data"], required=False),
        SingleOption(
            ["--out"],
            type=click.Path(path_type=Path),
            default=f"reports/{choice.name}",
            show_default=True,
            help="Folder for the report.",
        ),
        SingleOption(["--config"], metavar="FILE", help="A settings.yaml. Other options take precedence."),
        SingleOption(["--baseline"], metavar="PATH", help="An earlier report or result.zip to compare with."),
        *map(setting_option, template.settings.describe()),
        *(
            SingleOption([f"--{name.replace('_', '-')}", name], help="Your own parameter.")
            for name in choice.extras
        ),
    ]
    summary = f"{template.question}\n\nDATA is a table file. Without it, built-in data are used."
    return click.Command(template.name, params=parameters, callback=run, help=summary)


def setting_option(setting: "Setting") -> click.Option:
    """Values stay text here: the settings model checks them, with the same messages as in Python."""
    flag = setting.name.replace("_", "-")
    notes = [f"One of {', '.join(map(str, setting.choices))}."] if setting.choices else []
    if setting.many:
        notes.append("Repeat for several.")
    if setting.default not in (None, ()):
        default = ", ".join(map(str, setting.default)) if setting.many else setting.default
        notes.append(f"[default: {default}]")
    text = " ".join([setting.help, *notes])
    if setting.kind is bool:
        return SingleOption([f"--{flag}/--no-{flag}"], default=None, help=text)
    metavar = {int: "INTEGER", float: "NUMBER"}.get(setting.kind, "TEXT")
    if setting.many:
        return click.Option([f"--{flag}"], multiple=True, metavar=metavar, help=text)
    return SingleOption([f"--{flag}"], metavar=metavar, help=text)
