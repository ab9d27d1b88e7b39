"""The failure rate over time, and whether the past predicts the future."""

from collections.abc import Iterator
from functools import partial

from rcwidgets.display.blocks import Block, Heading, Plot, Table, Text, strong
from rcwidgets.display.numbers import percent
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.views import plots
from rcwidgets.studies.root_cause.views.words import of_shown_models


def time_blocks(result: RootCauseResult) -> Iterator[Block]:
    if result.verdicts is None:
        yield Text("The checks over time are not ready.")
        return
    drift = result.verdicts.drift
    rates = drift["failures"] / drift["rows"]
    yield Text(
        f"In the order of {strong(result.setup.time)}, the failure rate ranges from {percent(rates.min())} "
        f"to {percent(rates.max())} over {len(drift)} periods of about {drift['rows'].mean():,.0f} "
        f"{result.setup.unit}s. When it drifts, everything else that drifts looks guilty, and the "
        "verdicts allow for that."
    )
    yield Plot(
        partial(plots.drift_figure, drift, str(result.setup.time)),
        "The failure rate in each period. A steady process stays inside the band 19 times in 20.",
    )
    yield Heading("Training on the past")
    if result.past is None:
        reason = "The earlier or the later rows hold too few of one class for this check."
        yield Text(reason if result.complete else "This check is not ready.")
        return
    past = of_shown_models(result, "past")
    yield Text(
        "Random splits let a model see both sides of every test row in time. Here it trains on the rows up "
        f"to the first {result.settings.train_fraction:.0%} of the failures and is tested on the rest, as "
        "it would be in use."
    )
    headers = {
        "model": "Model",
        "auc_random_splits": "AUC, random splits",
        "auc": "AUC, later rows",
        "auc_error": "Standard error",
    }
    yield Table(past[list(headers)], headers=headers, formats=dict.fromkeys(headers, ".3f"))
    yield Plot(
        partial(plots.past_figure, past),
        "A large fall means that what explained early failures does not explain later ones.",
    )
