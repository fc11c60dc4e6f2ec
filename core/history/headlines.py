"""The table of headlines: its columns of scores, and the rows that an aggregator reads."""

import numpy as np
import pandas as pd

from freight.core.contract.stages import Aggregator
from freight.core.history.keywords import mentions

SCORE = "score:"  # goes before a score's name, which may be any other column's


def score_column(name: str) -> str:
    return SCORE + name


def weight_column(name: str) -> str:
    """Of a file's score as a weight. Its scale may begin at zero, which as a score would be the most negative."""
    return f"weight:{name}"


def scores_in(news: pd.DataFrame) -> list[str]:
    """Their names."""
    return [column.removeprefix(SCORE) for column in news.columns if column.startswith(SCORE)]


def picked_by(aggregator: Aggregator, news: pd.DataFrame) -> pd.DataFrame:
    """The rows of its sources that have one of its keywords."""
    if aggregator.its_sources:
        news = news[news["source"].isin(aggregator.its_sources)]
    return news[mentions(news["written"], aggregator.its_keywords)] if aggregator.its_keywords else news


def usable_by(aggregator: Aggregator, news: pd.DataFrame) -> pd.DataFrame:
    """The rows that have its score and its weight, or a text for the scorer that has yet to give one."""
    usable = np.ones(len(news), bool)
    for column in _factors(aggregator, news) if aggregator.needs_scores else ():
        usable &= news[column].notna() if column in news else news["text"] != ""
    return news[usable]


def _factors(aggregator: Aggregator, news: pd.DataFrame) -> list[str]:
    """The columns of its score and its weight. The only score needs no name."""
    scores = map(score_column, aggregator.its_scores or scores_in(news)[:1] or [""])
    weights = (
        weight_column(name) if weight_column(name) in news else score_column(name) for name in aggregator.its_weights
    )
    return [*scores, *weights]


def read_by(aggregator: Aggregator, news: pd.DataFrame) -> pd.DataFrame:
    """Those that it picks and that have its score, with that times its weight as `score`. It is 0 if it needs none."""
    news = picked_by(aggregator, news)
    if not aggregator.needs_scores:
        return news.assign(score=0.0)
    score = news[_factors(aggregator, news)].to_numpy().prod(axis=1)
    return news.assign(score=score).dropna(subset="score")
