"""Dated headlines."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import Days, Flags, Floats
from freight.core.history.cutoff import Cutoff
from freight.core.history.headlines import score_column, weight_column
from freight.core.sources import dates
from freight.core.sources.feed_times import feed_instants
from freight.core.sources.fetch import matching
from freight.core.sources.numbers import read_numbers
from freight.core.sources.table import FileTable, Habits, read_table, under_names
from freight.core.sources.times import read_instants
from freight.core.spec.sources import NewsSource
from freight.core.store.csv_files import GUARDED

MAX_CHARACTERS = 50_000
PROMPT = pd.Timedelta(days=1)  # A headline that is seen within this time is still news, even after a cut-off.
COLLECTED_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
TEXT_NAMES = (
    *("text", "headline", "title", "news", "tweet", "sentence"),
    *("texts", "headlines", "titles", "tweets", "sentences", "标题", "文本"),
)


def read_news(source: NewsSource, cutoff: Cutoff, habits: Habits | None = None) -> tuple[pd.DataFrame, str, Habits]:
    """The columns that `History.news` lists, with any score made elsewhere; the hash of the files; and their habits.

    `habits` are those of earlier files.
    """
    if source.feeds and source.path.frame is None and not Path(source.path.written).exists():
        raise InputError(f"{source.path} does not exist yet. Collect its first headlines with `freight collect`.")
    files = [_read_one(source.model_copy(update={"path": path}), cutoff.zone, habits) for path in matching(source.path)]
    news = _each_once([table for table, _, _ in files])
    if repeats := sum(len(table) for table, _, _ in files) - len(news):
        notice(f"{source.path.name}: left out {repeats:,} rows that an earlier file holds too.")
    known_at = np.maximum.accumulate(cutoff.later(news["seen"].to_numpy(), source.delay))
    stated = np.minimum(cutoff.later(news["instant"].to_numpy(), source.delay), known_at)
    news = news.assign(known_at=known_at, day=cutoff.day_of(known_at), stated=cutoff.day_of(stated))
    news["prompt"] = news["seen"] - news["instant"] <= PROMPT
    seen = {habit for _, _, file_habits in files for habit in file_habits.items()}
    agreed = {key: way for key, way in sorted(seen) if sum(key == other for other, _ in seen) == 1}
    return news.drop(columns=["instant", "seen"]), " ".join(sha256 for _, sha256, _ in files), agreed


def _each_once(files: list[pd.DataFrame]) -> pd.DataFrame:
    """Their rows, as they were seen. Exports overlap, so a row counts as often as any one of the files has it."""
    if len(files) == 1:
        return files[0].sort_values("seen", kind="stable", ignore_index=True)
    counted = (news.assign(copy=news.groupby(["instant", "text"]).cumcount()) for news in files)
    news = pd.concat(counted).sort_values("seen", kind="stable")
    return news.drop_duplicates(list(news.columns.drop("seen")), ignore_index=True).drop(columns="copy")


def _read_one(source: NewsSource, zone: str, habits: Habits | None) -> tuple[pd.DataFrame, str, Habits]:
    table = news_table(source, habits)
    time, first_seen, text = news_columns(table, source)
    if table.grid.is_feed:
        table, instants = _dated_items(table, time, source, zone)
        seen = instants
    else:
        instants, seen = stated_and_seen(table, source, zone)
    texts = [""] * len(instants) if text is None else read_texts(table, text)
    news = pd.DataFrame({"instant": instants, "seen": seen, "text": texts})
    if first_seen is not None or table.grid.is_feed:
        table.habits["collected"] = "yes"
    if first_seen is not None:
        news["text"] = news["text"].str.replace(GUARDED, "", regex=True)
    low, high = source.score_range
    written = pd.DataFrame({name: _scores(table, source, name) for name in source.scores})
    scores = (2 * (written - low) / (high - low) - 1).rename(columns=score_column)
    scores = scores.join((written / max(abs(low), abs(high))).rename(columns=weight_column))
    needed, empty = ("score", scores.isna().all(axis=1)) if source.score else ("text", news["text"] == "")
    if empty.any():
        notice(f"{source.path.name}: left out {empty.sum():,} rows with an empty {needed}.")
    return news.join(scores)[~empty], table.sha256, table.habits


def _dated_items(table: FileTable, time: int, source: NewsSource, zone: str) -> tuple[FileTable, Days]:
    instants, error = feed_instants(table.cells(time), source, zone)
    if (undated := np.isnat(instants)).all():
        raise InputError(error or f"{source.path} has no dates. `freight collect` would date its headlines.")
    if undated.any():
        count = f"left out {undated.sum():,} headlines without a date that can be read"
        notice(f"{source.path.name}: {count}. `freight collect` would date them. {error}".strip())
    return table.only(~undated), instants[~undated]


def news_table(source: NewsSource, habits: Habits | None = None) -> FileTable:
    names = [source.time, source.text, *source.scores, *TEXT_NAMES, *dates.USUAL_NAMES]
    return read_table(source, under_names(names), habits)


def news_columns(table: FileTable, source: NewsSource) -> tuple[int, int | None, int | None]:
    """Those of the stated time, of when it was first seen, and of the text. Scores made elsewhere need no text."""
    time = table.require(source.time, dates.USUAL_NAMES, "time")
    text = (table.find if source.score else table.require)(source.text, TEXT_NAMES, "text")
    if text is None:
        table.need_names(table.columns)
    return time, table.find(source.first_seen, ("first seen", "firstseen"), "first_seen"), text


def stated_and_seen(table: FileTable, source: NewsSource, zone: str) -> tuple[Days, Days]:
    """Each row's stated time, and the later of that and when it was first seen. One that it lacks is the other.

    The rows that were collected are read apart from the user's own, so that neither changes how the others are read.
    """

    def read(rows: Flags, column: int, date_format: str | None) -> Days:
        instants = np.full(len(rows), "NaT", "datetime64[us]")
        if rows.any():
            instants[rows] = read_instants(table.only(rows), column, date_format, source.timezone, zone)
        return instants

    time, first_seen, _ = news_columns(table, source)
    if first_seen is None:
        stated = read_instants(table, time, source.date_format, source.timezone, zone)
        return stated, stated
    stamps = list(zip(table.cells(time), table.cells(first_seen), strict=True))
    collected = np.array([all(map(COLLECTED_TIME.fullmatch, both)) for both in stamps])
    # freight 0.2.0 collected years such as 9999, which stand for no date.
    dated = np.array([stamp[:4] <= str(dates.LAST_YEAR) for stamp, _ in stamps])
    stated = np.fmax(read(collected & dated, time, None), read(~collected, time, source.date_format))
    # The user's own first_seen need not be written as the stated times are.
    by_user = ~collected & np.array([bool(stamp) for _, stamp in stamps])
    iso = all(re.match(r"\d{4}-\d\d-", cell) for cell in table.only(by_user).cells(first_seen))
    seen = np.fmax(read(collected, first_seen, None), read(by_user, first_seen, None if iso else source.date_format))
    return np.where(np.isnat(stated), seen, stated), np.fmax(stated, seen)


def read_texts(table: FileTable, column: int) -> list[str]:
    texts = table.used_cells(column)
    for row, text in enumerate(texts):
        if len(text) > MAX_CHARACTERS:
            raise table.error(row, f"this text is past the limit of {MAX_CHARACTERS:,} characters. Keep its headline.")
    return texts


def _scores(table: FileTable, source: NewsSource, name: str) -> Floats:
    scores = read_numbers(table, table.require(name, (), "score"), None)
    low, high = source.score_range
    if (outside := (scores < low) | (scores > high)).any():
        row = int(outside.argmax())
        raise table.error(
            row, f"the score {scores[row]:g} is outside {low:g} to {high:g}. Set score_range to the scale."
        )
    if low < 0 and (scores > 0).any() and not (scores < 0).any() and "score_range" not in source.model_fields_set:
        under = f' under "{name}"' if len(source.scores) > 1 else ""
        notice(f"{source.path.name} has no negative score{under}. If the scale is 0 to 1, set score_range: [0, 1].")
    return scores
