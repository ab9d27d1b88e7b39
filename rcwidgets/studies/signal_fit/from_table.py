"""A table of events or of histograms to a prediction: the cut, the bins, and the counts in them."""

from dataclasses import replace

import numpy as np

from rcwidgets.io.dataset import Dataset, Notes
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.studies.signal_fit.binning import choose_binning, refuse_unfittable, select
from rcwidgets.studies.signal_fit.covariance import read_matrix
from rcwidgets.studies.signal_fit.cut import choose_cut
from rcwidgets.studies.signal_fit.events import SURELY_SOME, ScoredEvents, read_events
from rcwidgets.studies.signal_fit.peak import plan_peak
from rcwidgets.studies.signal_fit.prediction import Prediction, simplified
from rcwidgets.studies.signal_fit.settings import SignalFitSettings
from rcwidgets.studies.signal_fit.signals import Binned, choose_signal
from rcwidgets.studies.signal_fit.table_model import TableModel, read_normalisations
from rcwidgets.studies.signal_fit.variations import read_variations

_CUT_POSITIONS = 5


def table_prediction(dataset: Dataset, settings: SignalFitSettings, notes: Notes) -> Prediction:
    """Choose the cut and the bins from the simulation, and count the events of every run in them."""
    whole = read_events(dataset.frame, settings, notes)
    variations, normalisations = (
        read_variations(whole.runs, settings, notes),
        read_normalisations(whole, settings),
    )
    covariance = read_matrix(settings.covariance) if settings.covariance else dataset.extras.get("covariance")
    peak = plan_peak(whole, settings, notes) if settings.signal_model == "peak" else None
    uses_score = peak is None or peak.uses_score

    def binned(events: ScoredEvents, cut: float, notes: Notes) -> TableModel:
        samples = {
            name: select(getattr(events, name), cut, settings) for name in ("signal", "background", "data")
        }
        passing = replace(events, **samples)  # type: ignore[arg-type]
        refuse_unfittable(passing, cut, settings)
        binning = choose_binning(passing, cut, settings, notes, uses_score)
        # A peak's own tails say how much of it is lost beyond the outermost edges.
        rows = Binned(whole, select(whole.signal, cut, None) if peak else passing.signal, binning)
        signal = peak.signal(whole, rows, binning) if peak else choose_signal(whole, rows, settings)
        background = Binned(whole, passing.background, binning, len(whole.backgrounds))
        plain = rows.totals()[0][0, :, 0]
        return TableModel(
            whole, settings, binning, background, signal, variations, normalisations, covariance, plain
        )

    def trial(cut: float) -> Model:
        table = binned(replace(whole, data=whole.data.where(whole.data.run < 0)), cut, Notes())
        parts = np.array_split(table.signal.positions, min(_CUT_POSITIONS, len(table.signal.positions)))
        return simplified(table.model(*table.signal.totals(np.array([*map(np.median, parts)]))), None, 0.05)

    cut = settings.cut
    if cut is None:  # a covariance matrix belongs to the events as they are given
        cut = choose_cut(whole, trial) if uses_score and covariance is None else -np.inf
    table = binned(whole, cut, notes)
    known: dict[float, tuple[np.ndarray, ...]] = {}

    def model(positions: np.ndarray) -> Model:
        if new := [position for position in positions if position not in known]:
            known.update(zip(new, zip(*table.signal.totals(np.array(new)), strict=True), strict=True))
        yields, noise = zip(*(known[position] for position in positions), strict=True)
        return table.model(np.array(yields), np.array(noise))

    data, binning = select(whole.data, cut, settings), table.binning
    counts = np.bincount(binning.locate(data), data.weight, len(binning)).astype(float)
    signal, background = whole.signal.searched, whole.background.searched
    scores = signal.score if len(signal.rows) else background.score
    kept = [
        select(sample, cut, settings).weight.sum() / (sample.weight.sum() or 1)
        for sample in (signal, background)
    ]
    return Prediction(
        regions={whole.regions[region]: bins for region, bins in binning.regions.items()},
        edges=binning.table().drop(
            columns=[f"{axis}_{end}" for axis in whole.lacking for end in ("low", "high")]
        ),
        observed=counts if _has_data(whole, settings, notes) else None,
        positions=table.signal.positions,
        model=model,
        cut=cut,
        score_range=(scores.min(), scores.max()) if len(scores) else (0.0, 0.0),
        kept=(kept[0], kept[1]),
        counts_events=not len(whole.signal.rows),
        is_narrowed=peak is not None and peak.is_narrowed,
        n_multisim_runs=table.n_multisim_runs,
        methods=table.methods,
    )


def _has_data(whole: ScoredEvents, settings: SignalFitSettings, notes: Notes) -> bool:
    """A table without data rows saw no events, unless its background makes that absurd."""
    if settings.blind or whole.data.has_run.any():
        return not settings.blind
    if whole.background.nominal.weight.sum() > SURELY_SOME:
        return False
    notes.warnings.append("The table has no data rows. That was read as no event observed.")
    return True
