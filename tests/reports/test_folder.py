"""Publishing, with reports of a few words in place of a study's."""

import errno
import os
import stat
import sys
from itertools import count
from pathlib import Path

import pytest

import rcwidgets as rc
from rcwidgets.catalog import find_template
from rcwidgets.reports import folder
from rcwidgets.reports.folder import clear_drafts, staged
from rcwidgets.reports.ownership import is_whole, likely_files

OLD = dict.fromkeys(["report.html", "result.zip", "tables/gone.csv", "tables/suspects.csv"], "old")
NEW = dict.fromkeys(["report.html", "result.zip", "tables/added.csv", "tables/suspects.csv"], "new")
MINE = {"notes.txt": "mine", "tables/mine.csv": "mine", ".draft-chapter1/text.md": "mine"}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX permissions")


def write(place, files):
    for name, text in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_text(text)


def publish(out, files):
    with staged(out, files) as draft:
        write(draft, files)


def seen(out):
    """What somebody who opens the folder's files reads."""
    names = (path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file())
    return {n: (out / n).read_text() for n in names if not n.startswith((".rcwidgets", ".draft-rcwidgets"))}


def is_tidy(out):
    return not list(out.glob(".draft-rcwidgets-*")) and not any(path.is_symlink() for path in out.rglob("*"))


@pytest.fixture(params=[True, False], ids=["links", "no links"])
def has_links(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(folder, "_has_links", lambda draft: False)
    return request.param


@pytest.fixture
def out(tmp_path):
    publish(tmp_path / "out", OLD)
    write(tmp_path / "out", MINE)
    return tmp_path / "out"


def test_a_report_replaces_the_earlier_one_and_nothing_else(out, has_links):
    publish(out, NEW)
    assert seen(out) == NEW | MINE
    assert is_tidy(out) and is_whole(out)


def test_a_folder_of_the_first_release_is_replaced(tmp_path):
    write(tmp_path, OLD | {".rcwidgets": "\n".join(OLD), ".draft-x1y2z3_a/result.zip": "half"})
    assert is_whole(tmp_path)
    publish(tmp_path, NEW)
    assert seen(tmp_path) == NEW


def test_a_record_names_no_file_outside_its_folder(out):
    write(out.parent, {"thesis.tex": "mine"})
    write(out, {".rcwidgets": "\n".join([*OLD, "../thesis.tex", str(out.parent / "thesis.tex")])})
    publish(out, NEW)
    assert (out.parent / "thesis.tex").read_text() == "mine"


def test_an_edited_file_is_kept_beside_its_successor(out):
    write(out, {"tables/suspects.csv": "with my comments"})
    publish(out, NEW)
    (copy,) = out.glob("tables/suspects.edited-*.csv")
    assert seen(out) == NEW | MINE | {f"tables/{copy.name}": "with my comments"}


@pytest.mark.parametrize("name", ["report.ipynb", "settings.yaml", "tables/performance.csv", "tables"])
def test_a_users_file_is_refused_before_the_study_runs(tmp_path, monkeypatch, name):
    monkeypatch.setattr("rcwidgets.reports.kernel.fresh_kernel", None)
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {name: "mine"})
    with pytest.raises(rc.InputError, match=f"holds '{name}', which no report wrote.*`out`"):
        rc.report("root-cause", out=".")
    assert seen(tmp_path) == {name: "mine"} and is_tidy(tmp_path)


def test_an_earlier_reports_table_is_not_replaced_when_it_is_the_input(out):
    with pytest.raises(rc.InputError, match=r"The input .*suspects\.csv"):
        rc.report("root-cause", out / "tables/suspects.csv", out=out)
    assert seen(out) == OLD | MINE


def test_a_users_file_that_nobody_foresaw_is_spared_too(out):
    with pytest.raises(rc.InputError, match=r"tables/mine\.csv"), staged(out) as draft:
        write(draft, NEW | {"tables/mine.csv": "new"})
    assert seen(out) == OLD | MINE and is_tidy(out)


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[1].glob("formats/*/*.result.zip")), ids=str)
def test_the_files_of_each_study_are_foreseen(path):
    result = rc.load(path)
    names = {*result.files(), *(f"tables/{name}.csv" for name in result.tables)}
    assert names <= set(likely_files(find_template(result.settings.template).package))


@pytest.mark.parametrize("name", OLD)
def test_a_file_that_is_open_in_excel_leaves_the_old_report(out, has_links, monkeypatch, name):
    def replace(source, target, real=os.replace):
        if (out / name).resolve() in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(rc.InputError, match=f"{Path(name).name}.*close it"):
        publish(out, NEW)
    assert seen(out) == OLD | MINE and is_tidy(out)


def killed_at(step, work):
    """Whether `work` died, with no chance to clear up, before its change number `step` to the disk."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9
    steps = count()
    changes = {"os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir", "os.mkdir"}
    sys.addaudithook(lambda event, _: event in changes and next(steps) == step and os._exit(9))
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("earlier", [OLD, {}], ids=["replacing", "first"])
def test_a_kill_at_each_step_leaves_one_whole_report(tmp_path, has_links, earlier):
    outcomes = []
    for step in count():
        write(out := tmp_path / str(step), MINE)
        if earlier:
            publish(out, earlier)
        if not killed_at(step, lambda out=out: publish(out, NEW)):
            break
        if has_links:
            assert seen(out) in (earlier | MINE, NEW | MINE)
        assert not {"old", "new"} <= set(seen(out).values())
        if step % 3 == 0:  # the next run may be killed too
            killed_at(step % 7, lambda out=out: clear_drafts(out))
        clear_drafts(out)
        assert seen(out) in (earlier | MINE, NEW | MINE) and is_tidy(out)
        outcomes.append(seen(out) == NEW | MINE)
        publish(out, OLD)
        assert seen(out) == OLD | MINE
    assert outcomes == sorted(outcomes) and 5 < sum(outcomes) < len(outcomes) - 5


def test_the_draft_of_a_running_report_is_left_alone(out):
    with staged(out) as draft:
        write(draft, NEW)
        publish(out, OLD)
    assert seen(out) == NEW | MINE


@posix_only
def test_a_report_has_the_folders_usual_permissions(tmp_path):
    write(tmp_path, {"usual/file": ""})
    with staged(tmp_path / "out") as draft:
        write(draft, NEW)
        folders = [draft, draft.parent, tmp_path / "usual"]  # on Windows, a file keeps its first folder's
        assert len({stat.S_IMODE(path.stat().st_mode) for path in folders}) == 1
    assert (tmp_path / "out/tables").stat().st_mode == (tmp_path / "usual").stat().st_mode
    assert (tmp_path / "out/report.html").stat().st_mode == (tmp_path / "usual/file").stat().st_mode


def test_a_full_disk_is_one_line(out):
    with pytest.raises(rc.InputError, match=r"out': No space left\. Free some space"), staged(out) as draft:
        write(draft, NEW)
        raise OSError(errno.ENOSPC, "No space left")
    assert seen(out) == OLD | MINE and is_tidy(out)
