"""A report's parts, and the page that they make. Everything but a chart is escaped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

from freight.core.report.charts import Chart


@dataclass(frozen=True)
class Figure:
    """A heading with any of a note, a chart, a table and plain text under it."""

    title: str
    note: str = ""
    chart: Chart | None = None
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    text_columns: int = 1  # the first ones; the rest hold numbers
    text: str = ""
    wide: bool = False


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    verdict: Sequence[str]
    sections: Mapping[str, Sequence[Figure]]
    warnings: Sequence[str] = ()
    facts: dict[str, str] = field(default_factory=dict)  # the few numbers that lead the page
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class Report:
    """A whole HTML page. A notebook shows it."""

    html: str = field(repr=False)

    @classmethod
    def of(cls, page: Page) -> "Report":
        return cls.rendered("page.html", page=page)

    @classmethod
    def rendered(cls, template: str, **parts: object) -> "Report":
        return cls(_templates().get_template(template).render(**parts))

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.html, "utf-8")

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{escape(self.html)}" style="width:100%;height:900px;border:0"></iframe>'


@cache
def _templates() -> "Environment":
    """It keeps each template once that is compiled."""
    from jinja2 import Environment, FileSystemLoader

    return Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
