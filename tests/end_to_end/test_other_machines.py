"""Reports in surroundings that differ from a developer's, and in a batch that goes on for long."""

import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import matplotlib as mpl
import numpy as np
import pandas as pd
import psutil
import pytest
from packaging.requirements import Requirement

import rcwidgets as rc
from rcwidgets.cli.main import main
from rcwidgets.display.figures import figure_uri, new_figure

ROOT = Path(__file__).parents[2]
REPORT = [sys.executable, "-m", "rcwidgets", "report", "root-cause", "lots.csv", "--out", "out"]
REPORT += ["--target", "fail", "--models", "rvm", "--n-splits", "2"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits and paths")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write_lots(path, seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).standard_normal((200, 3)), columns=list("abc"))
    frame.assign(fail=(frame["a"] + frame.pop("c") > 0.7).astype(int)).to_csv(path, index=False)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with a table and its report."""
    write_lots((home := tmp_path_factory.mktemp("home")) / "lots.csv")
    subprocess.run(REPORT, cwd=home, check=True, capture_output=True)
    return home


@posix_only
def test_a_long_tmpdir_a_startup_file_and_a_matplotlibrc_change_nothing(home, tmp_path):
    (long := tmp_path / ("t" * 90)).mkdir()
    (startup := tmp_path / "ipython/profile_default/startup").mkdir(parents=True)
    (startup / "00-go.py").write_text(f"import os\nos.chdir({str(long)!r})\n")
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\n")
    theirs = {"TMPDIR": long, "IPYTHONDIR": tmp_path / "ipython", "MATPLOTLIBRC": tmp_path}
    # An export's notebook opens a file in its own folder.
    export = "import sys, rcwidgets.reports.make as m; m.export(m.load('out'), sys.argv[1])"
    command = [sys.executable, "-c", export, tmp_path / "again"]
    outcome = subprocess.run(command, cwd=home, env=os.environ | theirs, capture_output=True, text=True)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    assert "data:image/svg" in (tmp_path / "again/report.html").read_text(encoding="utf-8")
    assert not list(long.iterdir())


def test_a_figure_ignores_the_users_matplotlib_settings():
    def draw():
        figure, axes = new_figure()
        axes.plot([0, 1e-7], [1, 1e9])
        axes.set_xlabel("a_b %")
        return figure

    usual = figure_uri(draw)
    theirs = {"text.usetex": True, "axes.formatter.use_mathtext": True, "savefig.bbox": "tight"}
    with mpl.rc_context(theirs):
        assert figure_uri(draw) == usual
        assert mpl.rcParams["text.usetex"]


@posix_only
def test_a_read_only_install_needs_no_writable_home(tmp_path):
    """Files stand where the caches' folders would go, which stops even root."""
    shutil.copytree(ROOT / "rcwidgets", tmp_path / "rcwidgets", ignore=shutil.ignore_patterns("__pycache__"))
    for package in list(tmp_path.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    code = (
        "import numba, rcwidgets.stats.terms, rcwidgets.display.figures, IPython.paths as p; "
        "p.get_ipython_dir(); print(numba.config.CACHE_DIR)"
    )
    outcome = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert outcome.returncode == 0, outcome.stderr
    assert "writable" not in outcome.stderr
    cache = Path(outcome.stdout.strip())
    assert cache.is_relative_to(tmp_path) and cache.parent.stat().st_mode & 0o077 == 0


def test_on_windows_a_pattern_of_columns_is_not_one_of_files(tmp_path, monkeypatch):
    given = []
    (tmp_path / "y_old.csv").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.core, "os", type("Windows", (), {"name": "nt", "environ": os.environ}))
    monkeypatch.setattr(sys, "argv", ["rcwidgets", "report", "pruning", "--targets", "y_*"])
    monkeypatch.setattr(
        "rcwidgets.reports.make.write_report", lambda *_, **values: given.append(values) or {"headline": ""}
    )
    main(prog_name="rcwidgets", standalone_mode=False)
    assert given == [{"targets": ("y_*",)}]


def test_the_bounds_rule_out_versions_that_do_not_work():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [*project["dependencies"], *project["optional-dependencies"]["root"]]
    allowed = {each.name: each.specifier for each in map(Requirement, lines)}
    assert list(allowed["ipykernel"].filter(["6.29", "7.0.0", "7.0.1", "7.1.0"])) == ["6.29", "7.1.0"]
    assert list(allowed["uproot"].filter(["5.7.1", "5.7.2"])) == ["5.7.2"]


@posix_only
def test_a_batch_leaks_no_files_threads_or_processes(tmp_path):
    for week in range(3):
        write_lots(tmp_path / f"week{week}.csv", week)
    (tmp_path / "week1.csv").write_text("a,b\n1,2\n3,4\n")
    (tmp_path / "plan.yaml").write_text("data: week*.csv\ntarget: fail\nn_splits: 2\nmodels: [rvm]\n")
    held, me = [], psutil.Process()
    done = rc.batch(
        tmp_path / "plan.yaml",
        tell=lambda _: held.append((me.num_fds(), me.num_threads(), len(me.children()))),
    )
    assert [line.status for line in done.lines] == ["done", "bad input", "done"]
    assert (np.array(held[-1]) <= held[0]).all(), held


@posix_only
@pytest.mark.parametrize("most_bytes", [5_000, 100_000], ids=["in the kernel", "after it"])
def test_a_disk_that_fills_up_gets_one_line(home, most_bytes):
    import resource

    before = contents(home / "out")
    outcome = subprocess.run(
        REPORT,
        cwd=home,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes)),
    )
    assert outcome.returncode == 2
    assert len(outcome.stderr.splitlines()) == 1 and "Free some space" in outcome.stderr
    assert contents(home / "out") == before


@posix_only
@pytest.mark.parametrize("delay", [0, 0.8])
def test_ctrl_c_while_the_kernel_starts_gets_one_line(home, delay):
    before = contents(home / "out")
    with psutil.Popen(
        [*REPORT[:-1], "100000"],
        cwd=home,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (kernels := process.children()):
            assert process.poll() is None
        with pytest.raises(psutil.TimeoutExpired):
            process.wait(delay)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait(60)) == ("Aborted!", 1)
    assert not kernels[0].is_running()
    assert contents(home / "out") == before
