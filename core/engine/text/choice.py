"""The scorer that a backtest may use: one that knows nothing from after its first origin."""

from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice
from freight.core.engine.text.labels import distinct, known_at
from freight.core.engine.text.trained import TrainedScorer, mark, train
from freight.core.runs.parts import load_scorer
from freight.core.spec.keys import SavedScorer, Spec


@located("model.scorer")
def scorer_at(
    spec: Spec, news: pd.DataFrame, labels: pd.DataFrame | None, cutoff: np.datetime64
) -> TrainedScorer | None:
    scorer = spec.model.scorer
    cleaning = tuple(sorted(set(spec.data.news.clean))) if spec.data.news else ()
    if scorer is None:
        return None
    if isinstance(scorer, SavedScorer):
        saved = load_scorer(scorer.run)
        _admit(saved, news, cutoff, cleaning)
        return saved
    if labels is None or not scorer.learns:
        return TrainedScorer(scorer, cleaning=cleaning)
    return replace(train(scorer, distinct(known_at(labels, news, cutoff)), spec.seed), cleaning=cleaning)


def _admit(saved: TrainedScorer, news: pd.DataFrame, cutoff: np.datetime64, cleaning: tuple[str, ...]) -> None:
    if saved.last_label and np.datetime64(saved.last_label) > cutoff:
        raise InputError(
            f"the saved scorer learned from labels up to {saved.last_label}, which is after the first origin, "
            f"{cutoff}. Set backtest.start to {saved.last_label} or later, or train it in this spec."
        )
    if saved.undated:
        if seen := int(news.loc[news["day"] > cutoff, "text"].map(mark).isin(saved.undated).sum()):
            raise InputError(
                f"the saved scorer learned from {seen:,} of the headlines after the first origin, {cutoff}. "
                "Set a later backtest.start, or train it in this spec."
            )
        notice("The saved scorer's labels had no dates, so they could not be checked for look-ahead.")
    if saved.scorer.learns and saved.cleaning != cleaning:
        raise InputError(
            f"the saved scorer learned from texts that were cleaned otherwise. "
            f"Set data.news.clean to [{', '.join(saved.cleaning)}]."
        )
