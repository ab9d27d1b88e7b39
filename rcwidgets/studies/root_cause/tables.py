"""The tables of a root cause result, computed from its stored facts."""

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from rcwidgets.stats.comparison import at_real_rate, auc_error, nadeau_bengio_interval
from rcwidgets.studies.root_cause.facts import ModelFits, Setup, Splits, Verdicts


def selected_shares(fits: ModelFits, unit: np.ndarray) -> tuple[np.ndarray, float]:
    """The percentage of the successful splits that selected each unit, and the mean number selected."""
    n_units, n_fitted = unit.max() + 1, max(int(np.isfinite(fits.merit).sum()), 1)
    picks = np.unique(fits.split * n_units + unit[fits.variable]) % n_units
    return 100 * np.bincount(picks, minlength=n_units) / n_fitted, len(picks) / n_fitted


def performance_table(splits: Splits, n_variables: int, setup: Setup) -> pd.DataFrame:
    rows = []
    for model, fits in splits.fits.items():
        losses, merits = pd.Series(fits.loss), pd.Series(fits.merit)
        ends = np.clip(
            nadeau_bengio_interval(fits.merit, splits.test_to_train)[1:], None if setup.is_measured else 0, 1
        )
        size = selected_shares(fits, np.arange(n_variables))[1]
        rows.append(
            (model, losses.mean(), losses.std(), merits.mean(), merits.std(), size, *ends, len(fits.errors))
        )
    loss, merit = setup.metrics
    means = [f"{metric}_{moment}" for metric in (loss, merit) for moment in ("mean", "sd")]
    return pd.DataFrame(
        rows, columns=["model", *means, "selected_mean", f"{merit}_low", f"{merit}_high", "failed_fits"]
    )


def comparison_table(splits: Splits, setup: Setup) -> pd.DataFrame:
    """Every model against every other, on the same splits."""
    rows = []
    models = list(splits.fits)
    for place, model in enumerate(models):
        for other in models[:place]:
            ours, theirs = splits.fits[model], splits.fits[other]
            merit = nadeau_bengio_interval(ours.merit - theirs.merit, splits.test_to_train)
            loss = nadeau_bengio_interval(ours.loss - theirs.loss, splits.test_to_train)
            rows.append((model, other, *merit, *loss, merit[1] > 0 or merit[2] < 0))
    intervals = [f"{metric}_{end}" for metric in setup.metrics[::-1] for end in ("difference", "low", "high")]
    return pd.DataFrame(rows, columns=["model", "against", *intervals, "clear"])


def ranking_table(splits: Splits, variables: list[str], groups: np.ndarray) -> pd.DataFrame:
    """Variables by mean selection frequency; among equals, by the size of their coefficients."""
    everyone = np.arange(len(variables))
    shares = {model: selected_shares(fits, everyone)[0] for model, fits in splits.fits.items()}
    weight = sum(
        (np.bincount(f.variable, abs(f.coef), len(variables)) for f in splits.fits.values()), 0.0 * everyone
    )
    order = np.lexsort((-weight, -np.round(sum(shares.values(), 0.0 * everyone), 9)))
    return (
        pd.DataFrame({"variable": variables, "group": groups + 1} | shares).iloc[order].reset_index(drop=True)
    )


def group_ranking_table(
    splits: Splits, ranking: pd.DataFrame, groups: np.ndarray, suspects: list[str]
) -> pd.DataFrame:
    """A group counts once in a split, however many of its members were selected.

    Its lead is its most selected member, unless it holds one of the `suspects`.
    """
    is_named = ranking["variable"].isin(suspects)
    leads = pd.concat([ranking[is_named], ranking[~is_named]]).drop_duplicates("group").set_index("group")
    table = ranking.drop_duplicates("group")[["group"]]
    table = table.assign(lead=leads["variable"][table["group"]].to_numpy())
    numbers = table["group"].to_numpy() - 1
    shares = {model: selected_shares(fits, groups)[0][numbers] for model, fits in splits.fits.items()}
    table = table.assign(size=np.bincount(groups)[numbers], **shares)
    return table.iloc[
        np.argsort(-np.round(sum(shares.values(), 0.0 * numbers), 9), kind="stable")
    ].reset_index(drop=True)


def detectable_shift(error: float, chance: float) -> float:
    """The shift that passes a two-sided test at this chance four times in five."""
    return float((ndtri(0.8) - ndtri(chance / 2)) * error)


def failure_rate(failures: int, rows: int) -> float:
    return failures / rows if rows else np.nan


def pairs_table(verdicts: Verdicts) -> pd.DataFrame:
    rows = [
        (
            *pair.variables,
            *pair.where,
            *map(failure_rate, pair.failures, pair.rows),
            pair.rows[3],
            pair.p_value,
        )
        for pair in verdicts.pairs
    ]
    rates = ["rate_neither", "rate_first_only", "rate_second_only", "rate_both"]
    return pd.DataFrame(
        rows, columns=["first", "second", "first_where", "second_where", *rates, "rows_both", "p_value"]
    )


def decision_table(splits: Splits, setup: Setup, threshold: float) -> pd.DataFrame:
    """Flagging at `threshold`: rates from the pooled test rows, scaled to the table's real class sizes."""
    rows = []
    n_good = setup.n_rows - setup.n_failures
    for model, fits in splits.fits.items():
        scored = np.isfinite(fits.scores)
        flagged = pd.Series(fits.scores[scored] > logit(threshold), dtype=float)
        recall, alarms = flagged[splits.labels[scored]].mean(), flagged[~splits.labels[scored]].mean()
        hits, false = recall * setup.n_failures, alarms * n_good
        precision = hits / (hits + false) if hits + false > 0 else np.nan
        rows.append((model, recall, alarms, precision, hits, setup.n_failures - hits, false, n_good - false))
    columns = [
        "model",
        "recall",
        "false_alarm_rate",
        "precision",
        "caught",
        "missed",
        "false_alarms",
        "passed",
    ]
    return pd.DataFrame(rows, columns=columns).assign(
        real_probability=at_real_rate(threshold, setup.failure_rate)
    )


def past_table(past: Splits, splits: Splits, setup: Setup) -> pd.DataFrame:
    """The later rows are the same in every repeat, so the error is that of one test set."""
    rows, n = [], max(past.n_test[0] / setup.rows_per_unit, 2)
    for model, fits in past.fits.items():
        score = pd.Series(fits.merit).mean()
        # For R², the large-sample error of independent normal rows.
        error = (
            2 * np.sqrt(max(abs(score), 1 / n) / n) * (1 - score)
            if setup.is_measured
            else auc_error(score, n / 2, n / 2)
        )
        rows.append(
            (model, score, error, pd.Series(fits.loss).mean(), pd.Series(splits.fits[model].merit).mean())
        )
    loss, merit = setup.metrics
    return pd.DataFrame(rows, columns=["model", merit, f"{merit}_error", loss, f"{merit}_random_splits"])
