"""The verdicts alone. They do not depend on the splits, so the benchmarks of suspects fit no model."""

from typing import Any

import pandas as pd

from rcwidgets.studies.root_cause.facts import Splits
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.run import load, prepare
from rcwidgets.studies.root_cause.settings import RootCauseSettings
from rcwidgets.studies.root_cause.verdicts import find_verdicts, variable_tree


def judged(frame: pd.DataFrame, **values: Any) -> RootCauseResult:
    settings = RootCauseSettings.parse({"target": "fail"} | values)
    prepared = prepare(load(frame, settings), settings)
    tree = variable_tree(prepared.cases, None)
    facts = {"setup": prepared.setup, "tree": tree, "verdicts": find_verdicts(prepared, tree)}
    return RootCauseResult(settings=settings, splits=Splits.none(), context={}, **facts | prepared.facts())


def supported(frame: pd.DataFrame, **values: Any) -> list[str]:
    return judged(frame, **values).with_verdict("supported")
