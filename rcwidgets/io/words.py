"""Cells as text: when two spellings are the same word, and which words stand for a missing number."""

import re
import unicodedata
from datetime import date

import numpy as np
import pandas as pd

NO_VALUE = frozenset(
    {"na", "n/a", "n.a", "nan", "-nan", "null", "<na>", "nat", "missing", "", "-", "--", "?"}
)
"""As `folded` spells them. In a column of text these stay text: NA may be North America."""
_STATUS = NO_VALUE | {
    *("none", "nil", "nd", "n.d", "---", "–", "—", "*", "\\n", "err", "error", "invalid", "unknown"),
    # The states that process historians write in place of a reading.
    *("bad", "bad input", "bad data", "no data", "no sample", "no result", "shutdown", "pt created"),
    *("inp outrange", "over range", "under range", "scan timeout", "scan off", "i/o timeout"),
    *("comm fail", "calc failed", "configure", "intf shut", "not connect", "out of serv", "arc off-line"),
}
SHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]{3,10}[!?]|#{2,})")
"""#DIV/0!, #VALUE!, #NAME? and their translations, or the #### of a narrow column."""
LIMIT = re.compile(
    r"[ul][sct]l|[ou][st]g|(規格|规格)?[上下]限値?|(spec|limit)[ _]?(upper|lower|high|low|hi|lo|min|max|[hl])"
    r"|(upper|lower|high|low|hi|lo|min|max)[ _]?(spec|control|tol(erance)?)?[ _]?(spec|tol(erance)?|lim(it)?)"
)
_SUMMARY = re.compile(
    r"((grand|sub|overall|column)[ -]?)?(totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|range|std?\.? ?dev|std|sd|sigma|standard deviation|cpk?|summe|gesamt\w*|mittelwert|totale?|somme"
    r"|moyenne|合计|总计|合計|平均|итого|test[ _]?(num(ber)?|no|#|id)|target|nominal|tol(erance)?"
    rf"|{LIMIT.pattern})( ?\(.*\))? ?:?"
)


def cell_text(cell: object) -> str:
    """A cell as its user sees it: 7 for 7.0, 007 for ="007", and no spaces around it."""
    if isinstance(cell, str):
        text = (cell if cell.isascii() else unicodedata.normalize("NFC", cell)).strip("\0").strip()
        return text[2:-1].strip() if text[:2] == '="' and text.find('"', 2) == len(text) - 1 else text
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else f"{cell + 0.0:.15g}"
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, date) else str(cell)


def folded(text: str) -> str:
    """What is left of a word without its letter case, character width, spacing and full stop."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'").replace(" – ", " - ")
    return " ".join(text.casefold().split()).removesuffix(".")


def is_status(text: str) -> bool:
    """Whether this is a usual way to say that there is no number."""
    return folded(text) in _STATUS or SHEET_ERROR.fullmatch(text) is not None


def is_summary(label: str) -> bool:
    """Whether this is a usual label for a row of totals, statistics or limits."""
    return _SUMMARY.fullmatch(folded(label)) is not None


def quoted(texts: list[str], most: int = 4) -> str:
    """A few cells for a message."""
    short = (text if len(text) <= 40 else text[:39] + "…" for text in texts[:most])
    shown = [f"'{text}'" if text.isprintable() else repr(text) for text in short]
    return ", ".join(shown) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
