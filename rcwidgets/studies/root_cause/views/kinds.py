"""Several kinds of failure: how common each is, and which suspects it has."""

from collections.abc import Iterator

from rcwidgets.display.blocks import Block, Heading, Table, Text, listed
from rcwidgets.studies.root_cause.result import RootCauseResult

_MOST_COLUMNS = 7


def kind_blocks(result: RootCauseResult) -> Iterator[Block]:
    pareto, matrix, setup = result.tables["pareto"], result.tables["kind_matrix"], result.setup
    against = "the good ones" if sum(setup.kinds.values()) < setup.n_rows else "all the others"
    yield Heading("Kinds of failure")
    yield Table(
        pareto.drop(columns="suspects"),
        f"Each kind's {setup.unit}s are tested against {against}.",
        headers={
            "kind": "Kind",
            "rows": f"{setup.unit.capitalize()}s",
            "share": "Share",
            "cumulative": "Cumulative",
        },
        formats={"share": ".1%", "cumulative": ".0%"},
        bars={"share": pareto["share"].max()},
    )
    if untested := sorted(set(setup.kinds) - set(result.tables["suspects"]["kind"])):
        yield Text(f"Too rare to test: {listed(untested)}.", "aside")
    explained = [kind for kind in matrix.columns[1:] if matrix[kind].notna().any()]
    if explained:
        yield Heading("Kinds against suspects")
    for start in range(0, len(explained), _MOST_COLUMNS):
        part = matrix[["variable", *explained[start : start + _MOST_COLUMNS]]].dropna(thresh=2)
        yield Table(
            part.fillna(""),
            "Where each kind concentrates, for its supported suspects. The chance that any entry of any kind "
            f"is false is held to {result.settings.alpha:.3g}.",
            headers={"variable": "Suspect"},
        )
