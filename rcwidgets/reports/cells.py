"""Read a notebook's code without running it."""

import ast
import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from rcwidgets.core.errors import InputError, suggestion


def assigned_values(source: str) -> dict[str, ast.expr]:
    """The names that a cell assigns at its top level, each with its expression."""
    try:
        statements = ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    except SyntaxError:
        return {}
    return {
        target.id: statement.value
        for statement in statements
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value is not None
        for target in (statement.targets if isinstance(statement, ast.Assign) else [statement.target])
        if isinstance(target, ast.Name)
    }


def refuse_misspelt(parameters: str, cells: Sequence[str], known: Collection[str]) -> None:
    """A name in the parameters cell that is near a setting and used nowhere was meant to be that setting."""
    code = re.sub(r"(?m)(^|\s)#.*", "", "\n".join(cells))
    for name in assigned_values(parameters):
        is_used = re.search(rf"\b{name}\b(?! *=[^=])", code)
        if name not in known and not is_used and get_close_matches(name.casefold(), known, cutoff=0.8):
            raise InputError(
                f"The parameters cell sets {name!r}, which is no setting and is used nowhere. "
                f"{suggestion(name, known)}"
            )
