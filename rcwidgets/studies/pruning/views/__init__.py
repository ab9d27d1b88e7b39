"""The sections of a pruning report."""

from rcwidgets.display.blocks import View
from rcwidgets.studies.pruning.result import PruningResult
from rcwidgets.studies.pruning.views import sections
from rcwidgets.studies.pruning.views.sections import detail_blocks
from rcwidgets.studies.pruning.views.summary import headline, summary_blocks

__all__ = ["detail_blocks", "findings", "headline", "summary_blocks"]


def findings(result: PruningResult) -> dict[str, View | None]:
    return {
        "Keep and drop": sections.ranking_blocks,
        "Responses": sections.response_blocks,
        "Cross-checks": sections.check_blocks,
        "Penalty path": sections.path_blocks,
    }
