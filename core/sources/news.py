"""Dated headlines."""

import numpy as np
import pandas as pd

from freight.core.contract.events import notice
from freight.core.contract.views import Floats
from freight.core.history.cutoff import Cutoff
from freight.core.sources import dates
from freight.core.sources.fetch import matching
from freight.core.sources.numbers import read_numbers
from freight.core.sources.table import Habits, Table, read_table, under_names
from freight.core.sources.times import read_instants
from freight.core.spec.sources import NewsSource

MAX_CHARACTERS = 50_000
TEXT_NAMES = (
    *("text", "headline", "title", "news", "tweet", "sentence"),
    *("texts", "headlines", "titles", "tweets", "sentences", "标题", "文本"),
)


def read_news(source: NewsSource, cutoff: Cutoff, habits: Habits | None = None) -> tuple[pd.DataFrame, str, Habits]:
    """The columns known_at, day, text and any score made elsewhere; the hash of the files; and their habits.

    `habits` are those of earlier files.
    """
    files = [_read_one(source.model_copy(update={"path": path}), cutoff.zone, habits) for path in matching(source.path)]
    # Exports overlap. A row that several files hold counts as often as any one of them has it.
    counted = (news.assign(copy=news.groupby(["instant", "text"]).cumcount()) for news, _, _ in files)
    news = pd.concat(counted).drop_duplicates().sort_values("instant", kind="stable", ignore_index=True)
    if repeats := sum(len(own) for own, _, _ in files) - len(news):
        notice(f"{source.path.name}: left out {repeats:,} rows that an earlier file holds too.")
    known_at = np.maximum.accumulate(cutoff.later(news["instant"].to_numpy(), source.delay))
    news = news.assign(known_at=known_at, day=cutoff.day_of(known_at))
    seen = {habit for _, _, own in files for habit in own.items()}
    agreed = {key: way for key, way in sorted(seen) if sum(key == other for other, _ in seen) == 1}
    return news.drop(columns=["instant", "copy"]), " ".join(sha256 for _, sha256, _ in files), agreed


def _read_one(source: NewsSource, zone: str, habits: Habits | None) -> tuple[pd.DataFrame, str, Habits]:
    names = [source.time, source.text, source.score, *TEXT_NAMES, *dates.USUAL_NAMES]
    table = read_table(source, under_names(names), habits)
    time = table.require(source.time, dates.USUAL_NAMES, "time")
    instants = read_instants(table, time, source, source.timezone or zone)
    # Scores made elsewhere need no text.
    text = (table.find if source.score else table.require)(source.text, TEXT_NAMES, "text")
    if text is None:
        table.need_names(range(len(table.names)))
    news = pd.DataFrame({"instant": instants, "text": "" if text is None else read_texts(table, text)})
    if source.score:
        news["score"] = _scores(table, source)
    needed, empty = ("score", news["score"].isna()) if source.score else ("text", news["text"] == "")
    if empty.any():
        notice(f"{source.path.name}: left out {empty.sum():,} rows with an empty {needed}.")
    return news[~empty], table.sha256, table.habits


def read_texts(table: Table, column: int) -> list[str]:
    texts = table.used_cells(column)
    for row, text in enumerate(texts):
        if len(text) > MAX_CHARACTERS:
            raise table.error(row, f"this text is past the limit of {MAX_CHARACTERS:,} characters. Keep its headline.")
    return texts


def _scores(table: Table, source: NewsSource) -> Floats:
    scores = read_numbers(table, table.require(source.score, (), "score"), None)
    low, high = source.score_range
    if (outside := (scores < low) | (scores > high)).any():
        row = int(outside.argmax())
        raise table.error(
            row, f"the score {scores[row]:g} is outside {low:g} to {high:g}. Set score_range to the scale."
        )
    if low < 0 and (scores > 0).any() and not (scores < 0).any() and "score_range" not in source.model_fields_set:
        notice(f"{source.path.name} has no negative score. If the scale is 0 to 1, set score_range: [0, 1].")
    return 2 * (scores - low) / (high - low) - 1
