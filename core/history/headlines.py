"""The table of headlines: its columns of scores, and the rows that an aggregator reads."""

import numpy as np
import pandas as pd

from freight.core.contract.stages import Aggregator
from freight.core.history.keywords import mentions

SCORE = "score:"  # goes before a score's name, which may be any other column's


def score_column(name: str) -> str:
    return SCORE + name


def scores_in(news: pd.DataFrame) -> list[str]:
    """Their names."""
    return [column.removeprefix(SCORE) for column in news.columns if column.startswith(SCORE)]


def picked_by(aggregator: Aggregator, news: pd.DataFrame) -> pd.DataFrame:
    """The rows of its sources that have one of its keywords."""
    if aggregator.its_sources:
        news = news[news["source"].isin(aggregator.its_sources)]
    return news[mentions(news["written"], aggregator.its_keywords)] if aggregator.its_keywords else news


def read_by(aggregator: Aggregator, news: pd.DataFrame) -> pd.DataFrame:
    """Those that it picks and that have its score, with that times its weight as `score`. It is 0 if it needs none."""
    news = picked_by(aggregator, news)
    if not aggregator.needs_scores:
        return news.assign(score=0.0)
    factors = [*(aggregator.its_scores or scores_in(news)[:1]), *aggregator.its_weights]
    score = np.prod([news[score_column(name)].to_numpy() for name in factors], axis=0)
    return news.assign(score=score).dropna(subset="score")
