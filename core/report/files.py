"""A page's files: the report itself, and each of its charts as a PDF."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from freight.core.report.page import Figure, Page, Report


def write_report(folder: Path, page: Page) -> Report:
    report = Report.of(page)
    report.save(folder / "report.html")
    (folder / "figures").mkdir()
    for name, figure in named_charts(page).items():
        assert figure.chart
        (folder / "figures" / f"{name}.pdf").write_bytes(figure.chart.pdf(" ".join(page.warnings)))
    return report


def named_charts(page: Page) -> dict[str, Figure]:
    """The figures that have a chart. Each is named after its title, and its section where several have that title."""
    figures = [(heading, figure) for heading, section in page.sections.items() for figure in section if figure.chart]
    counts = Counter(figure.title for _, figure in figures)
    titles = (figure.title if counts[figure.title] == 1 else f"{heading} {figure.title}" for heading, figure in figures)
    return dict(zip(file_names(titles), (figure for _, figure in figures), strict=True))


def file_names(titles: Iterable[str]) -> list[str]:
    """A different one for each title, in letters that every file system and LaTeX take."""
    names, counts = [], Counter[str]()
    for title in titles:
        name = "-".join(re.findall("[a-z0-9]+", title.lower()))[-100:].strip("-") or "figure"
        counts[name] += 1
        names.append(name if counts[name] == 1 else f"{name}--{counts[name]}")
    return names
