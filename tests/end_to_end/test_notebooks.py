"""Every shipped notebook runs and is stored clean, and the templates agree with their settings."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import nbformat
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rcwidgets.catalog import TEMPLATES
from rcwidgets.reports.execute import execute
from rcwidgets.reports.kernel import fresh_kernel

ROOT = Path(__file__).parents[2]
SYNC = runpy.run_path(str(ROOT / "scripts" / "sync_settings.py"))

# Output and interact catch an exception and pass it to `showtraceback`, out of the cell's own output.
LISTEN = """
import sys as _sys, threading as _threading

_errors = []

def _note(info=None, *args, _show=get_ipython().showtraceback, **options):
    _errors.append(repr((info or _sys.exc_info())[1]))
    _show(info, *args, **options)

get_ipython().showtraceback = _note
_threading.excepthook = lambda failure: _errors.append(repr(failure.exc_value))
"""
# The package's own widgets show an error as HTML.
PLAY_AND_TELL = """
import gc, json, ipywidgets
from rcwidgets.widgets.explorer import Explorer
from rcwidgets.widgets.lesson import Playground

def _every(kind):
    return [thing for thing in gc.get_objects() if issubclass(type(thing), kind)]

def _shown(sheets):
    return [sheet.value for sheet in sheets if 'class="rcw-error"' in sheet.value]

for explorer in _every(Explorer):
    explorer.wait()
_errors += _shown(_every(ipywidgets.HTML))
for playground in _every(Playground):
    for name, control in playground.controls.items():
        before = playground.sheet.value
        control.index = 0 if control.index else len(control.options) - 1
        _errors += _shown([playground.sheet])
        if playground.sheet.value == before:
            _errors.append(f"{name} changes nothing")
print(json.dumps(_errors))
"""


def notebooks_in(*folders):
    paths = (path for folder in folders for path in sorted((ROOT / folder).rglob("*.ipynb")))
    return [path.relative_to(ROOT).as_posix() for path in paths if ".ipynb_checkpoints" not in path.parts]


def hidden_errors(notebook, folder):
    """Run the notebook and move its lesson's sliders. papermill itself raises on an error output."""
    notebook.cells = [new_code_cell(LISTEN), *notebook.cells, new_code_cell(PLAY_AND_TELL)]
    with fresh_kernel(folder) as kernel:
        cells = execute(notebook, {}, kernel, folder / "failed.ipynb").cells
    printed = "".join(out.text for out in cells[-1].outputs if out.get("name") == "stdout")
    return json.loads(printed)


@pytest.mark.parametrize("path", notebooks_in("notebooks"))
def test_a_notebook_runs_without_an_error(path, tmp_path):
    assert hidden_errors(nbformat.read(ROOT / path, as_version=4), tmp_path) == []


def test_errors_that_widgets_swallow_are_noticed(tmp_path):
    setup = """
import threading, ipywidgets as w
from rcwidgets.widgets.lesson import Playground, slider
def fail(where): raise ValueError(where)
"""
    faults = {
        "in Output": "with w.Output(): fail('in Output')",
        "in interact": "w.interact(lambda x: fail('in interact'), x=1)",
        "in a thread": "t = threading.Thread(target=fail, args=['in a thread']); t.start(); t.join()",
        "in a move": "Playground(lambda x: fail('in a move') if x else [], x=slider('x', [0, 1]))",
        "idle changes nothing": "Playground(lambda idle: [], idle=slider('idle', [0, 1]))",
    }
    notebook = new_notebook(cells=[new_code_cell(source) for source in (setup, *faults.values())])
    notebook.metadata.language_info = {"name": "python"}
    found = "\n".join(hidden_errors(notebook, tmp_path))
    assert [fault for fault in faults if fault not in found] == []


def lesson(number):
    """What the first code cell of a lesson defines."""
    (path,) = (ROOT / "notebooks" / "lessons").glob(f"{number}_*.ipynb")
    source = next(cell.source for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code")
    exec(source, names := {})
    return SimpleNamespace(**names)


class TestAnswers:
    """The answers quote what the package computes. If one of these fails, reword the lesson."""

    def test_one_split_can_favour_the_worse_way_of_training(self):
        one = lesson(1)
        scores = [one.one_split(one.CLASSES["19"], 35, balanced) for balanced in (False, True)]
        assert [score["AUC"] for score in scores] == pytest.approx([0.84, 0.77], abs=0.006)
        assert scores[0]["caught"] == 0

    def test_the_lasso_keeps_more_noise_than_the_rvm(self):
        two = lesson(2)
        assert [two.describe(coef)["useless kept"] for coef in two.found.values()] == [9, 3]
        assert two.models["LASSO"].penalty_ == pytest.approx(0.021, abs=0.0005)

    def test_copies_share_their_credit_and_lucky_noise_keeps_its_own(self):
        study = lesson(3).study
        assert study(20, 1, 1)["ranking"].at[1, "variable"] == "heat 2"
        lucky = study(20, 1, 12)["suspects"].set_index("variable").loc["noise 26"]
        assert (lucky["selected"], lucky["p_value"]) == pytest.approx((78, 0.11), rel=0.05)
        assert study(20, 0, 14)["suspects"].loc[0, ["variable", "verdict"]].tolist() == [
            "noise 93",
            "supported",
        ]

    def test_a_measurement_shows_what_pass_or_fail_does_not(self):
        assert lesson(6).verdicts(400, 0.3, 5, 1)["verdict"].tolist() == ["unclear", "supported"]

    def test_large_trees_learn_wrong_labels(self):
        boosted = lesson(4).boosted
        errors = [boosted(leaves, wrong)[-1].at[500, "Test"] for leaves in (2, 16) for wrong in (0, 50)]
        assert errors == pytest.approx([0.10, 0.10, 0.13, 0.18], abs=0.01)


@pytest.mark.parametrize("path", notebooks_in("notebooks", "templates"))
def test_a_notebook_is_valid_and_stores_no_output(path):
    notebook = nbformat.read(ROOT / path, as_version=4)
    nbformat.validate(notebook)
    assert not [cell.source for cell in notebook.cells if cell.get("outputs") or cell.get("execution_count")]
    assert "widgets" not in notebook.metadata


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
class TestTemplate:
    """To mend a failure here, run `python scripts/sync_settings.py`."""

    def test_its_parameters_cell_follows_the_settings(self, template):
        cells = nbformat.read(template.notebook, as_version=4).cells
        tagged = [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", [])]
        assert tagged == [SYNC["parameters_cell"](template)]

    def test_its_reference_page_follows_the_settings(self, template):
        page = SYNC["PAGES"] / f"{template.name}.md"
        assert page.read_text(encoding="utf-8") == SYNC["reference_page"](template)

    def test_papermill_sees_every_parameter_with_its_help(self, template):
        seen = papermill.inspect_notebook(str(template.notebook))
        lines = SYNC["parameters_cell"](template).splitlines()
        assert list(seen) == [line.split()[0] for line in lines if not line.startswith("#")]
        assert set(seen) >= {"data", *template.settings.model_fields}
        assert [name for name, parameter in seen.items() if not parameter["help"]] == []
