"""From a table or a workspace, and the settings, to binned counts and the model that predicts them."""

from dataclasses import dataclass, replace

from rcwidgets.io.dataset import Dataset, Entry, Notes, describe_frame
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.studies.common.prepared import Prepared
from rcwidgets.studies.signal_fit.from_table import table_prediction
from rcwidgets.studies.signal_fit.from_workspace import workspace_dataset, workspace_prediction
from rcwidgets.studies.signal_fit.labels import data_rows
from rcwidgets.studies.signal_fit.prediction import Prediction
from rcwidgets.studies.signal_fit.settings import SignalFitSettings


@dataclass(frozen=True, repr=False)
class PreparedSignalFit(Prepared[SignalFitSettings]):
    prediction: Prediction
    model: Model
    """At the first position."""

    def counts(self) -> dict[str, str]:
        prediction, model = self.prediction, self.model
        return {
            "of the signal passes the cut": f"{prediction.kept[0]:.0%}",
            "background events expected": f"{model.background.sum():,.1f}",
            "events observed": "–" if prediction.observed is None else f"{prediction.observed.sum():,.0f}",
            "bins": f"{len(model.background)}",
            "nuisance parameters": f"{model.n_pulls}",
        }


def blinded(dataset: Dataset, settings: SignalFitSettings) -> Dataset:
    """Without its data, and described afresh: even the number of rows would give the count away."""
    if not settings.blind or dataset.extras.get("blind"):
        return dataset
    origin = dataset.source.model_dump(include={"name", "path", "simulated", "warnings"})
    if "workspace" in dataset.extras:
        dataset = workspace_dataset(dataset.extras["workspace"] | {"observations": []}, **origin)
    else:
        frame = dataset.frame[~data_rows(dataset.frame, settings)].reset_index(drop=True)
        dataset = replace(dataset, frame=frame, source=describe_frame(frame, **origin))
    audit = (Entry("(rows)", "left out", "the data rows, unread, because the analysis is blind"),)
    return replace(dataset, audit=audit, extras={**dataset.extras, "blind": True})


def prepare(dataset: Dataset, settings: SignalFitSettings) -> PreparedSignalFit:
    """Choose the cut and the bins from the simulation, or take a workspace's, and build the model."""
    settings = dataset.complete(settings)
    dataset = blinded(dataset, settings)
    notes = Notes(list(dataset.audit))
    if "workspace" in dataset.extras:
        prediction = workspace_prediction(dataset.extras["workspace"], settings, notes)
    else:
        prediction = table_prediction(dataset, settings, notes)
    return PreparedSignalFit(
        dataset, settings, notes, [], prediction, prediction.model(prediction.positions[:1])
    )
