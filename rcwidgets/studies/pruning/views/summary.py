"""The first section of a pruning report: the answer, and what limits it."""

from collections.abc import Iterator
from functools import partial

from rcwidgets.display.blocks import Block, Cards, Plot, Text, counted, listed, strong
from rcwidgets.display.numbers import percent_change
from rcwidgets.studies.common.views import with_leaks
from rcwidgets.studies.pruning import decision
from rcwidgets.studies.pruning.result import PruningResult
from rcwidgets.studies.pruning.views import figures


def headline(result: PruningResult) -> str:
    return with_leaks(_decision(result), result.leaks, result.variables)


def _decision(result: PruningResult) -> str:
    total, kept = len(result.variables), result.n_kept
    if not result.curves.judged.any():
        return (
            f"{strong('No response can be predicted')} better than chance from these inputs, "
            "so the data cannot show which of them to drop."
        )
    if total == 1:
        return f"{strong('Keep the only input')}, {result.variables[0]}."
    if kept == total:
        why = (
            ""
            if result.settings.k or {*result.forced} >= {*result.variables}
            else f": no shorter list was shown to stay within {_tolerance(result)}"
        )
        return f"{strong('Keep all ' + counted(total, 'input'))}{why}."
    row = result.lists.iloc[result.checked]
    action = f"{strong(f'Keep {kept:,} of the {total:,} inputs')} and drop {total - kept:,}."
    rows = (
        "On held-out rows"
        if row.n_variables == kept
        else f"With the top {row.n_variables:,}, the nearest list that was checked,"
    )
    effect = f"{rows} the mean {result.metric} changes by {percent_change(row.mean_change)}"
    if row.n_sacrificed:
        hurt = result.tables["responses"].query("verdict == 'sacrificed'")["response"]
        return f"{action} {effect}, and {strong('this sacrifices ' + listed(hurt, most=3))}."
    if row.verdict == decision.SAFE:
        limit = 100 * result.settings.response_limit
        return f"{action} {effect}, and no response clearly loses more than {limit:.3g}%."
    return f"{action} {effect}. {strong('This list was not shown to be safe')} at {_tolerance(result)}."


def _tolerance(result: PruningResult) -> str:
    return f"the tolerance of {100 * result.settings.tolerance:.3g}%"


def summary_blocks(result: PruningResult) -> Iterator[Block]:
    yield from (Text(warning, "warning") for warning in _warnings(result))
    if not result.curves.judged.any():
        return
    row = result.lists.iloc[result.checked]
    yield Cards(
        [
            (f"{result.n_kept:,}", "inputs kept"),
            (f"{1 - result.n_kept / len(result.variables):.0%}", "of the inputs dropped"),
            (percent_change(row.mean_change), f"mean {result.metric}, ± {row.mean_error:.1%}"),
            (
                percent_change(row.worst_change),
                f"worst of {counted(int(result.curves.judged.sum()), 'response')}",
            ),
        ]
    )
    yield Text(f"Kept, best first: {listed(map(strong, result.keep), most=12)}.")
    if reason := _why_not_shorter(result):
        yield Text(reason)
    if result.useful:
        found = len({*result.useful} & {*result.keep})
        yield Text(
            f"The simulator planted {len(result.useful)} useful inputs. The list holds {found} of them, and "
            f"{counted(len(result.keep) - found, 'other')}."
        )
    yield Plot(
        partial(figures.change_figure, result),
        f"Change in {result.metric} from the full table when only the best inputs are used, on "
        f"{result.n_test:,} rows that the ranking never saw. Above zero, the shorter table predicts better. "
        "The band is one standard error.",
    )


def _why_not_shorter(result: PruningResult) -> str:
    safe = decision.shortest_safe(result.lists)
    if result.settings.k:
        return f"You chose k = {result.settings.k:,}. The shortest safe list has {counted(safe, 'input')}."
    if not result.checked:
        return ""
    row = result.lists.iloc[result.checked - 1]
    opening = f"Why not fewer? With the top {row.n_variables:,}"
    if row.verdict == decision.UNPROVEN:
        return (
            f"{opening}, the mean changes by {percent_change(row.mean_change)} ± {row.mean_error:.1%}, "
            f"which is too uncertain for {_tolerance(result)}. More rows or a larger tolerance would allow a "
            "shorter list."
        )
    if not row.n_sacrificed:
        return f"{opening}, the mean falls behind that of a longer list by more than {_tolerance(result)}."
    worst = int(decision.proven_losses(result.curves, result.path.n_open)[:, result.checked - 1].argmax())
    scores = result.curves.scores[worst, result.checked - 1 :]
    lacking = [
        strong(result.variables[rank]) for rank in result.needs(worst) if row.n_variables <= rank < safe
    ]
    return (
        f"{opening}, the {'AUC' if result.binary[worst] else 'R²'} of {strong(result.responses[worst])} is "
        f"{scores[0]:.3f}, where a longer list reaches {scores.max():.3f}."
        + (f" It needs {listed(lacking, most=3)}." if lacking else "")
    )


def _warnings(result: PruningResult) -> Iterator[str]:
    table = result.tables["responses"]
    if not result.complete:
        yield "Not every check has run, so a shorter list may also be safe."
    if result.left_out:
        yield (
            f"{strong('Not protected:')} {listed(result.left_out)}, with too few labels or cases to judge "
            "an input by."
        )
    if result.curves.judged.any() and len(names := table.query("verdict == 'not predictable'")["response"]):
        yield (
            f"{strong('Not protected:')} {listed(names)}, which no list predicts clearly better than chance."
        )
    if len(unsure := table.query("verdict == 'within noise'")):
        worst = unsure.iloc[0]
        yield (
            f"The held-out rows are too few to rule out a loss for {counted(len(unsure), 'response')}. The "
            f"largest is {strong(worst.response)}'s: {percent_change(worst.change)} ± {worst.error:.1%}."
        )
    blur = result.lists["mean_error"].iloc[result.checked :].max()
    if blur > result.settings.tolerance > 0 and not result.settings.k:
        yield (
            f"The {result.n_test:,} held-out rows measure a list's mean change only to about ± {blur:.1%}, "
            f"which is more than {_tolerance(result)}. Another seed may give a list of quite another length."
        )
    if result.settings.penalties and result.curves.judged.any() and not result.path.gates.any():
        yield (
            "The smallest penalty closed every gate, so the ranking is rough. Use smaller `penalties`, or "
            "leave them out."
        )
