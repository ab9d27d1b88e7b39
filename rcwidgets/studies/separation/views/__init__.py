"""The sections of a separation report."""

from rcwidgets.display.blocks import View
from rcwidgets.studies.separation.result import SeparationResult
from rcwidgets.studies.separation.views import comparison, trust, variables
from rcwidgets.studies.separation.views.summary import cut_blocks, headline, summary_blocks
from rcwidgets.studies.separation.views.variables import detail_blocks

__all__ = ["detail_blocks", "findings", "headline", "summary_blocks"]


def findings(result: SeparationResult) -> dict[str, View | None]:
    tables = result.tables
    return {
        "The cut": cut_blocks,
        "Models": comparison.model_blocks,
        "Scans": comparison.scan_blocks if result.settings.scans else None,
        "Variables": variables.ranking_blocks,
        "Data against simulation": variables.agreement_blocks if "agreement" in tables else None,
        "Shifted simulation": variables.shift_blocks if "shifts" in tables else None,
        "Rules": variables.rule_blocks if "rules" in tables else None,
        "Overtraining": trust.overtraining_blocks,
        "Stability": trust.stability_blocks if "stability" in tables else None,
        "MiniBooNE's claims": comparison.claim_blocks if "claims" in tables else None,
    }
