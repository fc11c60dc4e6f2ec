"""The iron ore paper's volume of news."""

from freight.core import Aggregator, News


class Count(Aggregator):
    """The number of headlines since the previous period's cut-off."""

    needs_scores = False

    @property
    def days(self) -> int:
        return 0

    def aggregate(self, news: News) -> float:
        return float(news.new.sum())
