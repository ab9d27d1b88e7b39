"""Users' text through the command line, papermill, the report page and the exported tables."""

import base64
import csv
import os
import subprocess
import sys
from xml.etree import ElementTree

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from papermill.cli import papermill

import rcwidgets as rc
from rcwidgets.catalog import find_template
from rcwidgets.core.settings_file import read_settings_file
from rcwidgets.reports.page import notebook_page

SCRIPT = "<script>window.ran=1</script>"
IMAGE = "<img src=x onerror=window.ran=1>"
CAUSES = [SCRIPT, "cost_$_per_$", "_hidden", "=1+1", "温度"]
NAMES = [*CAUSES, "a|b", "a*b*c", 'it\'s "so"', "{{7*7}}", r"\(x\)", "&amp;"]
LEVELS = [IMAGE, "_low", "$a$", "@SUM(1)", "\x1b[32mgreen"]
TARGET, FAILURE = "</h2><b>$y$", "=<i>bad</i>"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(900, len(NAMES))).round(3), columns=NAMES)
    table["<u>tool"] = rng.choice(LEVELS, len(table))
    risk = table[CAUSES].sum(axis=1) + 3 * (table["<u>tool"] == IMAGE) + rng.normal(size=len(table))
    return table.assign(**{TARGET: np.where(risk > 2, FAILURE, "fine"), "+flat": 1})


@pytest.fixture(scope="module")
def report(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward") / "my lots {é} [1] %s"
    folder.mkdir()
    table.to_csv(data := folder / "<b>{données} $1$.csv", index=False)
    settings = [
        "--target",
        TARGET,
        "--positive",
        FAILURE,
        "--models",
        "lasso",
        "--n-splits",
        "4",
        "--n-shown",
        "20",
    ]
    command = [sys.executable, "-m", "rcwidgets", "report", "root-cause", data, "--out", folder / "out {0}"]
    # Windows gives a redirected console an encoding that lacks most scripts.
    done = subprocess.run(
        [*command, *settings], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.returncode == 0, done.stderr.decode("cp1252")
    return folder / "out {0}"


def plotted_texts(html):
    images = [image["src"].split(",")[1] for image in BeautifulSoup(html, "html.parser").find_all("img")]
    drawings = [ElementTree.fromstring(base64.b64decode(image)) for image in images]
    return "\n".join(text.text or "" for svg in drawings for text in svg.iterfind(".//{*}text"))


def test_the_page_shows_the_names_as_typed_and_runs_no_script(report, browser):
    html = (report / "report.html").read_text(encoding="utf-8")
    # Without the page's security policy, so that escaping alone must hold, as in a notebook.
    page = browser.new_context(bypass_csp=True).new_page()
    page.goto((report / "report.html").as_uri())
    assert page.evaluate("window.ran") is None
    assert page.locator("script, u, i, [onerror]").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    shown = page.inner_text("body")
    assert [text for text in [*NAMES, TARGET, FAILURE, "<b>{données} $1$.csv"] if text not in shown] == []
    plotted = plotted_texts(html)
    assert [text for text in [*CAUSES, "_low", "$a$", "@SUM(1)"] if text not in plotted] == []


def test_the_executed_notebook_shows_the_names_as_typed(report):
    notebook = nbformat.read(report / "report.ipynb", as_version=4)
    outputs = [output["data"] for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {kind for output in outputs for kind in output} == {"text/html", "text/plain"}
    soup = BeautifulSoup("".join(output.get("text/html", "") for output in outputs), "html.parser")
    assert not soup.select("script, u, i, [onerror]")
    assert [name for name in NAMES if name not in soup.get_text()] == []
    assert all(text.count("$") < 2 for text in soup.strings), "MathJax would pair them"


def test_exported_tables_hold_no_formula(report):
    cells = set()
    for path in (report / "tables").iterdir():
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    risky = pd.Series([cell for cell in cells if cell.startswith(tuple("=+-@"))], dtype=object)
    assert pd.to_numeric(risky, errors="coerce").notna().all()
    assert {*NAMES, "'=1+1", "'+flat"} - cells == {"=1+1"}


def test_the_saved_result_and_settings_keep_the_text(report):
    result, saved = rc.load(report / "result.zip"), read_settings_file(report / "settings.yaml")
    assert set(result.tables["ranking"]["variable"]) == {*NAMES, "<u>tool"}
    assert set(result.with_verdict("supported")) == {*CAUSES, "<u>tool"}
    assert result.settings == result.settings.parse(saved.values)
    assert saved.data == str(report.with_name("<b>{données} $1$.csv"))


def test_parameters_as_papermill_passes_them(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 5)), columns=["x", "a=b", "010", "no", "kept"])
    table["007"] = table["x"] + rng.normal(0, 0.5, 200) < 0.5
    table.to_csv(data := tmp_path / "lots {é} a=1.csv", index=False)
    parameters = {
        "data": str(data),
        "target": "007",
        "positive": "false",
        "exclude": "[a=b, 010, no]",
        "models": "lasso,rvm",
        "spread": "false",
        "na_values": "-1",
        "n_splits": "004",
    }
    arguments = [part for name, value in parameters.items() for part in ("-p", name, value)]
    template = find_template("root-cause").notebook
    papermill.main(
        [str(template), str(tmp_path / "out.ipynb"), "--no-progress-bar", *arguments], standalone_mode=False
    )
    page = BeautifulSoup(
        notebook_page(nbformat.read(tmp_path / "out.ipynb", as_version=4), "", tmp_path), "html.parser"
    )
    rows = {
        row.td.text: row.find_all("td")[1].text for row in page.find_all("tr") if len(row.find_all("td")) > 1
    }
    assert "007 is False" in page.text
    assert (rows["exclude"], rows["models"], rows["spread"]) == ("a=b, 010, no", "lasso, rvm", "False")
    assert (rows["n_splits"], rows["na_values"]) == ("4", "-1")
