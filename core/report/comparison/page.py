"""An ablation or a comparison in parts, each with its findings, tables and figures, and the page that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from freight.core.evaluation.formatting import listed
from freight.core.evaluation.standings import Standings
from freight.core.evaluation.verdict import hindsight_warning
from freight.core.report.comparison import tables as sheets
from freight.core.report.comparison.figures import contest_figures, rank_figures
from freight.core.report.comparison.findings import TWO_QUESTIONS, findings, overall_findings
from freight.core.report.comparison.sheet import Sheet
from freight.core.report.files import file_names
from freight.core.report.page import Figure, Page

MOST_DRAWN = 12  # Further contests have tables only, so that the page still opens at once.


@dataclass(frozen=True)
class Chapter:
    heading: str
    findings: list[str]
    sheets: list[Sheet]  # The first two say the most.
    figures: list[Figure]


def parts_of(standings: Standings) -> list[Chapter]:
    """The first speaks for all the contests. Where there are several, a part for each follows."""
    several = len(standings.scores) > 1
    names = file_names(scores.contest.name or "dates" for scores in standings.scores)
    parts = []
    for place, (scores, name) in enumerate(zip(standings.scores, names, strict=True)):
        prefix = f"{name}-" if several else ""
        tables = [sheets.errors_sheet(scores, prefix), sheets.tests_sheet(scores, prefix)]
        tables += [*sheets.step_sheets(scores, prefix), *sheets.year_sheets(scores, prefix)]
        figures = list(contest_figures(scores)) if place < MOST_DRAWN else []
        heading = scores.contest.name or ("Dates" if several else "Results")
        parts.append(Chapter(heading, findings(scores), tables, figures))
    explanation = [TWO_QUESTIONS] if standings.column("p_clark_west").notna().any(axis=None) else []
    diagrams = list(rank_figures(standings))
    if not several:
        (only,) = parts
        return [Chapter(only.heading, [*only.findings, *explanation], only.sheets, [*only.figures, *diagrams])]
    pooled = [*sheets.series_sheets(standings), sheets.ranks_sheet(standings)]
    return [Chapter("All together", [*overall_findings(standings), *explanation], pooled, diagrams), *parts]


def comparison_page(
    title: str,
    standings: Standings,
    parts: Sequence[Chapter],
    notices: Sequence[str],
    last_sections: Mapping[str, list[Figure]],
) -> Page:
    names_by_note: dict[str, list[str]] = {}
    for name, note in standings.hindsight.items():
        names_by_note.setdefault(note, []).append(name)
    warnings = [hindsight_warning(listed(names), note) for note, names in names_by_note.items()]
    sections = {}
    for part in parts:
        # The first part's findings lead the page instead.
        sentences = [] if part is parts[0] else [Figure("", rows=[[sentence] for sentence in part.findings], wide=True)]
        tables = [
            Figure(sheet.title.rstrip("."), sheet.note, header=sheet.header, rows=sheet.rows, wide=True)
            for sheet in part.sheets
        ]
        sections[part.heading] = [*sentences, *tables[:2], *part.figures, *tables[2:]]
    subtitle = "U is the error over the naive forecast's, which repeats the last value. Below 1 is better."
    return Page(title, subtitle, parts[0].findings, sections | dict(last_sections), warnings, notices=notices)
