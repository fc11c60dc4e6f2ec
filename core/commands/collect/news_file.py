"""The news file that a collection adds to. Its earlier rows keep their bytes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import without_notices
from freight.core.contract.text import caseless
from freight.core.sources.feeds import Headline
from freight.core.sources.news import header_names, news_columns, news_table, stated_instants
from freight.core.sources.table import Table, under_names
from freight.core.spec.sources import NewsSource
from freight.core.store.csv_files import GUARDED, csv_text

COLUMNS = ("published", "first_seen", "source", "link", "text")

Mark = tuple[str, str]  # Two headlines that share one are the same.


@dataclass(frozen=True)
class NewsFile:
    source: NewsSource
    path: Path
    content: bytes
    table: Table | None  # None while it has no rows
    marks: set[Mark]  # of its headlines, and of those that are about to be added

    @staticmethod
    def place_of(source: NewsSource) -> Path:
        path = Path(source.path.written)
        if (
            source.path.is_url
            or source.path.frame is not None
            or set("*?") & set(path.name)
            or path.suffix.lower() not in (".csv", ".tsv", ".txt")
        ):
            raise InputError(f"headlines are collected in one CSV file, and {source.path} is none. Set `path`.")
        if source.score:
            raise InputError("a feed has no scores. Remove `score`, and set model.scorer.")
        return path.resolve()

    @classmethod
    def read(cls, source: NewsSource) -> "NewsFile":
        path = cls.place_of(source)
        content = path.read_bytes() if path.exists() else b""
        if not content.strip():
            return cls(source, path, content, None, set())
        if len(content.strip().splitlines()) < 2:
            raise InputError(f"{source.path} has only a header. Add a first headline to it, or delete the file.")
        table = without_notices(lambda: news_table(source))
        if table.grid.encoding not in ("utf-8", "utf-8-sig") or not table.grid.separator:
            raise InputError(f"{source.path} must be CSV in UTF-8 to take new rows. Save it so.")
        if any(line.strip(b' \t,;|"') for line in content.splitlines()[table.rows[-1][0] + _line_breaks(table) :]):
            raise InputError(f"{source.path} has a note below its rows, and new rows cannot follow that. Remove it.")
        text = news_columns(table, source)[2]
        assert text is not None
        times = stated_instants(table, source, "UTC").astype(str).tolist()
        links = table.cells(link) if (link := table.find(None, ("link",), "link")) is not None else [""] * len(times)
        rows = zip(times, links, table.cells(text), strict=True)
        marks = {mark for row in rows for mark in (*_marks(*row), ("", _title(row[2])))}
        return cls(source, path, content, table, marks)

    def unseen(self, headlines: Sequence[Headline]) -> list[Headline]:
        """Those that neither the file nor an earlier call has had. Their times are in ISO 8601 and UTC, or empty."""
        new = []
        for headline in headlines:
            marks = _marks(headline.published, headline.link, headline.text)
            # One with neither a link nor a date can be known only by its words.
            if not (marks or {("", _title(headline.text))}) & self.marks:
                new.append(headline)
                self.marks.update(marks, [("", _title(headline.text))])
        return new

    def with_rows(self, headlines: Sequence[Headline], now: np.datetime64) -> bytes:
        """The file's content with these added. One that has no date of its own is dated now."""
        if not headlines:
            return self.content
        seen = f"{now.astype('M8[s]')}Z"
        dated = [headline._replace(published=headline.published or seen) for headline in headlines]
        rows = pd.DataFrame(dated).assign(first_seen=seen).sort_values("published", kind="stable")
        if not self.table:
            named = {"published": self.source.time, "text": self.source.text, "first_seen": self.source.first_seen}
            rows = rows[list(COLUMNS)].rename(columns={old: new for old, new in named.items() if new})
            return csv_text(rows, "\t" if self.path.suffix.lower() == ".tsv" else ",").encode()
        earlier, places = self._with_every_column(self.table)
        cells = rows.rename(columns=places).reindex(columns=range(max(len(self.table.names), max(places.values()) + 1)))
        ending = b"\r\n" if b"\r\n" in earlier else b"\n"
        body = (
            csv_text(cells.rename(columns=str), self.table.grid.separator or ",")
            .partition("\n")[2]
            .encode()
            .replace(b"\n", ending)
        )
        return earlier + ending * (not earlier.endswith((b"\n", b"\r"))) + body

    def _with_every_column(self, table: Table) -> tuple[bytes, dict[str, int]]:
        """The content with the columns that it lacks added to its header, and the place of each of ours."""
        time, first_seen, text = news_columns(table, self.source)
        found = {"published": time, "first_seen": first_seen, "text": text}
        found |= {name: table.find(None, (name,), name) for name in ("source", "link")}
        missing = [name for name in COLUMNS if found[name] is None]
        places = {name: place for name, place in found.items() if place is not None}
        places |= {name: len(table.names) + count for count, name in enumerate(missing)}
        lines = self.content.splitlines(keepends=True)
        (header,), _ = under_names(header_names(self.source))(table.grid.rows)
        names = lines[header[0] - 1].rstrip(b"\r\n")
        added = (table.grid.separator or ",").join(["", *missing]).encode()
        lines[header[0] - 1] = names + added + lines[header[0] - 1][len(names) :]
        return b"".join(lines), places


def _line_breaks(table: Table) -> int:
    """Within the texts of its last row."""
    return sum(cell.count("\n") for cell in table.rows[-1][1])


def _marks(published: str, link: str, text: str) -> set[Mark]:
    """A title comes back on other days, and a link may be a site's front page, so neither alone makes a duplicate."""
    title, page = _title(text), re.sub(r"^https?://|[?&]utm_.*", "", link)
    marks = {(page, title)} if page else set()
    return marks | {(published.partition("T")[0], title)} if published else marks


def _title(text: str) -> str:
    """As a feed gave it, but for case and spacing. The file may have guarded it against being read as a formula."""
    return " ".join(caseless(re.sub(GUARDED, "", text)).split())
