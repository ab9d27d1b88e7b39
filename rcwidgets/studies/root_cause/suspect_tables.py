"""The suspects, their candidates and the kinds of failure, read from the verdicts at one alpha."""

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Leak
from rcwidgets.stats.groups import cut_tree
from rcwidgets.studies.root_cause.facts import Profile, Setup, Splits, Verdicts
from rcwidgets.studies.root_cause.tables import failure_rate, selected_shares

SUPPORTED, UNCLEAR, FOLLOWS_TIME, CAUSE_OR_LEAK = "supported", "unclear", "follows time", "cause or leak"
ROW_ORDER_NOTE = "moves with the order of the rows"
_MEMBERS_LISTED = 20
_DESCRIBED = ["direction", "where", "rate_inside", "rate_outside", "effect"]


def set_confidence(verdicts: Verdicts, alpha: float) -> float:
    """Of each suspect's candidates. All the supported sets must hold, so they share a fifth of alpha."""
    return 1 - alpha / 5 / max(int(np.sum(verdicts.groups["log_p"] <= np.log(alpha))), 1)


def candidates_table(
    verdicts: Verdicts, variables: list[str], tree: np.ndarray | None, alpha: float
) -> pd.DataFrame:
    """For each line that is a suspect, the fewest variables that hold its cause. The index is the line."""
    lines, found = verdicts.groups, verdicts.candidates
    if found is None:  # the first release tested whole groups
        groups = pd.Series(np.arange(len(variables)) if tree is None else cut_tree(tree, verdicts.threshold))
        of_line = pd.DataFrame({"line": lines.index, "group": groups[lines["variable"]].to_numpy()})
        found = of_line.merge(pd.DataFrame({"group": groups, "variable": groups.index})).assign(chance=np.nan)
    before = found.groupby("line")["chance"].cumsum() - found["chance"]
    leads = lines["variable"].to_numpy()[found["line"]]
    kept = (~(before >= set_confidence(verdicts, alpha)) | (found["variable"] == leads)).to_numpy()
    names = np.array(variables, dtype=object)
    table = {
        "suspect": names[leads],
        "variable": names[found["variable"]],
        "chance": found["chance"].to_numpy(),
    }
    return pd.DataFrame(table, index=found["line"].to_numpy())[kept]


def suspects_table(
    verdicts: Verdicts,
    variables: list[str],
    candidates: pd.DataFrame,
    ranking: pd.DataFrame,
    splits: Splits,
    setup: Setup,
    alpha: float,
) -> pd.DataFrame:
    """Supported suspects, near misses, followers of time, and the rest by how often they were selected."""
    tests = verdicts.groups
    names = pd.Series(np.array(variables, dtype=object)[tests["variable"]], dtype="str")
    supported = tests["log_p"].to_numpy() <= np.log(alpha)
    drifts = ~supported & (tests["log_p_ignoring_time"].to_numpy() <= np.log(alpha))
    sets = candidates.groupby(level=0)["variable"].agg(list)
    by_name = ranking.set_index("variable")
    selected = by_name[list(splits.fits)].max(axis=1)[names].to_numpy(float, copy=True)
    for line, members in sets[sets.map(len) > 1].head(100).items() if splits.fits else ():
        is_member = np.isin(setup.variables, members).astype(int)
        selected[line] = max(selected_shares(fits, is_member)[0][1] for fits in splits.fits.values())
    kinds = tests.get("kind", pd.Series("", tests.index))
    table = pd.DataFrame(
        {
            "variable": names,
            "group": by_name["group"][names].to_numpy(),
            "verdict": np.select(
                [supported, drifts & (setup.time is not None)], [SUPPORTED, FOLLOWS_TIME], UNCLEAR
            ),
            "p_value": np.exp(tests["log_p"]),
            "size": sets.map(len).reindex(tests.index, fill_value=1).astype(int),
            "selected": selected,
        }
    )
    note = tests["note"].where(~drifts | (setup.time is not None), ROW_ORDER_NOTE)
    tier = np.select([supported, drifts, (table["p_value"] < 0.5) | (note != "")], [0, 2, 1], 3)
    # A range or an effect that was found in noise would only mislead.
    described = {
        line: _described(verdicts, names[line], kinds[line], setup) for line in np.flatnonzero(tier < 3)
    }
    table = table.join(pd.DataFrame.from_dict(described, orient="index", columns=_DESCRIBED))
    table = table.astype({"direction": "str", "where": "str"} | dict.fromkeys(_DESCRIBED[2:], float))
    members = sets.map(lambda names: ", ".join(names[:_MEMBERS_LISTED])).reindex(tests.index).fillna(names)
    table = table.assign(delay=tests.get("delay", 0), note=note, members=members.astype("str"))
    key = np.select(
        [tier < 2, tier == 2], [tests["log_p"], tests["log_p_ignoring_time"]], -np.nan_to_num(selected)
    )
    return (
        (table.assign(kind=kinds) if setup.kinds else table)
        .iloc[np.lexsort((key, tier))]
        .reset_index(drop=True)
    )


def stored_profiles(verdicts: Verdicts, name: str, kind: str | None = None) -> list[Profile]:
    return [one for one in verdicts.profiles if one.variable == name and kind in (None, one.kind)]


def _described(verdicts: Verdicts, name: str, kind: str, setup: Setup) -> list[object]:
    """With two limits, each has its own direction and range, and the rates are those of the first."""
    response = next((one for one in verdicts.responses if one.variable == name), None)
    found = [one for one in stored_profiles(verdicts, name, kind if setup.kinds else None) if one.is_clear]
    if not found:
        return (
            [response.direction, response.per, np.nan, np.nan, response.effect] if response else [np.nan] * 5
        )
    labels = [f"{one.kind}: " if one.kind and not setup.kinds else "" for one in found]
    direction, where = (
        "; ".join(label + getattr(one, part) for label, one in zip(labels, found, strict=True))
        for part in ("direction", "where")
    )
    inside, outside = failure_rate(*found[0].inside), failure_rate(*found[0].outside)
    return [direction, where, inside, outside, response.effect if response else inside - outside]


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
            "rate_inside": failure_rate(*leak.inside),
            "rate_outside": failure_rate(*leak.outside),
            "delay": 0,
            "note": "set aside",
            "members": leak.variable,
        }
        for leak in leaks
    ]
    return (
        pd.concat([pd.DataFrame(lines), suspects], ignore_index=True)[suspects.columns] if lines else suspects
    )


def pareto_table(setup: Setup, suspects: pd.DataFrame | None) -> pd.DataFrame:
    rows = pd.Series(setup.kinds)
    table = pd.DataFrame({"rows": rows, "share": rows / rows.sum(), "cumulative": rows.cumsum() / rows.sum()})
    if suspects is not None:
        supported = suspects[suspects["verdict"] == SUPPORTED].groupby("kind")["variable"].agg(", ".join)
        table["suspects"] = supported.reindex(table.index, fill_value="").astype("str")
    return table.reset_index(names="kind")


def kind_matrix(setup: Setup, suspects: pd.DataFrame) -> pd.DataFrame:
    """A row for each suspect and a column for each kind: where that kind fails, if that is supported."""
    supported = suspects[suspects["verdict"] == SUPPORTED].assign(
        where=lambda rows: rows["where"].fillna(SUPPORTED)
    )
    matrix = supported.drop_duplicates(["variable", "kind"]).pivot(
        index="variable", columns="kind", values="where"
    )
    matrix = matrix.reindex(index=supported["variable"].unique(), columns=list(setup.kinds)).astype("str")
    return (
        matrix.rename(columns={"variable": "variable (kind)"})
        .rename_axis(index="variable", columns=None)
        .reset_index()
    )
