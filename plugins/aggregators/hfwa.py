"""The iron ore paper's hesitant fuzzy weighted average, equation 4."""

from typing import Literal

import numpy as np
from pydantic import Field

from freight.core import Aggregator, News


class HesitantFuzzyAverage(Aggregator):
    """1 − Π(1 − x)^(1/n) over each day's scores, and then over the period's days. No news gives 0.5."""

    exponent: Literal["days", "texts"] = Field(
        "days", description="The n of the second step: the paper's text has days, and its data texts."
    )
    ceiling: float = Field(
        0.99, gt=0.5, le=1, description="The most that one score counts for: a 1 would pin the index to 1."
    )

    @property
    def days(self) -> int:
        return 0

    def aggregate(self, news: News) -> float:
        if not news.new.any():
            return 0.5
        doubt = 1 - np.minimum((news.score[news.new] + 1) / 2, self.ceiling)
        _, day, texts = np.unique(news.age[news.new], return_inverse=True, return_counts=True)
        n = len(texts) if self.exponent == "days" else texts.sum()
        return float(1 - np.prod(doubt ** (1 / (texts[day] * n))))
