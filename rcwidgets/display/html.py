"""Blocks to HTML. Every piece of text passes through `escape` here, and nowhere else is markup built."""

from collections.abc import Iterable
from html import escape as escape_html
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import (
    STRONG_OFF,
    STRONG_ON,
    Block,
    Bullets,
    Cards,
    Heading,
    Plot,
    Section,
    Table,
    Text,
    unmarked,
)
from rcwidgets.display.theme import stylesheet


def escape(text: object) -> str:
    """Text as HTML. Each dollar sign gets an element of its own, where MathJax cannot pair it."""
    safe = escape_html(str(text)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
    return safe.replace(STRONG_ON, "<strong>").replace(STRONG_OFF, "</strong>")


def blocks_html(blocks: Iterable[Block]) -> str:
    return f'<div class="rc">{"".join(map(block_html, blocks))}</div>'


def section_html(section: Section) -> str:
    body = "".join(map(block_html, section.blocks()))
    return f'<div class="rc"><h2>{escape(section.title)}</h2>{body}</div>'


def notebook_html(section: Section) -> str:
    return f"<style>{stylesheet()}</style>{section_html(section)}"


def block_html(block: Block) -> str:
    match block:
        case Text():
            return f'<p class="rc-{block.style}">{escape(block.text)}</p>'
        case Heading():
            return f"<h3>{escape(block.text)}</h3>"
        case Bullets():
            return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in block.items)}</ul>"
        case Cards():
            cards = (f"<div><b>{escape(value)}</b>{escape(label)}</div>" for value, label in block.items)
            return f'<div class="rc-cards">{"".join(cards)}</div>'
        case Table():
            return _table(block)
        case Plot():
            from rcwidgets.display.figures import figure_uri

            return (
                f'<figure><img src="{figure_uri(block.draw)}" alt="{escape_html(unmarked(block.caption))}">'
                f"<figcaption>{escape(block.caption)}</figcaption></figure>"
            )


def format_value(value: Any, spec: str = "") -> str:
    """A cell as text: a dash when empty, and by default three significant digits."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if spec and not isinstance(value, str):
        return format(value, spec)
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 100 <= abs(float(value)) < 1e9 else f"{value:.3g}"
    return str(value)


def _table(table: Table) -> str:
    shown = table.frame.head(table.max_rows)
    head, columns = [], []
    for name, column in shown.items():
        numeric = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
        align = ' class="rc-number"' if numeric else ""
        head.append(f"<th{align}>{escape(table.headers.get(name, name))}</th>")
        columns.append([f"<td{align}>{_cell(table, name, value)}</td>" for value in column])
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    cut = f" First {len(shown):,} of {len(table.frame):,} rows." if len(shown) < len(table.frame) else ""
    caption = f"<figcaption>{escape(table.caption + cut)}</figcaption>" if table.caption or cut else ""
    return (
        f'<figure><div class="rc-table"><table><thead><tr>{"".join(head)}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>{caption}</figure>"
    )


def _cell(table: Table, name: str, value: Any) -> str:
    text = escape(format_value(value, table.formats.get(name, "")))
    if value in table.links.get(name, ()):
        return f'<a href="{quote(table.links[name][value])}">{text}</a>'
    if name in table.badges:
        return f'<span class="rc-badge rc-is-{table.badges[name].get(value, "muted")}">{text}</span>'
    if name in table.bars and pd.notna(value):
        share = np.clip(100 * value / (table.bars[name] or 1), 0, 100)
        return f'<span class="rc-bar" style="background-size:{share:.0f}% 100%">{text}</span>'
    return text
