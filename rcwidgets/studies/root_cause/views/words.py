"""Names, colours and phrases that several sections use."""

import pandas as pd

from rcwidgets.core.facts import Leak
from rcwidgets.display.blocks import Tone
from rcwidgets.display.numbers import percent
from rcwidgets.studies.root_cause.facts import Profile
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.settings import MODELS
from rcwidgets.studies.root_cause.tables import CAUSE_OR_LEAK, FOLLOWS_TIME, SUPPORTED, UNCLEAR

TONES: dict[str, Tone] = {
    SUPPORTED: "good",
    CAUSE_OR_LEAK: "warning",
    FOLLOWS_TIME: "warning",
    UNCLEAR: "muted",
}


def colour(model: str) -> str:
    return f"C{list(MODELS).index(model)}"


def rates_text(profile: Profile | Leak) -> str:
    """Such as: above 14.2, the failure rate is 31% (40 of 129), against 4.0% elsewhere."""
    (failed, rows), (others_failed, others) = profile.inside, profile.outside
    return (
        f"{profile.where}, the failure rate is {percent(failed / max(rows, 1))} ({failed:,} of {rows:,}), "
        f"against {percent(others_failed / max(others, 1))} elsewhere"
    )


def of_shown_models(result: RootCauseResult, table: str) -> pd.DataFrame:
    """A table's rows for the models on show, under their printed names."""
    rows = result.tables[table]
    rows = rows[rows["model"].isin(result.shown_models)]
    return rows.assign(model=rows["model"].map(MODELS))
