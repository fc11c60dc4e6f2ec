"""The headlines that a morning's note shows."""

import pandas as pd

from freight.core.history.headlines import read_by
from freight.core.morning.morning import Morning

MOST_HEADLINES = 5
LAST_DAYS = pd.Timedelta(days=3)
COLUMNS = ["written", "score", "stated", "counted"]


def new_headlines(morning: Morning, name: str, since: int | None) -> pd.DataFrame:
    """The strongest of those since that row, or in the last period; and of those that came too late to count."""
    history = morning.replay.histories[name]
    if (news := history.relevant_news) is None or not morning.replay.spec.scores_headlines:
        return pd.DataFrame(columns=COLUMNS)
    readers = [aggregator for aggregator in morning.replay.spec.model.aggregators if aggregator.needs_scores]
    news = pd.concat([read_by(aggregator, news) for aggregator in readers])
    news = news[~news.index.duplicated()].sort_index()  # Each has the score of the first signal that reads it.
    origins = history.target.known_at[[-2 if since is None else since, -1]]
    fresh = news["prompt"] | (news["stated"] >= history.cutoff.day_of(origins)[0])
    news = news[(news["known_at"] > origins[0]) & fresh & (news["written"] != "")].drop_duplicates("written")
    news = news.assign(counted=news["known_at"] <= origins[1], size=news["score"].abs())
    # Of those that wait for the next price, only the last days' are today's news.
    news = news[news["counted"] | (news["day"] > news["day"].max() - LAST_DAYS)]
    strongest = news.query("size > 0 or not counted").sort_values(["size", "stated"], ascending=False, kind="stable")
    return pd.DataFrame(strongest.groupby("counted").head(MOST_HEADLINES), columns=COLUMNS)
