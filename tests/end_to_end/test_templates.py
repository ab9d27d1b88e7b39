"""A template's notebook is the analysis, and a user's copy behaves as it does in JupyterLab."""

import inspect
import json
import runpy
import shutil
import subprocess
import sys
from base64 import b64encode
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell

import rcwidgets as rc
from rcwidgets.catalog import TEMPLATES
from rcwidgets.cli.main import main
from rcwidgets.data.events import simulate_events
from rcwidgets.reports.notebook import read_parameters

ROOT = Path(__file__).parents[2]
QUICK = ["--target", "fail", "--n-splits", 3, "--models", "rvm"]


def cli(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture(autouse=True)
def lots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((400, 5)), columns=list("abcde"))
    frame = frame.assign(fail=(frame["a"] + rng.standard_normal(400) > 1).astype(int))
    frame.to_csv("lots.csv", index=False)
    return frame


def copy(path="mine.ipynb", parameters="", before=(), after=(), original=TEMPLATES["root-cause"].notebook):
    notebook = nbformat.read(original, as_version=4)
    notebook.cells[2].source += f"\n{parameters}"
    notebook.cells[3:3] = [new_code_cell(source) for source in before]
    notebook.cells += [new_code_cell(cell) if isinstance(cell, str) else cell for cell in after]
    Path(path).parent.mkdir(exist_ok=True)
    nbformat.write(notebook, path)


STUDIES = {
    "root-cause": QUICK,
    "separation": ["--target", "fail", "--models", "adaboost", "--n-trees", 10, "--no-stability"],
    "pruning": ["--targets", "fail", "--depths", 1, "--width", 8, "--n-steps", 20],
    "signal-fit": ["--score", "radius", "--cut", 0, "--n-toys", 100, "--bins", 4],
}


@pytest.mark.parametrize("template", STUDIES)
def test_the_reports_notebook_gives_the_same_tables_beside_its_data(template):
    if template == "signal-fit":
        simulate_events(300, 900, exposure=0.01).to_csv("lots.csv", index=False)
    assert cli("report", template, "lots.csv", "--out", "out", *STUDIES[template]).exit_code == 0
    Path("moved").mkdir()
    shutil.move("lots.csv", "moved")
    notebook = nbformat.read("out/report.ipynb", as_version=4)
    notebook.cells.append(new_code_cell("result.save('again.zip')"))
    nbformat.write(notebook, "moved/report.ipynb")
    subprocess.run(
        [sys.executable, "-m", "papermill", "report.ipynb", "again.ipynb"], cwd="moved", check=True
    )
    first, again = rc.load("out").tables, rc.load("moved/again.zip").tables
    assert first.keys() == again.keys()
    for name in first:
        pd.testing.assert_frame_equal(again[name], first[name], obj=name)


@pytest.mark.parametrize(
    "original", [TEMPLATES["root-cause"].notebook, ROOT / "tests/formats/1/root_cause.ipynb"]
)
def test_settings_come_from_the_parameters_cell_alone(original):
    before = ["import time\nfor seed in range(5): pass", "n_shown = 1"]
    copy(parameters="exclude = [name for name in 'de']", before=before, original=original)
    outcome = cli("report", "mine.ipynb", "lots.csv", *QUICK)
    settings = rc.load("reports/mine").settings
    assert (settings.time, settings.seed, settings.n_shown, settings.exclude) == (None, 0, 12, ("d", "e"))
    assert "A later cell sets n_shown" in outcome.stderr
    assert "A later cell sets n_shown" in Path("reports/mine/report.html").read_text(encoding="utf-8")


def test_in_a_live_kernel_the_parameters_cell_counts_as_last_run():
    cell = nbformat.read(TEMPLATES["pruning"].notebook, as_version=4).cells[2].source
    history = [
        "",
        cell + "\nk = 9",
        "for k in range(5): pass",
        cell + "\nseed = 3",
        "for k in range(5): pass",
    ]
    assert read_parameters("pruning", {"In": history, "k": 4})[1].changed() == {"seed": 3}
    with pytest.raises(rc.InputError, match="Did you mean 'exclude'"):
        read_parameters("pruning", {"In": [cell + "\nexlude = ['a']"]})


def test_a_misspelt_parameter_is_refused_unless_it_is_used():
    copy(parameters="exlude = ['a']")
    outcome = cli("report", "mine.ipynb", "lots.csv", *QUICK)
    assert (outcome.exit_code, "Did you mean 'exclude'" in outcome.stderr) == (2, True)
    copy(parameters="lots = 3", after=["print(lots)"])
    assert cli("report", "mine.ipynb", "lots.csv", *QUICK).exit_code == 0


def test_saved_settings_hold_the_users_parameters_and_the_datas_path(lots):
    lots[:90].to_csv("other.csv", index=False)
    prepare = "import pandas\ndata = pandas.read_csv(data)[: int(10 * tens)].drop(columns=dropped)"
    copy(parameters="data = 'other.csv'\ntens = 30\ndropped = []", before=[prepare])
    assert (
        cli("report", "mine.ipynb", "lots.csv", "--tens", 35.5, "--dropped", "[d, e]", *QUICK).exit_code == 0
    )
    assert (
        cli("report", "mine.ipynb", "--config", "reports/mine/settings.yaml", "--out", "again").exit_code == 0
    )
    assert (rc.load("again").setup.n_rows, rc.load("again").setup.variables) == (355, ["a", "b", "c"])
    assert "Run that notebook" in cli("report", "root-cause", "--config", "again/settings.yaml").stderr
    assert "like its default, 30" in cli("report", "mine.ipynb", "--tens", "many").stderr


def test_an_error_in_a_cell_is_brief_and_keeps_the_notebook():
    copy(after=["share = 1 / 0"])
    outcome = cli("report", "mine.ipynb", "lots.csv", *QUICK)
    assert (outcome.exit_code, len(outcome.stderr.splitlines())) == (1, 4)
    assert "share = 1 / 0\nZeroDivisionError: division by zero" in outcome.stderr
    kept = Path(outcome.stderr.split()[-1])
    assert "The data support" in kept.read_text(encoding="utf-8")
    copy()
    assert cli("report", "mine.ipynb", "lots.csv", *QUICK).exit_code == 0
    assert not kept.exists()


def test_paths_and_images_start_from_the_notebooks_folder(lots, browser):
    picture = (ROOT / "docs/images/report.png").read_bytes()
    pasted = {"p.png": {"image/png": b64encode(picture).decode()}}
    prose = new_markdown_cell(
        "![](attachment:p.png) ![](my%20map.png) <img src='my map.png'>", attachments=pasted
    )
    copy("work/mine.ipynb", "data = 'lots.csv'", after=[prose])
    Path("work/my map.png").write_bytes(picture)
    lots[:300].to_csv("work/lots.csv", index=False)
    assert cli("report", "work/mine.ipynb", *QUICK).exit_code == 0
    assert cli("report", "work/mine.ipynb", "lots.csv", "--out", "given", *QUICK).exit_code == 0
    assert (rc.load("reports/mine").setup.n_rows, rc.load("given").setup.n_rows) == (300, 400)
    assert f"data: {Path('work/lots.csv')}" in Path("reports/mine/settings.yaml").read_text(encoding="utf-8")
    page = browser.new_page()
    page.goto(Path("given/report.html").absolute().as_uri())
    assert (
        page.evaluate("[...document.images].filter(i => i.src.includes('png') && i.naturalWidth).length") == 3
    )


def test_a_frame_and_a_result_in_memory_reach_the_notebook_and_stay_out_of_it(lots):
    frame, values = (
        lots.assign(mail="someone@example.org"),
        {"target": "fail", "n_splits": 3, "models": "rvm"},
    )
    direct = rc.root_cause(frame, **values)
    result = rc.report("root-cause", frame, out="out", baseline=direct, **values)
    pd.testing.assert_frame_equal(result.tables["performance"], direct.tables["performance"])
    assert json.loads(Path("out/summary.json").read_text())["changes"] == {
        "new": [],
        "vanished": [],
        "moved": [],
    }
    assert "example.org" not in Path("out/report.ipynb").read_text(encoding="utf-8")


def test_a_signal_function_reaches_the_notebook():
    events = simulate_events(300, 900, exposure=0.01).assign(score=0.5)
    values = {"position_low": 0.2, "position_high": 1, "n_positions": 5, "n_toys": 0, "bins": 4, "cut": 0}
    result = rc.report(
        "signal-fit", events, out="out", signal_model=lambda e, at: 1.0 * (e["energy"] > at), **values
    )
    assert result.settings.signal_model == "function"


def test_editors_see_every_setting_with_its_type_and_help():
    assert inspect.signature(rc.root_cause).parameters["n_splits"].annotation is int
    assert "tolerance: Share of the score" in rc.pruning.__doc__
    sync = runpy.run_path(str(ROOT / "scripts" / "sync_settings.py"))
    assert sync["STUB"].read_text(encoding="utf-8") == sync["stub"](), "run scripts/sync_settings.py"


def test_mypy_knows_the_settings_and_the_results():
    pytest.importorskip("mypy")
    lines = [
        "import rcwidgets as rc",
        "kept: list[str] = rc.pruning('a.csv', targets='y_*', depths=[1]).keep",
        "rc.root_cause('a.csv', target='y', positive=1, models=['lasso', 'rvm']).with_verdict('supported')",
        "rc.root_cause('a.csv', n_split=3)",
        "rc.no_such()",
        "rc.separation(n_trees='many')",
    ]
    Path("use.py").write_text("\n".join(lines))
    done = subprocess.run(
        [sys.executable, "-m", "mypy", Path("use.py").absolute()], cwd=ROOT, capture_output=True, text=True
    )
    assert [line.split(":")[1] for line in done.stdout.splitlines() if ": error:" in line] == ["4", "5", "6"]
