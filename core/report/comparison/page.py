"""An ablation or a comparison in sections, each with its findings, tables and charts, and what is made of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from freight.core.evaluation.formatting import listed
from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.cells import OF_CONTRACTS
from freight.core.report.comparison.figures import contest_figures, rank_figures
from freight.core.report.comparison.findings import TWO_QUESTIONS, findings, overall_findings
from freight.core.report.comparison.pooled import pooled_tables
from freight.core.report.comparison.tables import contest_tables
from freight.core.report.document import Block, Chart, Column, Document, Table, Text
from freight.core.report.files import file_names
from freight.core.report.latex import as_latex, latex_table
from freight.core.report.markdown import as_markdown
from freight.core.report.outlook import notices_list
from freight.core.report.verdict import hindsight_warning

MOST_DRAWN = 12  # Further contests have tables only, so that the page still opens at once.
LEADING = 2  # A section's first tables say the most.


def paper_of(title: str, standings: Standings, preface: Sequence[str]) -> Document:
    """Its first section speaks for all the contests. Where there are several, one for each follows."""
    explanation = TWO_QUESTIONS if standings.column("p_clark_west").notna().any(axis=None) else ""
    first, *others = standings.scores
    if not others:
        blocks: list[Block] = [*findings(first), explanation, *contest_tables(first), *contest_figures(first)]
        sections = [Document(first.contest.name or "Results", [*blocks, *rank_figures(standings)])]
    else:
        blocks = [*overall_findings(standings), explanation, *pooled_tables(standings)]
        sections = [Document("All together", [*blocks, *rank_figures(standings)]), *_sections(standings)]
    return Document(title, [*_warnings(standings), *preface, *sections])


def _sections(standings: Standings) -> Iterator[Document]:
    titles = [scores.contest.name or "Dates" for scores in standings.scores]
    for place, (scores, title, name) in enumerate(zip(standings.scores, titles, file_names(titles), strict=True)):
        named = (replace(table, name=f"{name}-{table.name}") for table in contest_tables(scores))
        yield Document(title, [*findings(scores), *named, *(contest_figures(scores) if place < MOST_DRAWN else ())])


def _warnings(standings: Standings) -> list[Text]:
    names_by_note: dict[str, list[str]] = {}
    for name, note in standings.hindsight.items():
        names_by_note.setdefault(note, []).append(name)
    return [Text(hindsight_warning(listed(names), note), "warning") for note, names in names_by_note.items()]


def write_paper(folder: Path, stem: str, paper: Document) -> None:
    """As Markdown and as LaTeX, with the tables one by one and all together. The page's PDFs are its figures."""
    written = {table.name: latex_table(table) for section in paper.only(Document) for table in section.only(Table)}
    texts = {f"tables/{name}.tex": table for name, table in written.items()}
    texts |= {f"{stem}.tex": "\n".join(written.values()), f"{stem}.md": as_markdown(paper)}
    texts["results.tex"] = as_latex(paper)
    (folder / "tables").mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")


def page_of(paper: Document, notices: Sequence[str], last_sections: Mapping[str, Sequence[Block]]) -> Document:
    """The first section's findings lead the page, and each section's charts follow its leading tables."""
    sections = paper.only(Document)
    verdict = Document("", sections[0].only(str), style="verdict")
    blocks: list[Block] = [*paper.only(Text), verdict, notices_list(notices)]
    for section in sections:
        found = Table([] if section is sections[0] else [Column("", section.only(str), text=True)], wide=True)
        shown = [replace(table, title=table.title.rstrip(".")) for table in section.only(Table)]
        leading = _leading(shown)
        blocks.append(Document(section.title, [found, *leading, *section.only(Chart), *shown[len(leading) :]]))
    blocks += [Document(heading, figures) for heading, figures in last_sections.items()]
    subtitle = "U is the error over the naive forecast's, which repeats the last value. Below 1 is better."
    return Document(paper.title, blocks, subtitle)


def _leading(shown: list[Table]) -> list[Table]:
    """A section's first tables, and those of contracts that follow them."""
    return [*shown[:LEADING], *takewhile(lambda table: table.style == OF_CONTRACTS, shown[LEADING:])]


def summary_of(paper: Document, folder: Path) -> Document:
    """For the terminal: the tables to read first, and the verdict."""
    first, *others = paper.only(Document)
    shown = first.only(Table) if others else _leading(first.only(Table))
    return Document("", [*shown, *conclusions_of(paper), f"Saved in {folder}. Open {folder / 'report.html'}"])


def conclusions_of(paper: Document) -> list[str]:
    first, *others = paper.only(Document)
    return [*(f"{section.title}: {' '.join(section.only(str))}" for section in others), *first.only(str)]
