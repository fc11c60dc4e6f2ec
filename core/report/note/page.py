"""The morning note as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from freight.core.evaluation.formatting import decimals_for, next_table, number
from freight.core.report import charts, outlook
from freight.core.report.note import words
from freight.core.report.note.content import Note, Section, day_title
from freight.core.report.page import Figure, Report

HISTORY_DAYS = 90  # the fewest that a chart shows before the origin
MOST_HEADLINES = 8
ARROWS = {1: "▲ up", 0: "neutral", -1: "▼ down"}
HEADLINES = {
    "New headlines that moved the news signal": True,
    "Headlines since the prices, which do not count yet": False,
}


def note_report(note: Note, notices: Sequence[str]) -> Report:
    drawn = note.sections[: outlook.MOST_TARGETS_DRAWN]
    made = {"Model fitted on data up to": note.fitted, "Prices up to": f"{note.origin:%Y-%m-%d}"}
    headlines = pd.concat([section.headlines for section in note.sections]).drop_duplicates("written")
    return Report.rendered(
        "note/note.html",
        note=note,
        words=words,
        quoted=any(map(words.has_quotes, note.sections)),
        compared=max(
            ((section.before[0], section.since) for section in note.sections if section.before), default=(0, "")
        )[1],
        day_title=day_title,
        commentary=_as_html(note.commentary.markdown) if note.commentary else "",
        charts=[_chart(section, wide=len(drawn) == 1) for section in drawn],
        why=_why(note.sections),
        headlines={title: listed for title, counted in HEADLINES.items() if (listed := _listed(headlines, counted))},
        chat=words.chat_text(note),
        by_date=[_by_date(section) for section in drawn],
        earlier=[figure for section in drawn for kind in ("settled", "scored") for figure in _earlier(section, kind)],
        method=outlook.making_figures(note.spec, made),
        # A notice's later lines are for whoever runs the command, and may name folders.
        notices=[notice.partition("\n")[0] for notice in notices if notice not in note.remarks],
    )


def _listed(headlines: pd.DataFrame, counted: bool) -> list[tuple[str, str, str]]:
    """Each one's direction, text and day."""
    rows = headlines[headlines["counted"] == counted][:MOST_HEADLINES].to_dict("records")
    return [(ARROWS[np.sign(row["score"])], row["written"][:300], day_title(row["stated"])) for row in rows]


def _as_html(markdown: str) -> str:
    """Emphasis, lists and links. HTML in it stays text, and no image is fetched."""
    from markdown_it import MarkdownIt

    return str(MarkdownIt("commonmark", {"html": False}).disable("image").render(markdown))


def _chart(section: Section, wide: bool) -> Figure:
    ahead, values = section.ahead, section.values
    shown = values[section.origin - max((ahead.index[-1] - section.origin) / 2, pd.Timedelta(days=HISTORY_DAYS)) :]
    start = pd.DataFrame(section.latest, pd.DatetimeIndex([section.origin]), ahead.columns)
    paths = pd.concat([start, ahead])

    def draw(axes: Any) -> None:
        axes.plot(shown, color=charts.INK)
        axes.plot(paths["forecast"], color=charts.BLUE, linewidth=2, label=charts.legend_name("our forecast"))
        band = {"color": charts.BLUE, "alpha": 0.15, "linewidth": 0, "label": charts.legend_name("range")}
        axes.fill_between(paths.index, paths["lower"], paths["upper"], **band)
        if ahead["curve"].notna().any():
            axes.plot(paths["curve"], color=charts.ORANGE, linestyle="--", label=charts.legend_name("market's curve"))
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")

    title = ", ".join(filter(None, [section.label, section.unit]))
    return Figure(title, chart=charts.Chart(draw, wide=wide, height=2.4))


def _why(sections: Sequence[Section]) -> Figure | None:
    """A row for each line that has moved, and a column for each cause that has moved any."""
    causes = [{line.title: (line, words.causes_of(section, line)) for line in section.lines} for section in sections]
    every = [by_cause for lines in causes for _, by_cause in lines.values()]
    # That the news has added nothing is worth saying, since its headlines follow.
    names = list(
        dict.fromkeys(name for by_cause in every for name, change in by_cause.items() if change or name == "news")
    )
    if not names:
        return None
    cells = []
    for section, lines in zip(sections, causes, strict=True):
        rows = [
            [title, section.change_in(line), *(section.signed(by_cause.get(name, np.nan)) for name in names)]
            for title, (line, by_cause) in lines.items()
            if by_cause
        ]
        if rows and len(sections) > 1:
            cells.append([section.label])
        cells += rows
    note = (
        "What each new input added since the last note. Time passing is what would have changed had they all stood "
        "still: a fall that stops, for one, lifts a forecast."
    )
    if "other series" in names:
        note += " Other series are the other prices in this note."
    return Figure("", note, header=["", "change", *names], rows=cells, wide=True)


def _by_date(section: Section) -> Figure:
    header, rows = next_table(section.tables["next"])
    return Figure(section.label, header=header, rows=rows, wide=len(header) > 4)


def _earlier(section: Section, kind: str) -> list[Figure]:
    """The ledger against what happened, with a row for each step or each contract."""
    scored, by = section.tables[kind], "step" if kind == "scored" else "tenor"
    if scored.empty:
        return []
    groups = [(name, len(entries), *words.live_errors(entries)) for name, entries in scored.groupby(by)]
    decimals = decimals_for(max(naive for *_, naive, _ in groups))
    rows = [
        [str(name), str(count), number(ours, decimals), number(naive, decimals), f"{covered:.0%}"]
        for name, count, ours, naive, covered in groups
    ]
    header = (
        "periods ahead" if by == "step" else "contract",
        "notes",
        "typical miss",
        "with no change",
        "in the 80% range",
    )
    return [Figure(section.label, words.replays_in(scored), header=header, rows=rows)]
