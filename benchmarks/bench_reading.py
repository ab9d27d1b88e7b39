"""Reading beside `pandas.read_csv`, grouping beside SciPy, and how a study grows with its table."""

import multiprocessing
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import cpu_seconds, print_table
from rcwidgets.catalog import find_template
from rcwidgets.core.monitor import Monitor
from rcwidgets.core.settings import Settings
from rcwidgets.data.planted import planted_table
from rcwidgets.io.reading import read_table
from rcwidgets.stats.groups import correlation_tree
from rcwidgets.table.encoding import encode, learn_inputs

ROWS, COLUMNS, SPLITS = 2194, 2000, 10


def simulated(n_rows: int, n_columns: int) -> pd.DataFrame:
    return planted_table(n_rows, n_rows * 410 // ROWS, n_columns - 1).frame


def read_and_audit(data: Any) -> None:
    frame = read_table(data, Settings()).frame
    encode(frame, learn_inputs(frame)[0])


def reading(folder: Path, data: Path | None) -> None:
    clean = simulated(ROWS, COLUMNS).round(5).to_csv(index=False)
    lines = clean.splitlines(keepends=True)
    texts: dict[str, tuple[str, dict[str, Any]]] = {
        "clean": (clean, {}),
        "title, semicolons, decimal commas": (
            "Report\n" + clean.replace(",", ";").replace(".", ","),
            {"sep": ";", "decimal": ",", "skiprows": 1},
        ),
        "a word in every column": (clean + "Bad," * (COLUMNS - 1) + "0\n", {"na_values": ["Bad"]}),
        "a second file appended": (clean + lines[0] + lines[1], {"na_values": lines[0].strip().split(",")}),
        "ten times the rows": (lines[0] + "".join(lines[1:]) * 10, {}),
    }
    files = {}
    for number, (name, (text, options)) in enumerate(texts.items()):
        (path := folder / f"{number}.csv").write_text(text, encoding="utf-8")
        files[f"simulated, {name}"] = (path, options)
    files |= {path.name: (path, {}) for path in sorted(data.glob("*.csv.gz") if data else [])}
    rows = []
    for name, (path, options) in files.items():
        repeats = 3 if path.stat().st_size < 10**8 else 1
        theirs, frame = cpu_seconds(partial(pd.read_csv, path, **options), repeats)
        ours, _ = cpu_seconds(partial(read_and_audit, path), repeats)
        shape = "{} x {}".format(*frame.shape)
        rows.append(
            {
                "file": name,
                "shape": shape,
                "pandas": theirs,
                "rcwidgets": ours,
                "1.5 x pandas + 0.5": 1.5 * theirs + 0.5,
            }
        )
    print_table("Reading and auditing, CPU seconds (pandas is told the file's form)", rows)


def scipy_tree(matrix: np.ndarray, owner: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    return linkage(squareform(1 - np.abs(np.corrcoef(matrix.T)), checks=False), "average")


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def grouping_cost(tree: Callable[..., np.ndarray], frame: pd.DataFrame) -> dict[str, float]:
    matrix = frame.to_numpy(dtype=float)
    tree(matrix[:, :10], np.arange(10))
    seconds, _ = cpu_seconds(partial(tree, matrix, np.arange(matrix.shape[1])))
    return {"seconds": seconds, "peak GB": peak_gb()}


def study_cost(frame: pd.DataFrame) -> dict[str, float]:
    template = find_template("root-cause")
    settings = template.settings(target=frame.columns[-1], n_splits=SPLITS, n_jobs=1)

    def study(table: pd.DataFrame) -> None:
        template.run(template.load(table, settings), settings, Monitor()).tables  # noqa: B018

    study(simulated(300, 100))  # imports and kernels
    seconds, _ = cpu_seconds(partial(study, frame))
    return {"seconds": seconds, "peak GB": peak_gb()}


def _on_file(cost: Callable[[pd.DataFrame], dict[str, float]], path: Path) -> dict[str, float]:
    return cost(pd.read_pickle(path))


def in_fresh_process(cost: Callable[..., dict[str, float]], path: Path) -> dict[str, float]:
    """So that the peak memory is that of this job alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_on_file, cost, path).result()


def scaling(folder: Path) -> None:
    studies, groupings = [], []
    for n_rows, n_columns in [(ROWS, COLUMNS), (10 * ROWS, COLUMNS), (ROWS, 10 * COLUMNS)]:
        simulated(n_rows, n_columns).to_pickle(path := folder / "table.pickle")
        shape = {"rows": n_rows, "columns": n_columns}
        study = in_fresh_process(study_cost, path)
        ours = in_fresh_process(partial(grouping_cost, correlation_tree), path)
        studies.append(shape | study | {"without grouping": study["seconds"] - ours["seconds"]})
        groupings.append(shape | {"tool": "rcwidgets"} | ours)
        if n_columns == COLUMNS:  # at 20,000 columns it would hold 3.2 GB twice over
            groupings.append(
                shape
                | {"tool": "NumPy and SciPy"}
                | in_fresh_process(partial(grouping_cost, scipy_tree), path)
            )
    for key in ("seconds", "without grouping", "peak GB"):
        for study in studies:
            study[f"{key}, ratio"] = study[key] / studies[0][key]
    print_table("Correlations and average linkage, simulated, CPU seconds", groupings)
    print_table(f"A root cause study of {SPLITS} splits, simulated, CPU seconds", studies)


def very_wide(folder: Path) -> None:
    """Too wide for a square of correlations, which would take 6.4 GB."""
    planted_table(100, 40, 40_000).frame.to_pickle(path := folder / "table.pickle")
    row = {"rows": 100, "columns": 40_000} | in_fresh_process(study_cost, path)
    print_table(f"A root cause study of {SPLITS} splits on a very wide table, simulated, CPU seconds", [row])


def main(data: Path | None) -> None:
    with TemporaryDirectory() as folder:
        reading(Path(folder), data)
        scaling(Path(folder))
        very_wide(Path(folder))
