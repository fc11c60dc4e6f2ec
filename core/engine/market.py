"""Runs the stages that no refit changes: the scorer, the aggregators and the decomposer."""

from dataclasses import dataclass, field

import numpy as np

from freight.core.engine.modes import rolling_modes, settle
from freight.core.engine.plan import Plan
from freight.core.engine.signals import aggregate, latest_known
from freight.core.events import timed
from freight.core.reading.data import Data
from freight.core.reading.series import Series
from freight.core.spec.keys import Spec
from freight.core.stages import Decomposer
from freight.core.text.choice import scorer_at
from freight.core.text.scoring import point_out_sameness, score_texts
from freight.core.text.trained import TrainedScorer
from freight.core.views import Floats


@dataclass(frozen=True)
class Market:
    """Every period's inputs. Each row was made from what was known at its own cut-off."""

    target: Series
    calendar: str | None
    signals: dict[str, Floats] = field(default_factory=dict)  # (periods,), NaN before a covariate begins
    decomposer: Decomposer | None = None  # with the settings that it chose
    modes: Floats | None = None  # (origins, modes, periods), ending with the last origin


@timed("score")
def score_news(spec: Spec, data: Data, cutoff: np.datetime64) -> tuple[TrainedScorer | None, Floats]:
    """The scorer as it may be at the first origin's cut-off, and every headline's score."""
    assert data.news is not None
    scorer = scorer_at(spec, data.news, data.labels, cutoff)
    scores = score_texts(scorer, list(data.news["text"])) if scorer else data.news["score"].to_numpy()
    point_out_sameness(scores)
    return scorer, scores


def build_market(spec: Spec, data: Data, plan: Plan) -> tuple[Market, TrainedScorer | None]:
    target, first = data.target, plan.origins[0]
    signals, scorer, modes = {}, None, None
    if data.news is not None:
        days, scores = data.news["day"].to_numpy("datetime64[D]"), np.zeros(len(data.news))
        if spec.scores_headlines:
            scorer, scores = score_news(spec, data, target.closes[first])
        signals = {plugin.signal: aggregate(plugin, target, days, scores) for plugin in spec.model.aggregators}
    signals |= {name: latest_known(covariate, target) for name, covariate in data.covariates.items()}
    if decomposer := spec.model.decomposer:
        decomposer = settle(decomposer, target, first - plan.horizon)
        modes = rolling_modes(decomposer, target)
    return Market(target, spec.data.target.calendar, signals, decomposer, modes), scorer
