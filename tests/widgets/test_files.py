import base64
import json
from pathlib import Path

import pytest

import rcwidgets as rc
from rcwidgets.cli.lab import copy_notebooks
from rcwidgets.widgets.upload import keep


def send(upload, name, content, size=None):
    """The browser's side of an upload, in two pieces."""
    for start, piece in ((0, b""), (0, content[:99]), (99, content[99:])):
        data = base64.b64encode(piece).decode()
        upload.line.value = json.dumps(
            {"name": name, "size": size or len(content), "start": start, "data": data}
        )
        if upload.line.value != "more":
            return


def test_an_upload_is_loaded_and_kept_where_the_settings_find_it(explore, table, words):
    explorer = explore("missing.csv", target="result")
    assert "Cannot read" in words(explorer.bench.source)
    send(explorer.bench.source.upload, "my lots é.csv", content := table.to_csv(index=False).encode())
    assert Path(explorer.wait().bench.inputs.dataset.source.path).read_bytes() == content
    assert f"{(table['result'] == 'FAIL').sum()}failures" in words(explorer.bench.tabs.page)


def test_an_upload_that_is_too_large_says_so(explore, table, words):
    explorer = explore(table)
    send(explorer.bench.source.upload, "big.csv", b"a,b\n" * 50, size=10**9)
    assert "1,000 MB, which is too large" in words(explorer.bench.source)
    assert not Path("uploads").exists()


def test_an_upload_overwrites_nothing_and_stays_in_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = keep("a.csv", b"1"), keep("a.csv", b"2")
    assert (first.read_bytes(), second.read_bytes(), second.name) == (b"1", b"2", "a.csv")
    assert keep("a.csv", b"1") == first
    assert {keep(name, b"").parent for name in ("../b.csv", "..\\c.csv", "..")} == {Path("uploads")}


def test_a_reading_setting_reads_the_file_again(explore):
    Path("lots.csv").write_text("x,y\n1,5\n2,9999\n3,7\n")
    explorer = explore("lots.csv").change(na_values=["9999"]).wait()
    assert explorer.bench.inputs.dataset.frame["y"].isna().tolist() == [False, True, False]


def test_a_saved_result_opens_with_its_settings_and_its_table(explore, table, words):
    table.to_csv("lots.csv", index=False)
    saved = rc.root_cause("lots.csv", target="result", models=["lasso"], n_splits=3, n_repeats=1, alpha=0.1)
    saved.save("saved.zip")
    explorer = explore("missing.csv", "pruning")
    send(explorer.opener, "saved.zip", Path("saved.zip").read_bytes())
    assert explorer.wait().settings == saved.settings
    assert str(saved) in words(explorer.bench.tabs.page)
    assert "Stale" not in words(explorer.bench.toolbar)
    assert not explorer.change(cluster_threshold=0.98).wait().result.is_provisional()


def test_a_result_without_its_table_is_provisional_until_the_table_comes(finished, explore, table, words):
    finished.result.updated(verdicts=None, complete=False).save("saved.zip")
    explorer = explore("saved.zip").wait()
    assert "is not here" in words(explorer.bench.source)
    assert "Provisional" in words(explorer.bench.toolbar)
    table.to_csv("lots.csv", index=False)
    explorer.bench.source.path.value = "lots.csv"
    assert not explorer.wait().result.is_provisional()


def test_a_saved_result_does_not_choose_the_cluster(finished, explore):
    explorer = explore(finished.result.adjust(scheduler="a name from someone else's file")).wait()
    assert explorer.settings.scheduler is explorer.result.settings.scheduler is None


def test_a_damaged_result_is_explained(explore, table, words):
    explorer = explore(table)
    send(explorer.opener, "result.zip", b"not a zip" * 20)
    assert "is damaged" in words(explorer.opener.note)


def test_export_settles_the_result_first_and_withdraws_links_that_fall_behind(finished, words):
    tabs = finished.bench.tabs
    tabs.strip.value = "Export"
    finished.bench.runner.result = finished.result.updated(verdicts=None, complete=False)
    assert finished.result.is_provisional()
    tabs.export.make.click()
    assert not finished.wait().result.is_provisional()
    assert 'download="report.html"' in tabs.export.files.value
    assert "root-cause table.csv --config" in words(tabs.export)  # else the built-in table would be studied
    finished.change(alpha=0.2)
    assert tabs.export.files.value == ""


def test_the_lab_copy_never_overwrites_edits(tmp_path):
    copy_notebooks(tmp_path)
    (tmp_path / "abalone.ipynb").write_text("mine")
    (tmp_path / "semiconductor.ipynb").unlink()
    copy_notebooks(tmp_path)
    assert (tmp_path / "abalone.ipynb").read_text() == "mine"
    assert (tmp_path / "semiconductor.ipynb").exists()
    with pytest.raises(rc.InputError, match="--folder"):
        copy_notebooks(tmp_path / "abalone.ipynb")
