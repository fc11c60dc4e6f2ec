"""Dated headlines."""

import numpy as np
import pandas as pd

from freight.core.events import notice
from freight.core.reading import dates
from freight.core.reading.numbers import read_numbers
from freight.core.reading.table import Table, read_table
from freight.core.spec.sources import NewsSource
from freight.core.views import Floats

TEXT_NAMES = ("text", "headline", "title", "news", "tweet", "sentence", "标题", "文本")


def read_news(source: NewsSource, zone: str) -> tuple[pd.DataFrame, str]:
    """The columns day, text and, if made elsewhere, score, oldest first; and the file's hash.

    `day` is the day, in the target's time zone, by whose end the headline was known.
    """
    names = [source.time, source.text, source.score, *TEXT_NAMES, *dates.USUAL_NAMES]
    table = read_table(source.path, source.encoding, names)
    column = table.require(source.time, dates.USUAL_NAMES, "time")
    days, moments = dates.read_days(table, column, source.date_format, source.timezone or zone, zone)
    # Scores made elsewhere need no text.
    text = (table.find if source.score else table.require)(source.text, TEXT_NAMES, "text")
    news = pd.DataFrame({"day": days + source.delay, "text": "" if text is None else table.cells(text)})
    if source.score:
        news["score"] = _scores(table, source)
    empty = news["score"].isna() if source.score else news["text"] == ""
    if empty.any():
        what = "score" if source.score else "text"
        notice(f"{source.path.name}: left out {empty.sum():,} rows with an empty {what}.")
    order = np.argsort(moments, kind="stable")
    return news.iloc[order[~empty.to_numpy()[order]]].reset_index(drop=True), table.sha256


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
