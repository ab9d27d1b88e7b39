import pytest
from click.testing import CliRunner

from rcwidgets.cli.main import main
from rcwidgets.reports import make


@pytest.mark.parametrize(
    "command",
    [
        "report separation --weight a --weight b",
        "report signal-fit --blind --no-blind",
        "report pruning --out a --out b",
        "score model.zip events.csv --sheet a --sheet b",
        "batch plan.yaml --out a --out b",
    ],
)
def test_a_second_value_is_refused_where_only_one_can_be_used(command):
    outcome = CliRunner().invoke(main, command.split())
    assert outcome.exit_code == 2
    assert "takes one value" in outcome.output


def test_every_value_that_is_given_reaches_the_study(monkeypatch):
    given = {}
    monkeypatch.setattr(make, "write_report", lambda *_, **values: given.update(values) or {"headline": ""})
    command = "report separation s.root --background ww.root --background zz.root --no-stability --seed 3"
    assert CliRunner().invoke(main, command.split()).exit_code == 0
    assert given == {"background": ("ww.root", "zz.root"), "stability": False, "seed": "3"}
