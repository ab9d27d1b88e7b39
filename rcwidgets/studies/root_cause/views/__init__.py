"""The sections of a root cause report."""

from collections.abc import Iterable

from rcwidgets.display.blocks import Block, View
from rcwidgets.io.dataset import Dataset
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.views import paper, performance, ranking, suspects, timeline
from rcwidgets.studies.root_cause.views.summary import headline, summary_blocks

__all__ = ["detail_blocks", "findings", "headline", "summary_blocks"]


def findings(result: RootCauseResult) -> dict[str, View | None]:
    template = result.settings.template
    papers = {"abalone": paper.abalone_blocks, "semiconductor": paper.semiconductor_blocks}
    return {
        "Spectrum": paper.spectrum_blocks if template == "semiconductor" else None,
        "Beside the paper": papers.get(template),
        "Suspects": suspects.suspect_blocks,
        "Ranking": ranking.ranking_blocks,
        "Performance": performance.performance_blocks,
        "Decision threshold": performance.decision_blocks,
        "Time": timeline.time_blocks if result.setup.time else None,
    }


def detail_blocks(result: RootCauseResult, name: str, dataset: Dataset | None) -> Iterable[Block]:
    found = result.stored_profile(name)
    if found is None and dataset is not None:
        from rcwidgets.studies.root_cause.profiles import profile_in_table

        found = profile_in_table(
            dataset, result.settings.replace(time=result.setup.time, lot=result.setup.lot), name
        )
    return suspects.detail_blocks(result, name, found)
