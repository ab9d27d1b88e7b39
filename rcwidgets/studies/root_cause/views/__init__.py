"""The sections of a root cause report."""

from collections.abc import Iterable

from rcwidgets.display.blocks import Block, View
from rcwidgets.io.dataset import Dataset
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.views import paper, performance, ranking, suspects, timeline
from rcwidgets.studies.root_cause.views.answer import headline
from rcwidgets.studies.root_cause.views.summary import summary_blocks

__all__ = ["detail_blocks", "findings", "headline", "summary_blocks"]


def findings(result: RootCauseResult) -> dict[str, View | None]:
    template, has_models = result.settings.template, bool(result.splits.fits)
    has_classifiers = has_models and not result.setup.is_measured
    papers = {"abalone": paper.abalone_blocks, "semiconductor": paper.semiconductor_blocks}
    return {
        "Spectrum": paper.spectrum_blocks if template == "semiconductor" and has_models else None,
        "Beside the paper": papers.get(template) if has_classifiers else None,
        "Suspects": suspects.suspect_blocks,
        "Ranking": ranking.ranking_blocks if has_models else None,
        "Performance": performance.performance_blocks if has_models else None,
        "Decision threshold": performance.decision_stretches if has_classifiers else None,
        "Time": timeline.time_blocks if result.setup.time else None,
    }


def detail_blocks(result: RootCauseResult, name: str, dataset: Dataset | None) -> Iterable[Block]:
    found = result.stored_plots(name)
    if not found and dataset is not None:
        from rcwidgets.studies.root_cause.closer_look import look_in_table

        found = look_in_table(dataset, result.settings, result.setup, name)
    return suspects.detail_blocks(result, name, found)
