# Written by scripts/sync_settings.py from the studies' settings.
# fmt: off
# ruff: noqa
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Literal

from rcwidgets.io.dataset import Data
from rcwidgets.studies.pruning.result import PruningResult
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.separation.result import SeparationResult
from rcwidgets.studies.signal_fit.result import SignalFitResult

def root_cause(
    data: Data = None,
    *,
    target: str | None = None,
    positive: str | float | None = None,
    good: str | None = None,
    spec_low: float | None = None,
    spec_high: float | None = None,
    models: Literal['nb_forward', 'nb_backward', 'lasso', 'rvm', 'trees'] | Sequence[Literal['nb_forward', 'nb_backward', 'lasso', 'rvm', 'trees']] = (),
    n_splits: int = 200,
    n_repeats: int = 3,
    train_fraction: float = 0.7,
    max_class_rows: int = 2000,
    screen_top: int | None = None,
    rvm_evidence: float | None = None,
    spread: bool = True,
    center_within: str | Sequence[str] = (),
    row_order: bool = True,
    max_delay: str | None = None,
    alpha: float = 0.05,
    cluster_threshold: float = 0.8,
    min_frequency: float = 0,
    n_shown: int = 12,
    show_models: Literal['nb_forward', 'nb_backward', 'lasso', 'rvm', 'trees'] | Sequence[Literal['nb_forward', 'nb_backward', 'lasso', 'rvm', 'trees']] = (),
    decision_threshold: float = 0.5,
    lot: str | None = None,
    time: str | None = None,
    keep: str | Sequence[str] = (),
    categories: str | Sequence[str] = (),
    detect: bool = True,
    exclude: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    na_values: str | float | Sequence[str | float] = (),
    decimal: Literal['point', 'comma'] | None = None,
    date_order: Literal['day-first', 'month-first', 'year-first'] | None = None,
) -> RootCauseResult:
    """Which of these variables explain my failures, or my yield?

    Args:
        data: A DataFrame or the path of a file. By default, the built-in data.
        target: The column that holds the outcome: pass or fail, kinds of failure, or a measurement.
        positive: The target's value that marks a failure. Usual labels, such as 1 or FAIL, need no setting.
        good: The target's value that marks a good row, when the others are kinds of failure.
        spec_low: For a measured target: a row below this limit is a failure.
        spec_high: For a measured target: a row above this limit is a failure.
        models: The models to fit. By default lasso, rvm and trees, and naive Bayes too for up to 50 variables.
        n_splits: Monte Carlo train/test splits (K1 in the paper).
        n_repeats: Five-fold cross-validations whose median sets a model's complexity (K2 in the paper).
        train_fraction: Share of each split that is used for training.
        max_class_rows: Most rows of each class on either side of a split. The verdicts always use every row.
        screen_top: Keep, in each training split, only this many variables: those most correlated with the target.
        rvm_evidence: Evidence that a variable needs to enter the RVM. 1 is the paper's; by default, ln of the term count.
        spread: Also look for faults on both sides of a variable's range, and guard the models against outliers.
        center_within: Columns, such as tool or recipe, whose levels are removed from every variable.
        row_order: Allow for drift between neighbouring rows. Turn it off if the rows are sorted by anything but time.
        max_delay: Longest delay from a cause to the outcome, as 2h or in rows. By default 36 rows, if evenly spaced.
        alpha: Accepted chance that any supported suspect is false.
        cluster_threshold: Mean absolute correlation at which variables form one group of the ranking.
        min_frequency: Show only what some model selected in at least this percentage of the splits.
        n_shown: Rows shown of each ranking.
        show_models: The fitted models to show. By default, all.
        decision_threshold: Score above which a row is flagged. At 0.5, missed failures and false alarms weigh alike by class.
        lot: The column that names each row's lot, customer or the like. By default, found from the data.
        time: The column that orders the rows in time. By default, the table's one date column.
        keep: Columns to use as inputs even if they look like a lot, a counter, a weight or a leak.
        categories: Columns of numbers that only name things, such as tools. By default, found from the data.
        detect: Look for lots, repeated measurements and a time column when none is named.
        exclude: Columns to keep out of the inputs.
        where: Study only the rows that meet these conditions, each written like product=A7 or met > 30.
        seed: Seed of every random choice. The same seed gives the same result.
        n_jobs: Cores to use. By default, all.
        scheduler: Address of a Dask scheduler to send the work to.
        encoding: Encoding of a text file that is neither Unicode nor Windows-1252, such as cp1251 or shift_jis.
        sheet: Name or number (from 1) of the workbook's sheet or the ROOT file's tree. By default it is found.
        header_row: Row of the file (from 1) that holds the column names, or 0 if none does. By default it is found.
        na_values: Further values that mean an empty cell, such as 9999.
        decimal: The decimal mark, for a file that does not show how to read a number such as 1,234.
        date_order: The order of a date's parts, for a file that does not show how to read one such as 01/02/2024."""

def separation(
    data: Data = None,
    *,
    target: str | None = None,
    positive: str | float | None = None,
    weight: str | None = None,
    models: Literal['adaboost', 'eps_boost', 'eps_logit_boost', 'eps_hinge_boost', 'logit_boost', 'real_adaboost', 'gentle_adaboost', 'smooth_adaboost', 'smooth_eps_boost', 'adaboost_forest', 'cascade', 'cascade_by_background', 'rule_fit', 'tree', 'forest', 'svm', 'ann', 'all'] | Sequence[Literal['adaboost', 'eps_boost', 'eps_logit_boost', 'eps_hinge_boost', 'logit_boost', 'real_adaboost', 'gentle_adaboost', 'smooth_adaboost', 'smooth_eps_boost', 'adaboost_forest', 'cascade', 'cascade_by_background', 'rule_fit', 'tree', 'forest', 'svm', 'ann', 'all']] = ('adaboost', 'eps_boost', 'forest', 'ann'),
    cut: float = 0.5,
    n_trees: int = 1000,
    n_leaves: int = 45,
    beta: float = 0.5,
    epsilon: float = 0.01,
    smoothing: float = 0.5,
    decorrelate: bool = False,
    n_folds: int = 2,
    scans: Literal['trees', 'leaves', 'variables', 'beta', 'epsilon', 'decorrelation', 'all'] | Sequence[Literal['trees', 'leaves', 'variables', 'beta', 'epsilon', 'decorrelation', 'all']] = (),
    top_k: int | None = None,
    cluster_threshold: float = 0.8,
    stability: bool = True,
    background: str | PathLike[str] | Sequence[str | PathLike[str]] = (),
    scales: str | dict[str, Any] | Sequence[str | dict[str, Any]] = (),
    weight_columns: str | Sequence[str] = (),
    background_sheet: str | int | None = None,
    real_data: str | PathLike[str] | Sequence[str | PathLike[str]] = (),
    variations: str | PathLike[str] | Sequence[str | PathLike[str]] = (),
    background_type: str | None = None,
    event_id: str | None = None,
    carry: str | Sequence[str] = (),
    lot: str | None = None,
    time: str | None = None,
    keep: str | Sequence[str] = (),
    categories: str | Sequence[str] = (),
    detect: bool = True,
    exclude: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    na_values: str | float | Sequence[str | float] = (),
    decimal: Literal['point', 'comma'] | None = None,
    date_order: Literal['day-first', 'month-first', 'year-first'] | None = None,
) -> SeparationResult:
    """Which classifier best separates signal from background, and on what?

    Args:
        data: A DataFrame or the path of a file. By default, the built-in data.
        target: Column that tells signal from background. By default, a column named sample.
        positive: The target's value for signal. Other values are background, and the value "data" marks real data.
        weight: Column of event weights. It is never an input. Negative weights count everywhere but in training.
        models: Classifiers to compare. The first one gives the scores and the saved model.
        cut: Lowest score that is kept. A cut at 0.7 rejects 70% of the signal.
        n_trees: Trees in a boosted model. The random forest has 200 at most.
        n_leaves: Leaves in a boosted tree.
        beta: Strength of AdaBoost.
        epsilon: Step of the ε variants.
        smoothing: Exponent b of the two smooth models.
        decorrelate: Make the inputs normal and uncorrelated before training.
        n_folds: Parts that the events are split into. Each is scored by models trained on the others.
        scans: Settings to vary, one at a time.
        top_k: Variables to retrain on. By default, half.
        cluster_threshold: Rank correlation at which variables form a group and share their credit.
        stability: Retrain with a variable entered twice, one doubled, and all reordered.
        background: Files or patterns of background, each file a named sample. The main table is then all signal.
        scales: Factors on the weights of named samples, such as ww=0.35 or signal=2.
        weight_columns: Varied weights for the signal fit, besides the columns named like the weight with a suffix.
        background_sheet: Sheet or ROOT tree of background events, in those files or else in the main one.
        real_data: Files of real events, to score and to compare with the simulation.
        variations: Files of shifted simulation, to score and to compare. A column named variation can also mark it.
        background_type: Column that names each event's kind of background. By default, the target's values.
        event_id: Column whose equal values mark the same event. Such rows stay in one fold.
        carry: Inputs or excluded columns to copy into the scores table. It has the other columns anyway.
        lot: The column that names each row's lot, customer or the like. By default, found from the data.
        time: The column that orders the rows in time. By default, the table's one date column.
        keep: Columns to use as inputs even if they look like a lot, a counter, a weight or a leak.
        categories: Columns of numbers that only name things, such as tools. By default, found from the data.
        detect: Look for lots, repeated measurements and a time column when none is named.
        exclude: Columns to keep out of the inputs.
        where: Study only the rows that meet these conditions, each written like product=A7 or met > 30.
        seed: Seed of every random choice. The same seed gives the same result.
        n_jobs: Cores to use. By default, all.
        scheduler: Address of a Dask scheduler to send the work to.
        encoding: Encoding of a text file that is neither Unicode nor Windows-1252, such as cp1251 or shift_jis.
        sheet: Name or number (from 1) of the workbook's sheet or the ROOT file's tree. By default it is found.
        header_row: Row of the file (from 1) that holds the column names, or 0 if none does. By default it is found.
        na_values: Further values that mean an empty cell, such as 9999.
        decimal: The decimal mark, for a file that does not show how to read a number such as 1,234.
        date_order: The order of a date's parts, for a file that does not show how to read one such as 01/02/2024."""

def signal_fit(
    data: Data = None,
    *,
    signal_model: Literal['strength', 'oscillation', 'peak', 'function'] | Callable[..., Any] | None = None,
    cut: float | None = None,
    bins: int = 20,
    score_bins: int = 2,
    level: float = 0.9,
    limit: Literal['feldman-cousins', 'cls'] = 'feldman-cousins',
    n_toys: int = 1000,
    blind: bool = False,
    statistic: Literal['poisson', 'chi2'] = 'poisson',
    systematics: Literal['unisim', 'multisim', 'both', 'none'] | None = None,
    normalisations: str | dict[str, Any] | Sequence[str | dict[str, Any]] = (),
    control_regions: str | Sequence[str] = (),
    signal: str | Sequence[str] = (),
    covariance: str | PathLike[str] | None = None,
    fractional_covariance: bool = False,
    background_error: float = 0.0,
    signal_error: float = 0.0,
    simulation_noise: bool = True,
    score_edges: float | Sequence[float] = (),
    energy_edges: float | Sequence[float] = (),
    position_low: float | None = None,
    position_high: float | None = None,
    n_positions: int = 81,
    peak_width: float | None = None,
    signal_function: str | None = None,
    sample: str = 'sample',
    region: str = 'region',
    weight: str = 'weight',
    yield_error: str = 'yield_error',
    score: str = 'score',
    energy: str = 'energy',
    variation: str = 'variation',
    weight_columns: str | Sequence[str] = (),
    event: str = 'event',
    signal_mass: str = 'signal_mass',
    true_energy: str = 'true_energy',
    distance: str = 'distance',
    exclude: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    na_values: str | float | Sequence[str | float] = (),
    decimal: Literal['point', 'comma'] | None = None,
    date_order: Literal['day-first', 'month-first', 'year-first'] | None = None,
) -> SignalFitResult:
    """After the cut, how much signal is there, given the systematic errors?

    Args:
        data: A DataFrame or the path of a file. By default, the built-in data.
        signal_model: What to fit: by default a strength, or for the built-in data an oscillation. In Python, also a function of the signal events and a position that returns a factor on each event's weight.
        cut: Keep events that score at least this. By default it is chosen from the simulation alone.
        bins: Bins in all. Each slice of the score gets an equal number, in energy.
        score_bins: Slices of the score, with equal shares of the signal.
        level: Confidence level of intervals, regions and limits.
        limit: A unified interval, which toys calibrate, or an asymptotic CLs upper limit.
        n_toys: Toy experiments at each tested value. With 0, the result is asymptotic.
        blind: Show the sensitivity only. The data rows are dropped unread.
        statistic: Fit by Poisson likelihood or by chi-square, either with a pull term for each systematic.
        systematics: Which varied runs give the errors. By default, the kind that the table holds.
        normalisations: Backgrounds whose size is fitted: ttbar=free, or fakes=1.5 for one known to that factor.
        control_regions: Regions that only constrain the background. Neither the cut nor the edges apply to them.
        signal: The samples that are signal. By default, the one named signal.
        covariance: File with the covariance matrix of the bins' backgrounds. The signal's bins may come first.
        fractional_covariance: The covariance is of relative changes, and not in events squared.
        background_error: A further relative error on the whole background, such as 0.1. It is log-normal.
        signal_error: A further relative error on the whole signal.
        simulation_noise: Allow for the finite size of the simulation. Turn it off if the weights are exact yields.
        score_edges: Boundaries between the slices of the score, in place of `score_bins`.
        energy_edges: Edges of the energy bins, in place of `bins`. Events outside them are left out.
        position_low: Least value of the second parameter: a position, or Δm² in eV². By default, from the events.
        position_high: Greatest value of the second parameter.
        n_positions: Values of the second parameter to scan. More are added where the best fit needs them.
        peak_width: Standard deviation of the peak. By default, a peaked signal sample's own, or 5% of the energy range.
        signal_function: Name of the Python function that was given as `signal_model`.
        sample: Column that says signal or data. Any other name is a background.
        region: Column, if any, that names each row's region. Each has its own bins, and all are fitted together.
        weight: Column of weights, scaled to the data's exposure. Columns named like weight_flux are varied weights.
        yield_error: Column, if any, of each row's statistical error, where the rows are bins of a histogram.
        score: Column of classifier scores, higher for signal.
        energy: Column of reconstructed energies. Without one, the bins are in the score alone.
        variation: Column, if any, that names each row's varied run. It is empty or nominal in the central run.
        weight_columns: Further columns of varied weights, each standing in for the whole weight.
        event: Column, if any, that identifies an event which several varied runs share.
        signal_mass: Column, if any, of the mass at which each signal row was simulated, for a peak.
        true_energy: Column of the signal's true energies in GeV, for oscillations.
        distance: Column of the signal's flight distances in km, for oscillations. Metres go with MeV.
        exclude: Columns to keep out of the inputs.
        where: Study only the rows that meet these conditions, each written like product=A7 or met > 30.
        seed: Seed of every random choice. The same seed gives the same result.
        n_jobs: Cores to use. By default, all.
        scheduler: Address of a Dask scheduler to send the work to.
        encoding: Encoding of a text file that is neither Unicode nor Windows-1252, such as cp1251 or shift_jis.
        sheet: Name or number (from 1) of the workbook's sheet or the ROOT file's tree. By default it is found.
        header_row: Row of the file (from 1) that holds the column names, or 0 if none does. By default it is found.
        na_values: Further values that mean an empty cell, such as 9999.
        decimal: The decimal mark, for a file that does not show how to read a number such as 1,234.
        date_order: The order of a date's parts, for a file that does not show how to read one such as 01/02/2024."""

def pruning(
    data: Data = None,
    *,
    targets: str | Sequence[str] = (),
    tolerance: float = 0.005,
    response_tolerance: float = 0.01,
    k: int = 0,
    penalties: float | Sequence[float] = (),
    depths: int | Sequence[int] = (1, 2),
    weight_decays: float | Sequence[float] = (0.2, 0.005),
    width: int | None = None,
    n_steps: int | None = None,
    n_folds: int = 3,
    test_fraction: float = 0.3,
    check_model: Literal['auto', 'trees', 'network'] = 'auto',
    example: Literal['friedman', 'many_binary'] | None = None,
    lot: str | None = None,
    time: str | None = None,
    keep: str | Sequence[str] = (),
    categories: str | Sequence[str] = (),
    detect: bool = True,
    exclude: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    na_values: str | float | Sequence[str | float] = (),
    decimal: Literal['point', 'comma'] | None = None,
    date_order: Literal['day-first', 'month-first', 'year-first'] | None = None,
) -> PruningResult:
    """Which columns can I drop without hurting any of my responses?

    Args:
        data: A DataFrame or the path of a file. By default, the built-in data.
        targets: The responses: column names, or patterns such as y_*.
        tolerance: Share of the score (AUC or R²) that the responses may lose on average: 0.005 is 0.5%.
        response_tolerance: Share of its score that any one response may lose, beyond noise. A larger tolerance replaces it.
        k: Keep the top k variables. With 0, the tolerance decides.
        penalties: The L1 penalties of the path. By default it runs from every gate open to none.
        depths: Numbers of hidden layers for cross-validation to choose from.
        weight_decays: Weight decays for cross-validation to choose from, in units of 1 / sqrt(rows x responses).
        width: Units in a hidden layer. By default 64 to 256, by the number of responses.
        n_steps: Minibatch steps at each penalty. By default 150 to 400, by the number of rows.
        n_folds: Folds of the cross-validation.
        test_fraction: Share of the rows that the ranking never sees, on which each list is scored.
        check_model: What scores each list: trees for each response (auto, for up to 12), or one network for all.
        example: The simulated table to study when no data is given. By default, friedman.
        lot: The column that names each row's lot, customer or the like. By default, found from the data.
        time: The column that orders the rows in time. By default, the table's one date column.
        keep: Columns to keep whatever the data say: names or patterns.
        categories: Columns of numbers that only name things, such as tools. By default, found from the data.
        detect: Look for lots, repeated measurements and a time column when none is named.
        exclude: Columns to keep out of the inputs.
        where: Study only the rows that meet these conditions, each written like product=A7 or met > 30.
        seed: Seed of every random choice. The same seed gives the same result.
        n_jobs: Cores to use. By default, all.
        scheduler: Address of a Dask scheduler to send the work to.
        encoding: Encoding of a text file that is neither Unicode nor Windows-1252, such as cp1251 or shift_jis.
        sheet: Name or number (from 1) of the workbook's sheet or the ROOT file's tree. By default it is found.
        header_row: Row of the file (from 1) that holds the column names, or 0 if none does. By default it is found.
        na_values: Further values that mean an empty cell, such as 9999.
        decimal: The decimal mark, for a file that does not show how to read a number such as 1,234.
        date_order: The order of a date's parts, for a file that does not show how to read one such as 01/02/2024."""
