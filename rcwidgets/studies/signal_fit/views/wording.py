"""The signal fit's answer in sentences."""

from collections.abc import Iterator

import numpy as np

from rcwidgets.display.blocks import counted, listed, strong
from rcwidgets.display.html import format_value
from rcwidgets.stats.chance import Chance
from rcwidgets.studies.signal_fit.answer import Answer, Interval

_POOR_FIT = 0.01
_LOOSE = 3
"""The error of a free normalisation beyond which the data say nothing of it."""


def number(value: float) -> str:
    return "∞" if np.isinf(value) else format_value(float(value))


def sigmas(chance: Chance) -> str:
    if chance.sigma_error:
        return f"({chance.sigma:.2f} ± {max(chance.sigma_error, 0.01):.2f})σ"
    return f"{chance.sigma:.1f}σ"


def at(answer: Answer, position: int) -> str:
    """` at Δm² = 1.2 eV²`, or nothing if there is no second parameter."""
    _, label, unit = answer.position
    return f" at {label} = {number(answer.fit.positions[position])}{unit}" if answer.is_search else ""


def stated(interval: Interval) -> list[str]:
    """The best value and both ends, with enough digits to tell them apart."""
    values = interval[1:]
    width = interval.high - interval.low
    if not 0 < width < 0.1 * abs(interval.best):
        return [number(value) for value in values]
    return [f"{value:,.{max(0, 1 - int(np.floor(np.log10(width))))}f}" for value in values]


def fits_poorly(answer: Answer) -> bool:
    return "fit" in answer.chances and answer.chances["fit"].p < _POOR_FIT


def headline(answer: Answer) -> str:
    doubt = (
        f" {strong('But the model fits the data poorly,')} so distrust this." if fits_poorly(answer) else ""
    )
    low, high = map(number, answer.fit.positions[[0, -1]])
    reach = f" Only positions from {low} to {high} could be tested." * answer.fit.is_narrowed
    rough = f" {strong('Provisional')} until toys calibrate it." * (answer.is_search and answer.needs_toys)
    return _finding(answer) + reach + rough + doubt


def _finding(answer: Answer) -> str:
    fit, name = answer.fit, answer.strength.label
    if not answer.is_sensitive:
        return _no_sensitivity(answer)
    where = at(answer, fit.keenest) + ", where the search is most sensitive" * answer.is_search
    if answer.limits.region is None:
        reason = "Blind analysis" if answer.settings.blind else "The table has no data"
        return (
            f"{strong(reason + ':')} sensitivity only. If there is no signal, expect to exclude {name} above "
            f"{strong(number(answer.expected_limit))} at {answer.level} "
            f"confidence{' by CLs' * answer.is_cls}{where}."
        )
    if answer.excludes_zero:
        return f"{_excess(answer)} {_measurement(answer)}"
    limit = strong(number(answer.limits.region.high[fit.keenest]))
    verdict = strong("No significant signal.")
    if answer.is_cls and fit.best and answer.excess.sigma >= 2:
        best = f"{name} = {number(fit.best.strength)}{at(answer, fit.position)}"
        verdict = f"{_excess(answer)} The best fit is {best}."
    return (
        f"{verdict} The {answer.level} {'CLs ' * answer.is_cls}upper limit on {answer.strength.phrase} is "
        f"{limit}{where}. Background alone would typically give {number(answer.expected_limit)}."
    )


def _no_sensitivity(answer: Answer) -> str:
    events = answer.fit.yields[["signal", "background"]].sum()
    if events["signal"] == 0:
        return f"{strong('No sensitivity:')} no simulated signal passes the cut, so no limit can be set."
    bounded = answer.expected_limit < answer.fit.surface.ceiling
    reach = f"only a strength above {number(answer.expected_limit)}" if bounded else "no possible signal"
    return (
        f"{strong('No sensitivity:')} the signal as weighted gives {number(events['signal'])} events over a "
        f"background of {number(events['background'])}. With these errors, {reach} could be excluded."
    )


def _excess(answer: Answer) -> str:
    sigma = answer.excess.sigma
    if answer.fit.best and np.isinf(answer.fit.best.discovery):
        return f"{strong('Events were seen where no background is expected.')}"
    verdict = (
        "A clear signal" if sigma >= 5 else "Evidence of a signal" if sigma >= 3 else "A hint of a signal"
    )
    search = f" after allowing for the search over {answer.position.label}" if answer.is_search else ""
    short = ", short of the 3σ that counts as evidence" if sigma < 3 else ""
    return f"{strong(f'{verdict}: {np.floor(10 * sigma) / 10:.1f}σ')}{search}{short}."


def _measurement(answer: Answer) -> str:
    best, ranges = [], []
    for interval in answer.intervals():
        (value, low, high), (_, label, unit) = stated(interval), interval.parameter
        best.append(f"{label} = {value}{unit}")
        ranges.append(f"{low} to {high}{unit}" + f" in {label}" * answer.is_search)
    kind = "region spans" if answer.is_search else "interval is"
    remarks = f", in {answer.n_islands} separate parts" if answer.n_islands > 1 else ""
    if answer.is_search and answer.limits.region and answer.limits.region.allowed[[0, -1]].any():
        remarks += ", and is still open at the end of the scan"
    return (
        f"The best fit is {strong(', '.join(best))}. The {answer.level} confidence {kind} "
        f"{' and '.join(ranges)}{remarks}."
    )


def contents(answer: Answer) -> str:
    """The regions, samples and systematics that were fitted."""
    fit, samples = answer.fit, answer.fit.samples
    families = (
        fit.pulls["systematic"].str.replace(r" mode \d+$|\[\d+\]$", "", regex=True).value_counts(sort=False)
    )
    names = {
        "Regions": list(fit.yields["region"].unique()) if "region" in fit.yields else [],
        "Backgrounds": [] if samples is None else list(samples["sample"][~samples["is_signal"]].unique()),
        "Free": [] if fit.normalisations is None else list(fit.normalisations["parameter"]),
        "Systematics fitted": [f"{name} ({n} parameters)" if n > 1 else name for name, n in families.items()]
        or ["none"],
    }
    return " ".join(
        f"{title}: {listed(held, 20)}." for title, held in names.items() if held and held != ["background"]
    )


def selection(answer: Answer) -> str:
    fit = answer.fit
    if fit.from_workspace:
        return f"The workspace has {counted(len(fit.yields), 'bin')}."
    chosen = ", chosen from the simulation alone," if fit.selection["cut"] is None else ""
    cut = (
        f"The cut at a score of {strong(f'{fit.cut:.6g}')}{chosen}"
        if fit.cut > -np.inf
        else "With no cut, the fit"
    )
    signal = "" if fit.counts_events else f"{fit.kept[0]:.0%} of the table's signal and "
    merged = f" {counted(fit.n_merged, 'bin')} had to be merged: see the data audit." if fit.n_merged else ""
    return (
        f"{cut} keeps {signal}{100 * fit.kept[1]:.3g}% of the background, in "
        f"{counted(len(fit.yields), 'bin')}.{merged}"
    )


def calibration(answer: Answer) -> str:
    """How the interval or limit was found."""
    toys = answer.toys
    if answer.is_cls:
        return "The limits are by CLs, with the asymptotic distribution of the one-sided likelihood ratio."
    if answer.method == "exact":
        return "The limits are Feldman and Cousins', summed exactly over every possible count."
    if toys and answer.method == "toys":
        return (
            f"The limits are calibrated by {toys.n_toys:,} toy experiments at each tested value, with "
            f"Feldman-Cousins ordering. Of {toys.n_thrown:,} toys in all, {toys.n_failed:,} failed to fit."
        )
    if toys and toys.limits is None:
        return f"The limits are asymptotic: {toys.n_toys:,} toys could not calibrate them. Raise n_toys."
    caveat = ", and with two parameters may be too tight" if answer.is_search else ""
    return f"The limits are asymptotic{caveat}. To calibrate them, run with n_toys above 0."


def warnings(answer: Answer) -> Iterator[str]:
    fit, toys, background = answer.fit, answer.toys, answer.fit.yields["background"].sum()
    yield from fit.warnings
    if fits_poorly(answer):
        yield (
            f"The goodness of fit is p = {answer.chances['fit'].p:.1g}. Look for a missing background or "
            "systematic, or for weights scaled to another exposure."
        )
    if toys and toys.n_failed:
        yield f"{counted(toys.n_failed, 'toy')} of {toys.n_thrown:,} failed to fit, and were left out."
    if answer.method == "asymptotic" and answer.is_sensitive and answer.has_few_events:
        remedy = (
            "Check them with limit feldman-cousins and toys"
            if answer.is_cls
            else "Run toys before quoting them"
        )
        yield f"With so few events, asymptotic limits can be far off. {remedy}."
    if answer.is_search and answer.needs_toys:
        yield "Without toys, a region in two parameters can miss the truth far more often than stated."
    if fit.normalisations is not None and len(
        loose := fit.normalisations.query(f"error > {_LOOSE} * (1 + factor)")
    ):
        yield (
            f"The data cannot tell {listed(loose['parameter'])} from the signal or from another background. "
            "Add a control region, or constrain it."
        )
    if answer.is_search and answer.excludes_zero and fit.position in (0, len(fit.positions) - 1):
        yield "The best fit is at the end of the scan. Widen it with position_low or position_high."
    for method in fit.methods:
        # The runs' noise matters once it rivals the data's own variance, which is the background.
        if method.used and method.noise_share > 0.5 and method.noise.sum() > 0.25 * background:
            yield (
                f"Most of the {method.name} variance may be the varied runs' own noise, which widens the "
                "result. Simulate more events or, if the runs share their events, name the event column."
            )
