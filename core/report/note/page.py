"""The morning note as a page."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from freight.core.contract.events import NoticeWithRemedy
from freight.core.report import outlook
from freight.core.report.document import Block, Chart, Column, Document, Table, Text
from freight.core.report.fan import fan_by_date
from freight.core.report.formats import Row, whole
from freight.core.report.note import words
from freight.core.report.note.content import Note, Section, day_title
from freight.core.report.page import Report
from freight.core.report.tables import next_columns
from freight.core.runs.tables import joined

HISTORY_DAYS = 90  # the fewest that a chart shows before the origin
MOST_HEADLINES = 8
ARROWS = {1: "▲ up", 0: "neutral", -1: "▼ down"}
HEADLINES = {
    "New headlines that moved the news signal": True,
    "Headlines since the prices, which do not count yet": False,
}


def note_report(note: Note, notices: Sequence[str]) -> Report:
    drawn = note.sections[: outlook.MOST_TARGETS_DRAWN]
    what_if = f"This is a what-if, and no real forecast: {', '.join(note.shocks)}. Changes are from the real one."
    caveat = "That measures forecasts, not profit after costs." if note.has_quotes else ""
    views = map(words.view_record, note.sections)
    blocks: list[Block] = [
        Text(what_if if note.shocks else "", "warning"),
        *(Text(problem, "warning") for problem in note.problems),
        *(Text(remark, "remark") for remark in note.remarks),
        _commentary(note),
        _forecasts(note),
        Document("The path ahead", [_chart(section, wide=len(drawn) == 1) for section in drawn], style="charts"),
        Document("Track record", [note.backtest and Text(note.backtest, aside=caveat), *views]),
        Document("News", _headlines(note.sections), style="news"),
        _for_the_screen(note, drawn, notices),
    ]
    page = Document(note.title, blocks, f"With prices up to {note.dated}", "morning")
    return Report.of(page, tab=f"{note.title}, {note.dated}")


def _commentary(note: Note) -> Block:
    if not note.commentary:
        return ""
    dated = Text(f"Commentary of {day_title(note.commentary.written)}", "note")
    return Document("", [Text(note.commentary.markdown, "markdown"), dated], style="commentary")


def _forecasts(note: Note) -> Document:
    changes = "A quote's change is since the price before." if note.has_quotes else ""
    if note.since:
        changes = f"Changes are since the note with prices up to {note.since}."
    reading = [
        "A contract's forecast is of its average.",
        f"The outcome should land inside the range {note.sections[0].level}% of the time.",
    ]
    if note.has_quotes:
        reading += [
            "The gap is our forecast less the quote.",
            "Prices can rise further than they can fall, so even a fair quote more often settles lower.",
            words.why_few_calls(note),
        ]
    blocks: list[Block] = [*(_target(section, note) for section in note.sections), Text(" ".join(reading), "note")]
    title = "Our forecasts against the market" if note.has_quotes else "Our forecasts"
    return Document(title, blocks, "" if note.shocks else changes)


def _target(section: Section, note: Note) -> Document:
    moved = [words.surprise(section), words.largest_move(section)]
    if section.since and section.since != note.since and not note.shocks:
        moved.append(f"That is since {section.since}.")
    blocks: list[Block] = [
        Text("" if section.sound else "Do not rely on these numbers: see the warning above.", "doubt"),
        Table(_columns(section, note), wide=True, style="cards"),
        *(Text(words.so_far(section, line), "note") for line in section.lines),
        Text(" ".join(filter(None, moved)), "note"),
    ]
    return Document(Text(section.label, aside=f"last at {words.spot_of(section, note)}"), blocks, style="target")


def _columns(section: Section, note: Note) -> list[Column]:
    """Every target has the same ones, so that they line up down the page."""
    lines, shown = section.lines, section.shown

    def beside(heading: str, column: str, aside: Callable[[Row], str]) -> Column:
        cells = [
            Text("") if math.isnan(line[column]) else Text(shown(line[column]), aside=aside(line)) for line in lines
        ]
        return Column(heading if section.has(column) else "", cells, style=f"{column} paired")

    def odds(line: Row) -> str | Text:
        if line["call"]:
            return Text(f": {words.odds_of(line)}", lead=f"looks {line['call']}")
        if math.isnan(line["gap"]) and not math.isnan(line["quote"]):
            age = "new" if line["quoted"] > section.origin else "old"
            return f"quoted on {words.day_of(section, line['quoted'])}: too {age} to compare"
        return words.odds_of(line)

    quoted = section.has("quote")
    market = [
        beside("Quote", "quote", lambda line: section.signed(line["quote_change"])),
        Column("Gap" if quoted else "", lines, lambda line: section.signed(line["gap"]), style="gap"),
        Column("Against the quote" if quoted else "", lines, odds, text=True, style="odds"),
    ]
    return [
        Column("", lines, lambda line: Text(line["title"], "heading"), text=True),
        beside("Forecast", "forecast", section.change_in),
        Column("Range", lines, lambda line: "settled" if line["settled"] else section.range_of(line), style="range"),
        *(
            [beside("Desk's view", "view", lambda line: words.day_of(section, line["viewed"]))]
            if note.has_views
            else []
        ),
        *(market if note.has_quotes else []),
    ]


def _chart(section: Section, wide: bool) -> Chart:
    before = max((section.ahead.index[-1] - section.origin) / 2, pd.Timedelta(days=HISTORY_DAYS))
    title = ", ".join(filter(None, [section.label, section.unit]))
    return Chart(fan_by_date(section.values[section.origin - before :], section.ahead), title, wide=wide, height=2.4)


def _why(sections: Sequence[Section]) -> Table:
    """A row for each line that has moved, and a column for each cause that has moved any."""
    every = ((section, line, words.causes_of(section, line)) for section in sections for line in section.lines)
    moved = [(section, line, causes) for section, line, causes in every if causes]
    names = dict.fromkeys(name for *_, causes in moved for name, change in causes.items() if change)
    if not names:
        return Table([])
    columns = [
        Column("", [line["title"] for _, line, _ in moved], text=True),
        Column("change", [section.change_in(line) for section, line, _ in moved]),
        *(Column(name, [section.signed(causes.get(name, np.nan)) for section, _, causes in moved]) for name in names),
    ]
    note = "What each input added since the last note. A spot that came in as we expected adds nothing."
    if "other series" in names:
        note += " Other series are the other prices in this note."
    labels = [section.label for section, *_ in moved] if len(sections) > 1 else []
    return Table(columns, note=note, wide=True, groups=labels)


def _headlines(sections: Sequence[Section]) -> list[Document]:
    headlines = pd.concat([section.headlines for section in sections]).drop_duplicates("written")

    def items(counted: bool) -> list[Text]:
        return [
            Text(f" {row['written'][:300]}", "item", lead=ARROWS[np.sign(row["score"])], aside=day_title(row["stated"]))
            for row in headlines[headlines["counted"] == counted][:MOST_HEADLINES].to_dict("records")
        ]

    return [Document(title, items(counted), style="headlines") for title, counted in HEADLINES.items()]


def _for_the_screen(note: Note, drawn: Sequence[Section], notices: Sequence[str]) -> Document:
    made = {"Model fitted on data up to": note.fitted, "Prices up to": f"{note.origin:%Y-%m-%d}"}
    problems = (notice.problem if isinstance(notice, NoticeWithRemedy) else notice for notice in notices)
    said = (problem for problem in problems if problem not in note.remarks)
    folded: dict[str, list[Block]] = {
        "Why it moved": [_why(note.sections)],
        "Forecasts by date": [_by_date(section) for section in drawn],
        "How the earlier notes turned out": [_earlier(section, by) for section in drawn for by in ("tenor", "step")],
        "How our calls turned out": [_calls(note.calls)],
        "How it was made": [*outlook.making_figures(note.spec, made), outlook.notices_list(said)],
    }
    details = (Document(title, blocks, style="folded") for title, blocks in folded.items())
    return Document("To paste into a chat", [Text(words.chat_text(note), "code"), *details], style="screen")


def _by_date(section: Section) -> Table:
    columns = next_columns(joined({section.name: {"next": section.tables["next"]}})["next"])
    return Table(columns, section.label, wide=len(columns) > 4)


def _earlier(section: Section, by: str) -> Table:
    """The ledger against what happened, with a row for each step or each tenor."""
    scored = section.tables["scored" if by == "step" else "settled"]
    if scored.empty:
        return Table([])
    groups = dict(list(scored.groupby(by)))

    def misses(heading: str, forecast: str) -> Column:
        return Column(heading, groups.values(), lambda rows: section.shown(words.typical_miss(rows, forecast)))

    columns = [
        Column("periods ahead" if by == "step" else "contract", groups.keys(), str, text=True),
        misses("typical miss", "forecast"),
        misses("with no change", "latest" if by == "step" else "naive"),  # A contract's is an average.
        Column("in the 80% range", groups.values(), words.inside_the_range),
    ]
    return Table(columns, section.label, words.replays_in(scored))


def _calls(record: pd.DataFrame) -> Table:
    columns = [
        Column("contract", record["tenor"], text=True),
        Column("calls", record["calls"], whole),
        Column("right", record["calls"] * record["right_side"], whole),
        Column("by chance", record["calls"] * record["right_by_chance"], whole),
        Column("clearly better", record["proven"], lambda proven: "yes" if proven else "no"),
    ]
    note = (
        "How often a contract settled on our side of the quote, in the backtest and since. Most calls overlap, "
        "and the last column allows for that."
    )
    return Table(columns, note=note)
