"""The tables of a root cause result, computed from its stored facts."""

import numpy as np
import pandas as pd
from scipy.special import logit

from rcwidgets.core.facts import Leak
from rcwidgets.stats.comparison import at_real_rate, auc_error, nadeau_bengio_interval
from rcwidgets.studies.root_cause.facts import ModelFits, Setup, Splits, Verdicts

SUPPORTED, UNCLEAR, FOLLOWS_TIME = "supported", "unclear", "follows time"
CAUSE_OR_LEAK = "cause or leak"
_MEMBERS_LISTED = 20


def _selected(fits: ModelFits, unit: np.ndarray) -> tuple[np.ndarray, float]:
    """The percentage of the successful splits that selected each unit, and the mean number selected."""
    n_units, n_fitted = unit.max() + 1, max(int(np.isfinite(fits.auc).sum()), 1)
    picks = np.unique(fits.split * n_units + unit[fits.variable]) % n_units
    return 100 * np.bincount(picks, minlength=n_units) / n_fitted, len(picks) / n_fitted


def performance_table(splits: Splits, n_variables: int) -> pd.DataFrame:
    rows = []
    for model, fits in splits.fits.items():
        mce, auc = pd.Series(fits.mce), pd.Series(fits.auc)
        _, low, high = nadeau_bengio_interval(fits.auc, splits.test_to_train)
        size = _selected(fits, np.arange(n_variables))[1]
        rows.append((model, mce.mean(), mce.std(), auc.mean(), auc.std(), size, *np.clip([low, high], 0, 1)))
    columns = ["model", "mce_mean", "mce_sd", "auc_mean", "auc_sd", "selected_mean", "auc_low", "auc_high"]
    return pd.DataFrame(rows, columns=columns).assign(
        failed_fits=[len(f.errors) for f in splits.fits.values()]
    )


def comparison_table(splits: Splits) -> pd.DataFrame:
    """Every model against every other, on the same splits."""
    rows = []
    models = list(splits.fits)
    for place, model in enumerate(models):
        for other in models[:place]:
            ours, theirs = splits.fits[model], splits.fits[other]
            auc = nadeau_bengio_interval(ours.auc - theirs.auc, splits.test_to_train)
            mce = nadeau_bengio_interval(ours.mce - theirs.mce, splits.test_to_train)
            rows.append((model, other, *auc, *mce, auc[1] > 0 or auc[2] < 0))
    intervals = [f"{score}_{end}" for score in ("auc", "mce") for end in ("difference", "low", "high")]
    return pd.DataFrame(rows, columns=["model", "against", *intervals, "clear"])


def ranking_table(splits: Splits, variables: list[str], groups: np.ndarray) -> pd.DataFrame:
    """Variables by mean selection frequency; among equals, by the size of their coefficients."""
    everyone = np.arange(len(variables))
    shares = {model: _selected(fits, everyone)[0] for model, fits in splits.fits.items()}
    weight = np.sum([np.bincount(f.variable, abs(f.coef), len(variables)) for f in splits.fits.values()], 0)
    order = np.lexsort((-weight, -np.round(sum(shares.values()), 9)))
    return (
        pd.DataFrame({"variable": variables, "group": groups + 1} | shares).iloc[order].reset_index(drop=True)
    )


def group_ranking_table(splits: Splits, ranking: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """A group counts once in a split, however many of its members were selected."""
    table = ranking.drop_duplicates("group")[["group", "variable"]].rename(columns={"variable": "lead"})
    numbers = table["group"].to_numpy() - 1
    shares = {model: _selected(fits, groups)[0][numbers] for model, fits in splits.fits.items()}
    table = table.assign(size=np.bincount(groups)[numbers], **shares)
    return table.iloc[np.argsort(-np.round(sum(shares.values()), 9), kind="stable")].reset_index(drop=True)


def suspects_table(
    verdicts: Verdicts,
    variables: list[str],
    ranking: pd.DataFrame,
    by_group: pd.DataFrame,
    setup: Setup,
    alpha: float,
) -> pd.DataFrame:
    """Supported groups, near misses, followers of time, and then the rest by how often they were selected."""
    tests = verdicts.groups
    names = np.array(variables, dtype=object)[tests["variable"]]
    group = ranking.set_index("variable")["group"][names].to_numpy()
    counts = by_group.set_index("group").loc[group]
    supported = tests["log_p"].to_numpy() <= np.log(alpha)
    drifts = ~supported & (tests["log_p_ignoring_time"].to_numpy() <= np.log(alpha))
    note = tests["note"].where(~drifts | (setup.time is not None), "moves with the order of the rows")
    table = pd.DataFrame(
        {
            "variable": names,
            "group": group,
            "verdict": np.select(
                [supported, drifts & (setup.time is not None)], [SUPPORTED, FOLLOWS_TIME], UNCLEAR
            ),
            "p_value": np.exp(tests["log_p"]),
            "size": counts["size"].to_numpy(),
            "selected": counts.drop(columns=["lead", "size"]).mean(axis=1).to_numpy(),
        }
    )
    described = pd.DataFrame(
        [(p.variable, p.direction, p.where, _rate(*p.inside), _rate(*p.outside)) for p in verdicts.profiles],
        columns=["variable", "direction", "where", "rate_inside", "rate_outside"],
    )
    table = table.merge(described, on="variable", how="left").assign(note=note)
    tier = np.select([supported, drifts, (table["p_value"] < 0.5) | (note != "")], [0, 2, 1], 3)
    table.loc[tier == 3, described.columns[1:]] = np.nan  # a range found in noise would only mislead
    members: dict[int, list[str]] = {}
    for name, number in zip(ranking["variable"].tolist(), ranking["group"].tolist(), strict=True):
        members.setdefault(number, []).append(name)
    table["members"] = [", ".join(members[number][:_MEMBERS_LISTED]) for number in group.tolist()]
    key = np.select([tier < 2, tier == 2], [tests["log_p"], tests["log_p_ignoring_time"]], -table["selected"])
    return table.iloc[np.lexsort((key, tier))].reset_index(drop=True)


def with_leaks(suspects: pd.DataFrame, leaks: list[Leak]) -> pd.DataFrame:
    """The suspects, below a line for each leak that was set aside."""
    lines = [
        {
            "variable": leak.variable,
            "group": 0,
            "verdict": CAUSE_OR_LEAK,
            "p_value": np.exp(leak.log_p),
            "size": 1,
            "where": leak.where or "it is the target in other units",
            "rate_inside": _rate(*leak.inside),
            "rate_outside": _rate(*leak.outside),
            "note": "set aside",
            "members": leak.variable,
        }
        for leak in leaks
    ]
    return (
        pd.concat([pd.DataFrame(lines), suspects], ignore_index=True)[suspects.columns] if lines else suspects
    )


def _rate(failures: int, rows: int) -> float:
    return failures / rows if rows else np.nan


def pairs_table(verdicts: Verdicts) -> pd.DataFrame:
    rows = [
        (*pair.variables, *pair.where, *map(_rate, pair.failures, pair.rows), pair.rows[3], pair.p_value)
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
    """The later rows' failures are the same in every repeat, so the error is that of one test set."""
    rows = []
    for model, fits in past.fits.items():
        area, per_class = pd.Series(fits.auc).mean(), max(past.n_test[0] / 2 / setup.rows_per_unit, 1)
        error = auc_error(area, per_class, per_class)
        rows.append(
            (model, area, error, pd.Series(fits.mce).mean(), pd.Series(splits.fits[model].auc).mean())
        )
    return pd.DataFrame(rows, columns=["model", "auc", "auc_error", "mce", "auc_random_splits"])
