"""Runs the saved model over the origins since its fit, which brings the intervals up to date."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.commands.forecast.alarms import StaleError
from freight.core.contract.errors import InputError
from freight.core.contract.views import Floats
from freight.core.engine.backtest import Record
from freight.core.engine.inputs import Market, leaps_of, signals_of
from freight.core.engine.modes import rolling_modes
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.scoring import score_texts
from freight.core.history.calendar import Calendar
from freight.core.history.series import Series
from freight.core.runs.model import Saved
from freight.core.runs.parts import load_scorer
from freight.core.sources.read import Data
from freight.core.spec.keys import Spec


@dataclass(frozen=True)
class Replay:
    market: Market
    record: Record  # ends with today's forecast
    parts: dict[str, Floats]  # of that forecast
    headlines: pd.DataFrame  # the recent ones, with their scores


def replay(run: Path, saved: Saved, spec: Spec, data: Data) -> Replay:
    fit = int(np.searchsorted(data.target.closes, saved.target.closes[-1]))
    pipeline, headlines = _pipeline(run, saved, spec, data, fit)
    forecasts, parts = pipeline.forecast(range(fit, len(data.target)), saved.fitted)
    return Replay(pipeline.market, _continued(saved, fit).extended(forecasts), parts[-1], headlines)


def _pipeline(run: Path, saved: Saved, spec: Spec, data: Data, fit: int) -> tuple[Pipeline, pd.DataFrame]:
    """Only the periods that the windows since the fit reach are scored, aggregated and decomposed."""
    target, model, decomposer = data.target, spec.model, saved.decomposer

    def since(row: int) -> Series:
        return replace(target, dates=target.dates[max(row, 0) :], values=target.values[max(row, 0) :])

    # One period more than a window's, since a period's news begins at the cut-off before it.
    tail, headlines = since(fit - model.forecaster.reach - model.delay), pd.DataFrame({"score": []})
    if data.news is not None:
        days = max(31, *(aggregator.days for aggregator in model.aggregators))
        headlines = data.news[data.news["day"].between(tail.closes[0] - days, tail.closes[-1])]
        if spec.scores_headlines and "score" not in headlines:
            headlines = headlines.assign(score=score_texts(load_scorer(run), list(headlines["text"])))
        elif "score" not in headlines:
            headlines = headlines.assign(score=0.0)
    recent = replace(data, target=tail, news=None if data.news is None else headlines)
    made = signals_of(spec, recent, headlines["score"].to_numpy())
    # In the order of the fit, however today's spec lists them.
    signals = {name: np.append(np.full(len(target) - len(tail), np.nan), made[name]) for name in saved.signals}
    for name in data.covariates if not model.tolerates_gaps else ():
        if np.isnan(signals[name][fit:]).any():
            raise StaleError(
                f'The covariate "{name}" has had no value for too long, and this model cannot forecast without one. '
                "Update its file."
            )
    modes = rolling_modes(decomposer, target, fit) if decomposer else None
    horizon = saved.record.forecasts.shape[1]
    market = Market(target, Calendar.of(spec), signals, decomposer, modes, leaps_of(data))
    pipeline = Pipeline(model, market, horizon, spec.seed)
    if pipeline.earliest > fit:
        raise InputError(
            f"the files must hold the {model.history} periods up to {saved.fitted.origin}, where the model was fitted.",
            "data",
        )
    return pipeline, headlines


def _continued(saved: Saved, fit: int) -> Record:
    """The record up to the fit's origin, in today's rows: the file may have gained or lost earlier ones."""
    record, shift = saved.record, fit - (len(saved.target) - 1)
    first = max(0, record.first + shift)
    return Record(first, max(first + 1, record.start + shift), record.forecasts[first - record.first - shift : -1])
