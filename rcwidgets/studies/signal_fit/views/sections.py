"""The sections of a signal fit."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import Block, Bullets, Cards, Plot, Table, Text, counted, strong
from rcwidgets.stats.chance import asymptotic_chance
from rcwidgets.stats.confidence import chi2_critical
from rcwidgets.studies.signal_fit import tables
from rcwidgets.studies.signal_fit.answer import Answer
from rcwidgets.studies.signal_fit.views import figures, spectrum, wording
from rcwidgets.studies.signal_fit.views.wording import at, number, sigmas


def summary(answer: Answer) -> Iterator[Block]:
    fit = answer.fit
    for warning in wording.warnings(answer):
        yield Text(warning, "warning")
    cards = [(number(fit.yields["background"].sum()), "background events expected")]
    if fit.best and fit.normalisations is not None and len(fit.normalisations):
        cards = [(number(fit.yields["fitted_background"].sum()), "background events after the fit")]
    if fit.best:
        cards.insert(0, (f"{fit.yields['data'].sum():,.0f}", "events observed"))
        cards.append((number(fit.yields["fitted_signal"].sum()), "signal events at the best fit"))
    if not fit.counts_events and not fit.from_workspace:
        cards.append((f"{fit.kept[0]:.0%}", "of the signal passes the cut"))
    if chance := answer.chances.get("fit"):
        cards.append((f"{chance.p:.2g}", "goodness of fit (poor below 0.01)"))
    yield Cards(cards)
    yield Text(wording.contents(answer), "aside")
    if answer.is_sensitive:
        seen = "The data allow the blue area. " if fit.best else ""
        yield Plot(
            partial(figures.region if answer.is_search else figures.profile, answer),
            f"{seen}With no signal, the {answer.level} upper limit would fall in the grey bands.",
        )
        yield Text(wording.calibration(answer), "aside")


def events(answer: Answer) -> Iterator[Block]:
    fit = answer.fit
    yield Text(wording.selection(answer))
    shown = "after the fit" if fit.best else "with a signal at the expected limit"
    for regions in spectrum.region_rows(answer):
        yield Plot(
            partial(spectrum.spectrum, answer, regions),
            f"Events in each bin, {shown}. The grey band below is the background's error before the fit.",
        )
    if fit.best:
        yield from _goodness(answer)
    yields = fit.yields
    columns = {name.capitalize(): yields[name] for name in ("bin", "region") if name in yields} | {
        axis.capitalize(): [f"{low:.4g} to {high:.4g}" for low, high in yields.filter(like=axis).to_numpy()]
        for axis in ("score", "energy")
        if f"{axis}_low" in yields
    }
    columns |= {"Background": yields["background"], "±": answer.background_errors}
    later = {"Fitted background": "fitted_background", "Fitted signal": "fitted_signal", "Data": "data"}
    columns |= {title: yields[name] for title, name in (later if fit.best else {"Signal": "signal"}).items()}
    yield Table(
        pd.DataFrame(columns),
        "The background's error is systematic and from the finite simulation."
        + ("" if fit.best else f" The signal is for {answer.strength.label} = 1."),
        formats={"Data": ",.0f", "Fitted signal": "z,.1f"},
    )


def _goodness(answer: Answer) -> Iterator[Block]:
    row = tables.goodness(answer).iloc[0]
    name = "the deviance" if row["statistic"] == "poisson" else "chi-square"
    if row["method"] == "no test":
        yield Text("There are no more bins than parameters, so the goodness of fit cannot be tested.")
    else:
        how = "from toys" if row["method"] == "toys" else "asymptotic"
        yield Text(
            f"{strong('Goodness of fit:')} {name} is {row['value']:.1f} for "
            f"{counted(row['degrees_of_freedom'], 'degree')} of freedom, p = {row['p_value']:.2g} ({how})."
        )
    yield Text(
        f"With every systematic taken as linear, chi-square at the best fit is {row['chi2_pulls']:.6f} with "
        f"pull terms and {row['chi2_covariance']:.6f} in the covariance form.",
        "aside",
    )


def sensitivity(answer: Answer) -> Iterator[Block]:
    fit, name = answer.fit, answer.strength.label
    if not answer.is_sensitive:
        yield Text(wording.headline(answer))
        return
    text = (
        f"With no signal, half of all experiments would exclude {name} above "
        f"{strong(number(answer.expected_limit))}{at(answer, fit.keenest)}."
    )
    if fit.yields["background"].any() and fit.four_sigma <= fit.surface.ceiling:
        text += f" An even chance of a local 4σ excess needs about {name} = {strong(number(fit.four_sigma))}."
    yield Text(text)
    table = tables.sensitivity(answer)
    some = np.union1d(np.linspace(0, len(table) - 1, 7).round().astype(int), fit.keenest)
    headers = dict(zip(tables.BAND_NAMES, ["−2σ", "−1σ", "Median", "+1σ", "+2σ"], strict=True))
    yield Table(
        table.iloc[some].drop(columns="method"),
        f"The {answer.level} upper limit on {name} that background alone would give "
        f"({answer.method}{' CLs' * answer.is_cls}).",
        headers=headers | {answer.position.name: answer.position.heading},
    )


def significance(answer: Answer) -> Iterator[Block]:
    best = answer.fit.best
    if best is None:
        yield Text("No data were read, so there is no excess to judge.")
    elif np.isinf(best.discovery):
        yield Text("Data lie in a bin whose background is exactly zero, so background cannot explain them.")
    elif best.discovery == 0:
        yield Text("The data show no excess over the background.")
    else:
        yield from _excess(answer)
    if answer.toys and (tail := answer.toys.tail)["p_value"].any():
        four = tail[(tail["search"] == "local") & (tail["ratio"] == 16)].iloc[0]
        yield Plot(
            partial(figures.tail, answer),
            "How often background alone gives a likelihood ratio so large. Where the toys leave the line, "
            "the chi-square approximation fails. It calls a ratio of 16 a local 4σ, or p = "
            f"{asymptotic_chance(16).p:.2e}; the toys give {four['p_value']:.2e} ± {four['error']:.1e}.",
        )


def _excess(answer: Answer) -> Iterator[Block]:
    local, anywhere = answer.chances["local"], answer.excess
    lines = [f"Background alone gives so large an excess with p = {local.p:.2g}, or {strong(sigmas(local))}."]
    if answer.is_search:
        lines = [
            f"Local, at the best {answer.position.label}. {lines[0]}",
            f"Global, at any {answer.position.label} in the scan. The chance is p = {anywhere.p:.2g}, or "
            f"{strong(sigmas(anywhere))}. This is the figure to quote.",
        ]
    yield Bullets(lines)
    table = tables.significance(answer)
    table.loc[table["method"] == "asymptotic", ["p_error", "sigma_error"]] = np.nan
    yield Table(
        table,
        "Toys are importance-sampled, and their errors are Monte Carlo errors."
        + " The asymptotic global figure counts upcrossings, and errs on the safe side." * answer.is_search,
        headers=dict(zip(table, ["Search", "Method", "p", "±", "σ", "±"], strict=True)),
        formats={"p_value": ".2e", "p_error": ".1e", "sigma": ".2f", "sigma_error": ".2f"},
    )


def calibration(answer: Answer) -> Iterator[Block]:
    yield Text(wording.calibration(answer))
    if answer.toys is None or answer.method == "asymptotic":
        return
    level, coverage = answer.settings.level, answer.toys.belt["chi2_coverage"]
    wilks = chi2_critical(level, len(answer.fit.positions))
    yield Text(
        f"The chi-square approximation accepts a likelihood ratio up to {wilks:.2f}. In the toys, that "
        f"covers the truth between {strong(f'{coverage.min():.1%}')} and {strong(f'{coverage.max():.1%}')} "
        f"of the time, depending on the signal, where {answer.level} is meant. Each figure is good to about "
        f"±{np.sqrt(level * (1 - level) / answer.toys.n_toys):.1%}."
    )
    yield Plot(
        partial(figures.coverage, answer),
        f"Where the approximation fails. Below {answer.level} its limits are too tight; above, too loose.",
    )
