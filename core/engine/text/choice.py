"""Scores the news, with scorers that know nothing from after the backtest's first origin."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice, timed
from freight.core.contract.stages import Aggregator, Classifier, Scorer
from freight.core.contract.views import Floats
from freight.core.engine.desk import Desk
from freight.core.engine.text.labels import distinct, wording
from freight.core.engine.text.scoring import point_out_sameness, score_texts
from freight.core.engine.text.trained import TrainedScorer, mark, train, train_on_headlines
from freight.core.history.headlines import score_column
from freight.core.history.history import Histories, History
from freight.core.spec.scores import scorers_of


@timed("score")
def scored_histories(desk: Desk, always: bool = False) -> tuple[Histories, list[TrainedScorer]]:
    """The histories with their headlines' scores, and the scorers. These score only what an aggregator reads."""
    scorers, readers = first_scorers(desk, always), None if always else desk.spec.model.aggregators
    scored = each_with_news(desk.histories, lambda history: with_scores(history, scorers, readers))
    news = scored[desk.earliest.history.name].news
    for scorer in (trained.scorer for trained in scorers if not trained.scorer.score_parts):
        assert news is not None
        with_name = scorer.scorer_name if len(scorers) > 1 else ""
        scores = news[score_column(scorer.scorer_name)].dropna().to_numpy()
        point_out_sameness(scores, isinstance(scorer, Classifier), with_name)
    return scored, scorers


def each_with_news(histories: Histories, change: Callable[[History], History]) -> Histories:
    """Targets with the same cut-off share their news, so it is changed once for all of them."""
    sharing = {id(history.news): history for history in histories.values()}
    changed = {shared: change(history).news for shared, history in sharing.items()}
    return {name: replace(history, news=changed[id(history.news)]) for name, history in histories.items()}


def with_scores(history: History, scorers: Sequence[TrainedScorer], readers: Sequence[Aggregator] | None) -> History:
    """A row without a text gets NaN, and so does one from a source in which none of the readers wants that score."""
    if (news := history.news) is None or not scorers:
        return history
    columns: dict[str, Floats] = {}
    for trained in scorers:
        wanted, names = (news["text"] != "").to_numpy(), trained.scorer.score_names
        if readers is not None:
            its_readers = [reader for reader in readers if reader.reads_scorer(trained.scorer)]
            sources = [
                name for name in news["source"].unique() if any(reader.reads_source(name) for reader in its_readers)
            ]
            wanted = wanted & news["source"].isin(sources).to_numpy()
        scores = np.full((len(news), len(names)), np.nan)
        scores[wanted] = score_texts(trained, list(news["text"][wanted])).reshape(-1, len(names))
        columns |= dict(zip(map(score_column, names), scores.T, strict=True))
    return replace(history, news=news.assign(**columns))


def first_scorers(desk: Desk, always: bool = False) -> list[TrainedScorer]:
    """Those whose scores an aggregator reads, each as it can be at the first origin."""
    scorers = []
    for key, scorer in scorers_of(desk.spec):
        if always or desk.spec.model.reads_scorer(scorer):
            with located(key):
                scorers.append(_at_first_origin(desk, scorer))
    return scorers


def _at_first_origin(desk: Desk, scorer: Scorer) -> TrainedScorer:
    spec, history = desk.spec, desk.earliest.history
    known = history.as_of(desk.earliest.first_instant)
    assert history.news is not None
    assert known.news is not None
    day = history.cutoff.day_of(known.target.known_at[-1:])[0]
    later, cleaning = history.news["text"][len(known.news) :], spec.data.cleaning
    if saved := desk.saved_scorers.get(scorer.scorer_name):
        _check_saved(saved, later, day, cleaning)
        if saved.last_known and np.datetime64(saved.last_known) > desk.earliest.first_instant:
            raise InputError(
                f"the saved scorer learned from texts of {day} that came after this spec's cut-off. "
                "Start the backtest later, or train it in this spec."
            )
        return saved
    if scorer.learns_from_headlines:
        headlines = known.news[known.news["text"] != ""]
        if headlines.empty:
            raise InputError(f"no headline is known by the first origin, {day}. Start the backtest later.")
        notice(f'The scorer "{scorer.scorer_name}" learns from the {len(headlines):,} headlines known by {day}.')
        return replace(train_on_headlines(scorer, headlines, spec.seed), cleaning=cleaning)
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
            f"the saved scorer learned from {'labels' if saved.scorer.learns else 'headlines'} up to "
            f"{saved.last_label}, which is after the first origin, "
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
