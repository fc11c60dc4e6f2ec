"""Scores the news, with a scorer that knows nothing from after the backtest's first origin."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice, timed
from freight.core.contract.stages import Classifier, Scorer
from freight.core.engine.desk import Desk
from freight.core.engine.text.labels import distinct, wording
from freight.core.engine.text.scoring import point_out_sameness, score_texts
from freight.core.engine.text.trained import TrainedScorer, mark, train
from freight.core.history.history import Histories, History


@timed("score")
def scored_histories(desk: Desk, always: bool = False) -> tuple[Histories, TrainedScorer | None]:
    """The histories with a score for each headline, and the scorer. It runs only if an aggregator reads scores."""
    if not (desk.spec.scores_headlines or always):
        return each_with_news(desk.histories, lambda history: with_scores(history, None)), None
    scorer = first_scorer(desk)
    scored = each_with_news(desk.histories, lambda history: with_scores(history, scorer))
    news = scored[desk.earliest.history.name].news
    assert news is not None
    point_out_sameness(news["score"].to_numpy(), graded=bool(scorer and isinstance(scorer.scorer, Classifier)))
    return scored, scorer


def each_with_news(histories: Histories, change: Callable[[History], History]) -> Histories:
    """Targets with the same cut-off share their news, so it is changed once for all of them."""
    sharing = {id(history.news): history for history in histories.values()}
    changed = {shared: change(history).news for shared, history in sharing.items()}
    return {name: replace(history, news=changed[id(history.news)]) for name, history in histories.items()}


def with_scores(history: History, scorer: TrainedScorer | None) -> History:
    """Without a scorer, the scores are those made elsewhere, or else 0."""
    if (news := history.news) is None:
        return history
    scores = score_texts(scorer, list(news["text"])) if scorer else news.get("score", 0.0)
    return replace(history, news=news.assign(score=scores))


@located("model.scorer")
def first_scorer(desk: Desk) -> TrainedScorer | None:
    """The scorer as it can be at the first origin."""
    spec, history, scorer = desk.spec, desk.earliest.history, desk.spec.model.scorer
    known = history.as_of(desk.earliest.first_instant)
    assert spec.data.news
    assert history.news is not None
    assert known.news is not None
    day = history.cutoff.day_of(known.target.known_at[-1:])[0]
    later = history.news["text"][len(known.news) :]
    cleaning = tuple(sorted(set(spec.data.news.clean)))
    if desk.saved_scorer:
        _check_saved(desk.saved_scorer, later, day, cleaning)
    if not isinstance(scorer, Scorer):
        return desk.saved_scorer
    if history.labels is None or known.labels is None or not scorer.learns:
        return TrainedScorer(scorer, cleaning=cleaning)
    if "known_at" in (labels := known.labels):
        notice(f"The scorer learns from the {len(labels):,} of {len(history.labels):,} labels known by {day}.")
    else:
        labels = labels[~labels["text"].map(wording).isin(later.map(wording))]
        notice(
            f"The labels have no dates. Dropped {len(known.labels) - len(labels):,} whose text is a headline after "
            f"{day}; the other {len(labels):,} could not be checked for look-ahead."
        )
    return replace(train(scorer, distinct(labels), spec.seed), cleaning=cleaning)


def _check_saved(saved: TrainedScorer, later: "pd.Series[str]", day: np.datetime64, cleaning: tuple[str, ...]) -> None:
    if saved.changed:
        notice(f'What the scorer "{saved.scorer.use}" stands on has changed since it was saved, and so may its scores.')
    if saved.last_label and np.datetime64(saved.last_label) > day:
        raise InputError(
            f"the saved scorer learned from labels up to {saved.last_label}, which is after the first origin, "
            f"{day}. Set backtest.start to {saved.last_label} or later, or train it in this spec."
        )
    if saved.undated:
        if seen := int(later.map(mark).isin(saved.undated).sum()):
            raise InputError(
                f"the saved scorer learned from {seen:,} of the headlines after the first origin, {day}. "
                "Set a later backtest.start, or train it in this spec."
            )
        notice("The saved scorer's labels had no dates, so they could not be checked for look-ahead.")
    if saved.scorer.learns and saved.cleaning != cleaning:
        raise InputError(
            f"the saved scorer learned from texts that were cleaned otherwise. "
            f"Set data.news.clean to [{', '.join(saved.cleaning)}]."
        )
