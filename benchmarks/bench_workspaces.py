"""The signal fit beside pyhf on HistFactory workspaces, its coverage, and MiniBooNE's contour.

With --data, it also takes combine_tutorial.json and miniboone_2018/ from that folder. The rest is simulated.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import brentq

import rcwidgets as rc
from benchmarks.coverage import lopsided_coverage
from benchmarks.measure import cpu_seconds, print_table
from benchmarks.pyhf_peer import pyhf_discovery, pyhf_limit, pyhf_model
from rcwidgets.data.miniboone import load_release, official_region
from rcwidgets.data.workspaces import simulate_workspace
from rcwidgets.stats.likelihood.workspace import read_workspace
from rcwidgets.stats.toys.experiments import as_fitted, draw, ratios

CLS = {"limit": "cls", "level": 0.95, "n_toys": 0}


def gaps(spec: dict[str, Any], optimizer: str = "scipy") -> dict[str, float]:
    """pyhf reads the workspace that the fit exports."""
    result = rc.signal_fit(spec, **CLS)
    (interval,), exported = result.tables["intervals"].itertuples(), json.loads(result.fit.workspace)
    strength, sigma = pyhf_discovery(exported, optimizer)
    return {
        "strength, % of its error": 100 * abs(interval.best - strength) / result.fit.errors[2],
        "significance, σ": abs(result.tables["significance"]["sigma"].item() - sigma),
        "CLs limit, %": 100 * abs(interval.high / pyhf_limit(exported, interval.high, optimizer) - 1),
    }


def agreement(n_workspaces: int = 50) -> None:
    found = [gaps(simulate_workspace(seed)) for seed in range(n_workspaces)]
    beyond = {seed: row for seed, row in enumerate(found) if (np.array([*row.values()]) > [2, 0.05, 2]).any()}
    rest = [row for seed, row in enumerate(found) if seed not in beyond]
    rows = [
        {"workspace": f"largest of {len(rest)}"} | {name: max(row[name] for row in rest) for name in rest[0]}
    ]
    rows += [{"workspace": f"seed {seed}"} | row for seed, row in beyond.items()]
    print_table("Gaps from pyhf on simulated workspaces", rows)


def speed(spec: dict[str, Any], name: str) -> None:
    """pyhf uses Minuit at its defaults. It finds the observed limit alone, and not the bands."""
    print_table(f"Gaps from pyhf on {name}", [gaps(spec, "minuit")])
    pyhf, theirs, data = pyhf_model(spec)
    pyhf.set_backend("numpy", "minuit")
    ours, limit = cpu_seconds(
        lambda: rc.signal_fit(spec, **CLS).tables["intervals"]["high"].item(), repeats=3
    )
    slow, _ = cpu_seconds(
        lambda: brentq(
            lambda mu: pyhf.infer.hypotest(mu, data, theirs) - 0.05, limit / 4, 4 * limit, rtol=1e-3
        )
    )
    model, regions, counts, _ = read_workspace(spec)
    fitted, rng, config = as_fitted(model, counts, 0, 1.0), np.random.default_rng(0), theirs.config
    start = config.suggested_init(), config.suggested_bounds(), config.suggested_fixed()
    toys = [
        np.r_[*(toy[regions[channel]] for channel in config.channels), config.auxdata]
        for toy in draw(fitted, 0, 1.0, 5, rng)
    ]
    slow_toys, _ = cpu_seconds(
        lambda: [pyhf.infer.test_statistics.tmu_tilde(1.0, t, theirs, *start) for t in toys]
    )
    our_toys, _ = cpu_seconds(lambda: ratios(fitted, draw(fitted, 0, 1.0, 2000, rng), 0, 1.0))
    times = {"CLs limit; ours with bands": (slow, ours), "one toy": (slow_toys / 5, our_toys / 2000)}
    rows = [
        {"what": what, "pyhf, ms": 1e3 * a, "rcwidgets, ms": 1e3 * b, "times faster": a / b}
        for what, (a, b) in times.items()
    ]
    print_table(f"CPU time on {name}", rows)


def coverage() -> None:
    rows = [
        {"strength": truth, "covered, %": 100 * lopsided_coverage(truth, 4000, 199)}
        for truth in (0.0, 0.7, 2.0, 5.0)
    ]
    print_table("Coverage of the 90% interval with lopsided systematics, in 4000 experiments", rows)


def miniboone(folder: Path) -> None:
    ours = rc.signal_fit(load_release(folder), n_toys=0).tables["region"]
    official = official_region(folder).query("0.05 <= delta_m2 <= 0.5")
    at, known = np.log(official["delta_m2"]), np.log(ours["delta_m2"])
    ratio = {
        edge: np.exp(np.interp(at, known, np.log(ours[edge]))) / official[edge] for edge in ("low", "high")
    }
    rows = [
        {"edge": edge, "largest gap, %": 100 * np.abs(values - 1).max()} for edge, values in ratio.items()
    ]
    print_table(
        "MiniBooNE's 90% contour in sin²2θ, from Δm² = 0.05 to 0.5 eV², against the official one", rows
    )


def main(data: Path | None) -> None:
    if data is not None and (path := data / "combine_tutorial.json").exists():
        speed(json.loads(path.read_text(encoding="utf-8")), path.name)
    else:
        speed(simulate_workspace(), "a simulated workspace")
    if data is not None and (data / "miniboone_2018").exists():
        miniboone(data / "miniboone_2018")
    coverage()
    agreement()
