"""A scorer together with what it has learned."""

from dataclasses import dataclass, field

import pandas as pd

from freight.core.contract.checks import blaming
from freight.core.contract.events import notice
from freight.core.contract.stages import Scorer
from freight.core.contract.views import State
from freight.core.engine.text.labels import for_learning, wording
from freight.core.store import cache
from freight.core.store.state import as_saved


@dataclass(frozen=True)
class TrainedScorer:
    scorer: Scorer
    state: State = field(default_factory=dict)
    last_label: str | None = None  # the ISO date of the newest label or headline that it learned from
    undated: tuple[str, ...] = ()  # the `mark` of each undated text that it learned from
    cleaning: tuple[str, ...] = ()  # what was removed from the texts that it learned from
    changed: bool = False  # whether its rules or its pretrained weights have changed since it was saved
    last_known: str | None = None  # the instant at which that newest one became known


def mark(text: str) -> str:
    return cache.short_key(wording(text).encode())


def train(scorer: Scorer, labels: pd.DataFrame, seed: int) -> TrainedScorer:
    """Fit the scorer on distinct labelled texts, or take that very fit from the cache."""
    training, validation = for_learning(labels, seed)
    path = cache.entry("scorers", cache.fingerprint(scorer), vars(training), vars(validation), seed)
    if (state := cache.load(path)) is None:
        with blaming(scorer, "in training"):
            state = as_saved(scorer.fit(training, validation, seed))
        cache.store(path, state)
    else:
        notice(f'The scorer "{scorer.use}" was trained on these labels before, and came from the cache.')
    if "day" in labels:
        return _dated(scorer, state, labels)
    return TrainedScorer(scorer, state, undated=tuple(labels["text"].map(mark)))


def train_on_headlines(scorer: Scorer, headlines: pd.DataFrame, seed: int) -> TrainedScorer:
    texts = tuple(headlines["text"])

    def fit() -> State:
        with blaming(scorer, "in training"):
            return as_saved(scorer.fit_headlines(texts, seed))

    state = cache.remembered(cache.entry("scorers", cache.fingerprint(scorer), texts, seed), fit)
    return _dated(scorer, state, headlines) if "day" in headlines else TrainedScorer(scorer, state)


def _dated(scorer: Scorer, state: State, rows: pd.DataFrame) -> TrainedScorer:
    day, instant = rows["day"].max().date(), rows["known_at"].max()
    return TrainedScorer(scorer, state, last_label=day.isoformat(), last_known=instant.isoformat())
