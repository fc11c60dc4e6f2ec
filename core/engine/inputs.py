"""Runs the stages that no refit changes: the scorer, the aggregators and the decomposer."""

from dataclasses import dataclass, field

import numpy as np

from freight.core.contract.events import timed
from freight.core.contract.stages import Classifier, Decomposer
from freight.core.contract.views import Floats
from freight.core.engine import hindsight
from freight.core.engine.experiment import Study
from freight.core.engine.modes import rolling_modes, settle
from freight.core.engine.signals import aggregate, latest_known, leaps_in_signal
from freight.core.engine.text.choice import scorer_at
from freight.core.engine.text.scoring import point_out_sameness, score_texts
from freight.core.engine.text.trained import TrainedScorer
from freight.core.history.calendar import Calendar
from freight.core.history.leaps import Leap, without_leaps
from freight.core.history.series import Series
from freight.core.sources.read import Data
from freight.core.spec.keys import Spec


@dataclass(frozen=True)
class Market:
    """Every period's inputs. Each row was made from what was known at its own cut-off."""

    target: Series
    calendar: Calendar
    signals: dict[str, Floats] = field(default_factory=dict)  # (periods,), NaN before a covariate begins
    decomposer: Decomposer | None = None  # with the settings that it chose
    modes: Floats | None = None  # (origins, modes, periods), ending with the last origin
    leaps: dict[str, list[Leap]] = field(default_factory=dict)  # in the signals that have any

    def signal(self, name: str, origin: int, length: int) -> Floats:
        """Its newest values as a model is shown them at that row."""
        known = self.signals[name][: origin + 1]
        return (without_leaps(known, self.leaps[name]) if name in self.leaps else known)[-length:]


@dataclass(frozen=True)
class Scored:
    scorer: TrainedScorer | None  # None if the scores were made elsewhere, or nothing reads them
    scores: Floats  # (headlines,)


@timed("score")
def score_news(spec: Spec, data: Data, cutoff: np.datetime64) -> Scored:
    """With the scorer as it may be at the first origin's cut-off."""
    assert data.news is not None
    scorer = scorer_at(spec, data.news, data.labels, cutoff)
    scores = score_texts(scorer, list(data.news["text"])) if scorer else data.news["score"].to_numpy()
    point_out_sameness(scores, graded=scorer is not None and isinstance(scorer.scorer, Classifier))
    return Scored(scorer, scores)


def scores_for(study: Study) -> Scored:
    if study.spec.scores_headlines:
        return score_news(study.spec, study.data, study.cutoff)
    return Scored(None, np.zeros(0 if study.data.news is None else len(study.data.news)))


def signals_of(spec: Spec, data: Data, scores: Floats) -> dict[str, Floats]:
    signals = {}
    if data.news is not None:
        days = data.news["day"].to_numpy("datetime64[D]")
        signals = {plugin.signal: aggregate(plugin, data.target, days, scores) for plugin in spec.model.aggregators}
    return signals | {name: latest_known(covariate, data.target) for name, covariate in data.covariates.items()}


def leaps_of(data: Data) -> dict[str, list[Leap]]:
    return {name: leaps_in_signal(own, data.target) for name, own in data.covariates.items() if own.leaps}


def build_market(study: Study, scores: Floats) -> Market:
    spec, target, modes = study.spec, study.data.target, None
    decomposer = spec.model.decomposer
    if decomposer and "decompose" in spec.backtest.hindsight:
        decomposer, modes = hindsight.decomposed(decomposer, target)
    elif decomposer:
        decomposer = settle(decomposer, target, study.plan.origins[0] - study.plan.horizon)
        modes = rolling_modes(decomposer, target)
    return Market(
        target, Calendar.of(spec), signals_of(spec, study.data, scores), decomposer, modes, leaps_of(study.data)
    )
