"""The news file that a collection adds to. Its earlier rows keep their bytes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import without_notices
from freight.core.contract.text import caseless
from freight.core.sources.feeds import Headline
from freight.core.sources.news import news_columns, news_table, stated_and_seen
from freight.core.sources.table import FileTable
from freight.core.spec.sources import NewsSource
from freight.core.store.csv_files import GUARDED, csv_text

COLUMNS = ("published", "first_seen", "source", "link", "text")

Mark = tuple[str, str]  # Two headlines that share one are the same.


def place_of(source: NewsSource) -> Path:
    """The file, if it can take a feed's headlines."""
    path = Path(source.path.written)
    is_one_file = not (source.path.is_url or set("*?") & set(path.name))
    if source.score or not is_one_file or path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(
            f"A feed's headlines cannot be added to {source.path}: that takes one CSV file, without scores made "
            "elsewhere. Give the news another `path` and no `score`, or leave out the feeds."
        )
    return path.resolve()


@dataclass(frozen=True)
class NewsFile:
    path: Path
    content: bytes
    extended: bytes  # the content, with the columns that it lacks added to its header
    columns: Sequence[str | int]  # of that header: ours by name, and the user's own by number
    separator: str
    marks: set[Mark] = field(default_factory=set)  # of its headlines, and of those that are about to be added

    @classmethod
    def read(cls, source: NewsSource) -> "NewsFile":
        path = place_of(source)
        content = path.read_bytes() if path.exists() else b""
        if not content.strip():
            named = {"published": source.time, "text": source.text, "first_seen": source.first_seen}
            separator = "\t" if path.suffix.lower() == ".tsv" else ","
            header = csv_text(pd.DataFrame(columns=[named.get(name) or name for name in COLUMNS]), separator)
            return cls(path, content, header.encode(), COLUMNS, separator)
        table, separator = _table_to_add_to(source, content)
        time, first_seen, text = news_columns(table, source)
        assert text is not None
        outlet, link = (table.find(None, (name,), name) for name in ("source", "link"))
        places = dict(zip(COLUMNS, (time, first_seen, outlet, link, text), strict=True))
        ours = {place: name for name, place in places.items()}
        missing = [name for name, place in places.items() if place is None]
        columns = [*(ours.get(place, place) for place in table.columns), *missing]
        file = cls(path, content, _with_names(content, table, separator.join(["", *missing])), columns, separator)
        times = stated_and_seen(table, source, "UTC")[0].astype(str).tolist()
        for row in zip(times, [""] * len(times) if link is None else table.cells(link), table.cells(text), strict=True):
            file.marks.update(_marks(*row), [("", _title(row[2]))])
        return file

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
        body = csv_text(rows.reindex(columns=list(self.columns)), self.separator).partition("\n")[2].encode()
        ending = b"\r\n" if b"\r\n" in self.extended else b"\n"
        last_row_is_open = not self.extended.endswith((b"\n", b"\r"))
        return self.extended + (ending if last_row_is_open else b"") + body.replace(b"\n", ending)


def _table_to_add_to(source: NewsSource, content: bytes) -> tuple[FileTable, str]:
    """With its separator."""
    if len(content.strip().splitlines()) < 2:
        raise InputError(f"{source.path} has only a header. Add a first headline to it, or delete the file.")
    table = without_notices(lambda: news_table(source))
    if table.grid.encoding != "utf-8" or not table.grid.separator:
        raise InputError(f"{source.path} must be CSV in UTF-8 to take new rows. Save it so.")
    if table.grid.rows[-1] != table.rows[-1]:
        raise InputError(f"{source.path} has a note below its rows, and new rows cannot follow that. Remove it.")
    return table, table.grid.separator


def _with_names(content: bytes, table: FileTable, added: str) -> bytes:
    """A file that was joined from several repeats its header, which is passed over only while the copies are alike."""
    lines, header = content.splitlines(keepends=True), table.grid.rows[table.grid.rows.index(table.rows[0]) - 1][1]
    for line in (line for line, cells in table.grid.rows if cells == header):
        names = lines[line - 1].rstrip(b"\r\n")
        lines[line - 1] = names + added.encode() + lines[line - 1][len(names) :]
    return b"".join(lines)


def _marks(published: str, link: str, text: str) -> set[Mark]:
    """A title comes back on other days, and a link may be a site's front page, so neither alone makes a duplicate."""
    title, page = _title(text), re.sub(r"^https?://|[?&]utm_.*", "", link)
    marks = {(page, title)} if page else set()
    return marks | {(published.partition("T")[0], title)} if published else marks


def _title(text: str) -> str:
    """As a feed gave it, but for case and spacing. The file may have guarded it against being read as a formula."""
    return " ".join(caseless(re.sub(GUARDED, "", text)).split())
