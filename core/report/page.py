"""A document as an HTML page. Everything but a chart is escaped."""

from dataclasses import dataclass, field
from functools import cache
from html import escape
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Template

from freight.core.report.document import Block, Chart, Document, Table, Text


@dataclass(frozen=True)
class Report:
    """A whole HTML page. A notebook shows it."""

    html: str = field(repr=False)

    @classmethod
    def of(cls, document: Document, tab: str = "") -> "Report":
        """`tab` is what the browser calls it, if that is more than its title."""
        return cls(_template().render(document=document, tab=tab or document.title))

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.html, "utf-8")

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{escape(self.html)}" style="width:100%;height:900px;border:0"></iframe>'


@cache
def _template() -> "Template":
    from jinja2 import Environment, FileSystemLoader

    from freight.core.report.charts import svgs

    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    helpers = {"runs": lambda document: groupby(document, _kind), "svgs": svgs, "from_markdown": _from_markdown}
    return templates.get_template("page.html", globals=helpers)


def _kind(block: Block) -> str:
    """Figures that follow each other share a grid, and items a list."""
    match block:
        case Document():
            return "section"
        case Table(style="facts") | Text(style="code" | "markdown" | "item"):
            return block.style
        case Table() | Chart():
            return "figure"
    return "paragraph"


def _from_markdown(markdown: str) -> str:
    """Emphasis, lists and links. HTML in it stays text, and no image is fetched."""
    from markdown_it import MarkdownIt

    return str(MarkdownIt("commonmark", {"html": False}).disable("image").render(markdown))
