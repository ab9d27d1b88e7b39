"""The plots of a variable for which a result stores none."""

from dataclasses import replace

import pandas as pd

from rcwidgets.io.columns import find_columns
from rcwidgets.io.dataset import Dataset
from rcwidgets.stats.terms import VALUE
from rcwidgets.studies.root_cause.facts import Profile, Response, Setup
from rcwidgets.studies.root_cause.prepare import prepare
from rcwidgets.studies.root_cause.profiles import profiles
from rcwidgets.studies.root_cause.responses import responses
from rcwidgets.studies.root_cause.settings import RootCauseSettings


def look_in_table(
    dataset: Dataset, settings: RootCauseSettings, setup: Setup, name: str
) -> list[Response | Profile]:
    """Only the columns that it needs are read."""
    roles = [settings.target, setup.lot, setup.time, *settings.center_within]
    needed = {name, *find_columns(dataset.frame, filter(None, roles), "target")}
    frame = dataset.frame[[column for column in dataset.frame if column in needed]]
    categories = [name] * (name in find_columns(dataset.frame, settings.categories, "categories"))
    alone = settings.replace(
        exclude=[], keep=[name], categories=categories, detect=False, lot=setup.lot, time=setup.time
    )
    prepared = prepare(replace(dataset, frame=frame), alone)
    line = pd.DataFrame({"variable": [0], "term_kind": VALUE, "delay": 0, "log_p": 0.0})
    return [*responses(prepared, line), *profiles(prepared, 0)]
