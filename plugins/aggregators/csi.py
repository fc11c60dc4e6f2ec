"""The BDI paper's cumulative sentiment index, equation 6."""

import numpy as np
from pydantic import Field, NonNegativeFloat

from freight.core import Aggregator, News


class CumulativeSentiment(Aggregator):
    """Recent scores, summed, each fading with its age."""

    window: int = Field(7, ge=0, le=36_500, description="Calendar days for which a headline counts.")
    decay: NonNegativeFloat = Field(0.1, description="Fading rate per day.")

    @property
    def days(self) -> int:
        return self.window

    def aggregate(self, news: News) -> float:
        recent = news.age <= self.window
        return float(news.score[recent] @ np.exp(-self.decay * news.age[recent]))
