import re
import tracemalloc

import pytest

import rcwidgets as rc
from rcwidgets.reports.placement import claim
from rcwidgets.reports.plan import read_plan


@pytest.fixture
def folders(tmp_path):
    """Add files, and give each folder by its file and target. Folders are claimed as by a run."""

    def unfold(plan, *files):
        for name in files:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).touch()
        (tmp_path / "plan.yaml").write_text(plan)
        jobs, out = read_plan(tmp_path / "plan.yaml")
        for job in jobs:
            (out / job.folder).mkdir(parents=True, exist_ok=True)
            claim(out / job.folder, job.identity)
        assert len({job.folder.casefold() for job in jobs}) == len({job.name for job in jobs}) == len(jobs)
        return {job.data[len(str(tmp_path)) + 1 :] + job.values.get("target", ""): job.folder for job in jobs}

    return unfold


@pytest.mark.parametrize(
    ("plan", "first", "second"),
    [
        ("data: ex/*.csv", "ex/etch.ChB.csv", "ex/etch.ChA.csv"),
        ("data: ex/*", "ex/lots.xlsx", "ex/lots.csv"),
        ("data: ex/*", "ex/lots.csv.gz", "ex/lots.csv"),
        ("data: ex/*.csv", "ex/lots.csv", "ex/LOTS.csv"),
        ("data: '*/*.csv'", "b/lots.csv", "a/lots.csv"),
        ("data: ex/*.csv", "ex/a_b.csv", "ex/a · b.csv"),
    ],
)
def test_a_new_file_does_not_take_over_anothers_folder(folders, tmp_path, plan, first, second):
    before = folders(plan, first)
    after = folders(plan, second)
    assert after[first] == before[first] != after[second]
    (tmp_path / first).unlink()
    assert folders(plan) == {second: after[second]}


def test_entries_keep_their_folders_as_the_plan_changes(folders):
    a, b = "{data: a/lots.csv}", "{data: b/lots.csv, target: y}"
    assert folders(f"reports: [{b}]") == {"b/lots.csvy": "lots"}
    assert folders(f"reports: [{a}]")["a/lots.csv"] != "lots"
    assert folders(f"reports: [{a}, {{data: b/lots.csv, target: x}}, {b}]")["b/lots.csvy"] == "lots"
    assert folders(f"n_splits: 9\nreports: [{a}, {b}]")["b/lots.csvy"] == "lots"


def test_a_named_report_keeps_its_folder_for_next_weeks_file(folders):
    for week in (41, 42):
        assert folders(f"{{name: weekly, data: w{week}.csv}}") == {f"w{week}.csv": "weekly"}


def test_folders_are_plain_names_that_windows_allows(folders):
    names = ["week1", "etch.ChB", "CON", "nul.old", "com1", "LPT³", "dot.", "a:b", "INDEX.html", "x" * 200]
    found = folders("data: ex/*.csv", *(f"ex/{name}.csv" for name in names))
    assert (found["ex/week1.csv"], found["ex/etch.ChB.csv"]) == ("week1", "etch.ChB")
    for name in found.values():
        assert not re.search(r'(?i)^(con|nul|com1|lpt³)(\.|$)|[<>:"/\\|?*]|[. ]$|^index\.html$|.{70}', name)


def test_a_pattern_does_not_find_the_batchs_own_tables(folders, tmp_path):
    before = folders("data: '**/*.csv'", "lots.csv")
    assert (
        folders("data: '**/*.csv'", "reports/plan/lots/.rcwidgets", "reports/plan/lots/tables/a.csv")
        == before
    )


def test_a_plan_of_a_million_reports_is_refused_before_it_unfolds(tmp_path):
    values = list(range(100))
    (tmp_path / "plan.yaml").write_text(f"grid: {{seed: {values}, n_splits: {values}, n_jobs: {values}}}")
    rc.catalog.find_template("root-cause").settings.describe()
    tracemalloc.start()
    with pytest.raises(rc.InputError, match=r"1,000,000 reports.*limit is 1,000"):
        read_plan(tmp_path / "plan.yaml")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("name", ["index.html", "index.json"])
def test_a_batch_replaces_no_index_but_a_batchs(tmp_path, name):
    (tmp_path / "plan.yaml").write_text("data: absent.csv\nout: .\n")
    for _ in range(2):
        assert rc.batch(tmp_path / "plan.yaml").lines[0].status == "bad input"
    (tmp_path / name).write_text("[]")
    with pytest.raises(rc.InputError, match=f"'{name}', which no batch wrote"):
        rc.batch(tmp_path / "plan.yaml")
    assert (tmp_path / name).read_text() == "[]"
