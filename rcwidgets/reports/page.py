"""An executed notebook as one page that needs no network and runs no script."""

import html
import mimetypes
import re
from base64 import b64encode
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import mistune
from bs4 import BeautifulSoup
from jinja2 import Template
from latex2mathml.converter import convert
from nbconvert import TemplateExporter
from nbformat import NotebookNode

from rcwidgets.display.theme import stylesheet

_HERE = Path(__file__).parent
_HEADING = re.compile(r"<h2>(.*?)</h2>", re.DOTALL)
_TITLE = re.compile(r"<h1>(.*?)</h1>", re.DOTALL)
NOTEBOOK_ONLY = "notebook-only"
"""The tag of a cell that helps a notebook's reader and is left out of the page."""
APPENDIX = "appendix"
"""The tag of a cell that goes to the end of the page, which opens with the answer and not with the steps."""


def notebook_page(notebook: NotebookNode, subtitle: str, home: Path) -> str:
    """`home` is the folder from which the prose's images are found."""
    exporter = TemplateExporter(
        raw_template=(_HERE / "cells.html.j2").read_text(encoding="utf-8"),
        filters={
            "prose": _prose,
            "with_images": partial(_with_images, home),
            "unstyled": lambda text: text.replace(f"<style>{stylesheet()}</style>", ""),
        },
        exclude_input=True,
    )
    cells = [cell for cell in notebook.cells if NOTEBOOK_ONLY not in cell.metadata.get("tags", [])]
    cells.sort(key=lambda cell: APPENDIX in cell.metadata.get("tags", []))
    body, _ = exporter.from_notebook_node(NotebookNode(notebook, cells=cells))
    title = _TITLE.search(body)
    return html_page(title[1] if title else "Report", subtitle, _TITLE.sub("", body, count=1))


def html_page(title_html: str, subtitle: str, body_html: str) -> str:
    """The frame of a page: title, style, and a table of contents made from the body's headings."""
    headings: list[str] = []

    def anchor(match: re.Match[str]) -> str:
        headings.append(match[1])
        return f'<h2 id="section-{len(headings)}">{match[1]}</h2>'

    return Template((_HERE / "page.html.j2").read_text(encoding="utf-8")).render(
        body=_HEADING.sub(anchor, body_html),
        headings=headings,
        title=title_html,
        subtitle=html.escape(subtitle),
        stylesheet=stylesheet(),
    )


def _with_images(home: Path, markup: str, attachments: Mapping[str, Mapping[str, str]]) -> str:
    """Pasted images and image files go into the page. Any other gives way to a line that says so."""
    if "<img" not in markup:
        return markup
    soup = BeautifulSoup(markup, "html.parser")
    for image in soup.select("img[src]:not([src^='data:'])"):
        name = unquote(str(image["src"]))
        kind = mimetypes.guess_type(name)[0] or ""
        if pasted := attachments.get(name.removeprefix("attachment:")):
            image["src"] = "data:{};base64,{}".format(*next(iter(pasted.items())))
        elif kind.startswith("image/") and (home / name).is_file():
            image["src"] = f"data:{kind};base64,{b64encode((home / name).read_bytes()).decode()}"
        else:
            image.replace_with(
                f"(The image {name} is not a file here, and this page loads nothing from a network.)"
            )
    return str(soup)


def _prose(source: str) -> str:
    renderer = mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True)  # for `attachment:`
    markdown = mistune.create_markdown(renderer=renderer, plugins=["math", "table"])
    renderer.register("inline_math", lambda _, latex: convert(latex))
    renderer.register("block_math", lambda _, latex: convert(latex, display="block"))
    return str(markdown(source))
