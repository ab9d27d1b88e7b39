"""Names, colours and phrases that several sections use."""

from collections.abc import Sequence

import pandas as pd

from rcwidgets.core.facts import Leak
from rcwidgets.display.blocks import Tone, counted, strong
from rcwidgets.display.numbers import percent
from rcwidgets.studies.root_cause.facts import Profile, Response, Setup
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.settings import METRICS, MODELS
from rcwidgets.studies.root_cause.suspect_tables import CAUSE_OR_LEAK, FOLLOWS_TIME, SUPPORTED, UNCLEAR

TONES: dict[str, Tone] = {
    SUPPORTED: "good",
    CAUSE_OR_LEAK: "warning",
    FOLLOWS_TIME: "warning",
    UNCLEAR: "muted",
}
_DURATIONS = ((86_400, "days"), (3600, "h"), (60, "min"))


def colour(model: str) -> str:
    return f"C{list(MODELS).index(model)}"


def rates_text(profile: Profile | Leak) -> str:
    """Such as: above 14.2, the failure rate is 31% (40 of 129), against 4.0% elsewhere."""
    (failed, rows), (others_failed, others) = profile.inside, profile.outside
    rate = (
        f"the rate of “{profile.kind}”"
        if isinstance(profile, Profile) and profile.kind
        else "the failure rate"
    )
    return (
        f"{profile.where}, {rate} is {percent(failed / max(rows, 1))} ({failed:,} of {rows:,}), "
        f"against {percent(others_failed / max(others, 1))} elsewhere"
    )


def effect_text(response: Response, target: str) -> str:
    """Such as: yield is 0.8 lower for each rise of 2.5 (one SD)."""
    return (
        f"{target} is {abs(response.effect):.3g} {'lower' if response.effect < 0 else 'higher'} "
        f"{response.per}"
    )


def delay_text(rows: int, setup: Setup) -> str:
    if not setup.seconds_per_row:
        return counted(rows, setup.unit)
    seconds = rows * setup.seconds_per_row
    size, name = next(((size, name) for size, name in _DURATIONS if seconds >= 2 * size), (1, "s"))
    return f"{seconds / size:.3g} {name}"


def finding(result: RootCauseResult, name: str, plots: Sequence[Response | Profile]) -> str:
    """What a variable does to the outcome, with each limit or kind of failure on its own."""
    parts = [effect_text(one, result.setup.target) for one in plots if isinstance(one, Response)]
    for pair in result.verdicts.pairs if result.verdicts and not result.setup.kinds else ():
        if name in pair.variables:
            own, other = (pair.variables.index(name) + step - 2 for step in (0, 1))
            together = f"{pair.where[own]}, together with {strong(pair.variables[other])} {pair.where[other]}"
            return "; ".join([*parts, f"one of a pair, {together}"])
    parts += [rates_text(one) for one in plots if isinstance(one, Profile) and one.is_clear]
    return "; ".join(parts) or "no range of it alone tells failures from good rows"


def best_score(table: pd.DataFrame, setup: Setup) -> str:
    """Such as: AUC is 0.83."""
    merit = setup.metrics[1]
    return f"{METRICS[merit]} is {table[f'{merit}_mean'].max():.2f}"


def of_shown_models(result: RootCauseResult, table: str) -> pd.DataFrame:
    """A table's rows for the models on show, under their printed names."""
    rows = result.tables[table]
    rows = rows[rows["model"].isin(result.shown_models)]
    return rows.assign(model=rows["model"].map(MODELS))
