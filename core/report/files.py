"""A page's files: the report itself, and each of its charts as a PDF."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from freight.core.report.charts import pdf
from freight.core.report.document import Chart, Document, Text
from freight.core.report.page import Report


def write_report(folder: Path, page: Document) -> Report:
    """A chart travels without its page, so it repeats the page's warnings."""
    report = Report.of(page)
    report.save(folder / "report.html")
    (folder / "figures").mkdir()
    warning = " ".join(text.words for text in page.only(Text) if text.style == "warning")
    for chart, name in chart_names(page).items():
        (folder / "figures" / f"{name}.pdf").write_bytes(pdf(chart, warning))
    return report


def chart_names(document: Document) -> dict[Chart, str]:
    """Each is named after its title, and after its section too where several have that title."""
    sections = {chart: section.title for section in document.only(Document) for chart in section.only(Chart)}
    counts = Counter(chart.title for chart in sections)
    titles = (chart.title if counts[chart.title] == 1 else f"{sections[chart]} {chart.title}" for chart in sections)
    return dict(zip(sections, file_names(titles), strict=True))


def file_names(titles: Iterable[str]) -> list[str]:
    """A different one for each title, in letters that every file system and LaTeX take."""
    names, counts = [], Counter[str]()
    for title in titles:
        name = "-".join(re.findall("[a-z0-9]+", title.lower()))[-100:].strip("-") or "figure"
        counts[name] += 1
        names.append(name if counts[name] == 1 else f"{name}--{counts[name]}")
    return names
