"""The BDI paper's cumulative sentiment index, equation 6."""

import numpy as np
from pydantic import Field, NonNegativeFloat

from freight.core import Aggregator, Frequency, News

WINDOW, DECAY = 7, 0.1  # the paper's, for daily prices


class CumulativeSentiment(Aggregator):
    """Recent scores, summed, each fading with its age."""

    window: int | None = Field(
        None,
        ge=0,
        le=36_500,
        description="Calendar days for which a headline counts; by default 7, or a series' whole month or quarter.",
    )
    decay: NonNegativeFloat | None = Field(
        None, description="Fading rate per day; by default 0.1, or 0.03 for a monthly and 0.01 for a quarterly series."
    )

    def for_frequency(self, frequency: Frequency) -> Aggregator:
        months = frequency.rules.months
        window, decay = (31 * months, 0.03 / months) if months else (WINDOW, DECAY)
        defaults = {"window": window, "decay": decay}
        return self.model_copy(update={key: value for key, value in defaults.items() if getattr(self, key) is None})

    @property
    def days(self) -> int:
        return WINDOW if self.window is None else self.window

    def aggregate(self, news: News) -> float:
        recent, decay = news.age <= self.days, DECAY if self.decay is None else self.decay
        return float(news.score[recent] @ np.exp(-decay * news.age[recent]))
