"""The failure rate over time, and whether the past predicts the future."""

from collections.abc import Iterator
from functools import partial

from rcwidgets.display.blocks import Block, Heading, Plot, Table, Text, strong
from rcwidgets.display.numbers import percent
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.settings import METRICS
from rcwidgets.studies.root_cause.views import plots
from rcwidgets.studies.root_cause.views.words import of_shown_models


def time_blocks(result: RootCauseResult) -> Iterator[Block]:
    if result.verdicts is None:
        yield Text("The checks over time are not ready.")
        return
    drift, setup, merit = result.verdicts.drift, result.setup, result.setup.metrics[1]
    if setup.is_measured:
        what, span = (
            f"the median of {setup.target}",
            f"{drift['middle'].min():.4g} to {drift['middle'].max():.4g}",
        )
        caption = "The median in each period, and the middle half of the values."
    else:
        rates = drift["failures"] / drift["rows"]
        what, span = "the failure rate", f"{percent(rates.min())} to {percent(rates.max())}"
        caption = "The failure rate in each period. A steady process stays inside the band 19 times in 20."
    yield Text(
        f"In the order of {strong(setup.time)}, {what} ranges from {span} over {len(drift)} periods of about "
        f"{drift['rows'].mean():,.0f} {setup.unit}s. When it drifts, everything else that drifts looks "
        "guilty, and the verdicts allow for that."
    )
    yield Plot(partial(plots.drift_figure, drift, str(setup.time), setup.target), caption)
    yield Heading("Training on the past")
    if result.past is None:
        reason = "The earlier or the later rows hold too few cases for this check."
        yield Text(reason if result.complete else "This check is not ready.")
        return
    past = of_shown_models(result, "past")
    yield Text(
        "Random splits let a model see both sides of every test row in time. Here it trains on the rows up "
        f"to the first {result.settings.train_fraction:.0%} of the "
        f"{'rows' if setup.is_measured else 'failures'} and is tested on the rest, as it would be in use."
    )
    headers = {
        "model": "Model",
        f"{merit}_random_splits": f"{METRICS[merit]}, random splits",
        merit: f"{METRICS[merit]}, later rows",
        f"{merit}_error": "Standard error",
    }
    yield Table(past[list(headers)], headers=headers, formats=dict.fromkeys(headers, ".3f"))
    yield Plot(
        partial(plots.past_figure, past, merit),
        "A large fall means that what explained the early rows does not explain later ones.",
    )
