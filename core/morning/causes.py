"""Why a forecast has moved since the last note, for any forecaster.

The clock goes on from the last note to today without a surprise: every target follows its forecast, and all other
inputs stand still. The inputs then take their present values one at a time, and each is credited with what that
changes. So the causes add up, and their order matters a little.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import notice
from freight.core.contract.views import CURVE, Floats
from freight.core.engine.driver import first_model, forecast_desk
from freight.core.engine.jobs import or_raise
from freight.core.engine.other_targets import with_other_targets
from freight.core.engine.signals import known_to_others
from freight.core.engine.target import Target
from freight.core.engine.weighted_sum import weights_of
from freight.core.evaluation.significance import ROUNDING
from freight.core.history.contracts import Contract
from freight.core.history.held import held_curve, held_series
from freight.core.history.history import Histories, History, naming
from freight.core.history.outlook import Outlook
from freight.core.history.series import Series, known_by
from freight.core.morning.carry_on import resumed
from freight.core.runs.ledger import of_steps
from freight.core.runs.model import LoadedModel
from freight.core.spec.keys import Spec

SPOT, OTHERS, NEWS = "spot", "other series", "news"
REFIT, CORRECTIONS, MISSING = "refit", "corrected data", "missing or corrected data"

Subject = Contract | np.datetime64  # what is forecast: a contract's average, or one date's value


def noted(entry: pd.DataFrame, target: Series, periods: list[Subject]) -> dict[Subject, float]:
    """What a ledger's entry said about each of these periods, if anything."""
    origin, steps = entry["origin"].iloc[0].to_datetime64(), of_steps(entry).sort_values("step")
    contracts = entry[entry["tenor"].notna()]
    said: dict[Subject, float | None] = {}
    if len(then := target.as_of(target.known_at[target.dates.searchsorted(origin, side="right") - 1])):
        said = {period: _value_of(period, then, steps["forecast"].to_numpy()) for period in periods}
    for tenor, name, value in contracts[["tenor", "contract", "forecast"]].itertuples(index=False):
        said[Contract.named(str(name)) or Contract.at(tenor, origin)] = value
    return {period: value for period in periods if (value := said.get(period)) is not None}


def _value_of(period: Subject, known: Series, points: Floats) -> float | None:
    """None where the points from the series' last period do not reach it."""
    outlook = Outlook.of(known, len(points))
    if isinstance(period, Contract):
        return average.forecast(points) if (average := outlook.average(period)) else None
    return next((float(point) for point in points[outlook.coming[:-1] == period]), None)


@dataclass(frozen=True)
class Replay:
    """Forecasts by the saved model from histories that are partly held. Each is made once."""

    model: LoadedModel
    spec: Spec
    histories: Histories  # today's, with their scores and their other targets
    whole: bool = True  # False if a target could not be read, so that the others see less of its past
    _made: dict[tuple[object, ...], Target] = field(default_factory=dict)
    _expected: dict[np.datetime64, Histories] = field(default_factory=dict)  # had every target followed its forecast

    def causes(self, name: str, origin: int, said: Mapping[Subject, float], refitted: bool) -> pd.DataFrame:
        """A row for each period and cause. `said` is what the note from that origin said."""
        try:
            return self._causes(name, origin, said, refitted)
        except PluginError as error:  # Better no causes than no forecast.
            notice(f"The note cannot say why the forecast{naming('of', name)} has moved.", str(error))
            return pd.DataFrame()

    def _causes(self, name: str, origin: int, said: Mapping[Subject, float], refitted: bool) -> pd.DataFrame:
        instant, inputs = self.histories[name].target.known_at[origin], self._inputs(name)
        causes = [REFIT if refitted else CORRECTIONS if self.whole else MISSING, *inputs]
        stages = [self._replayed(name, instant, inputs[:count]) for count in range(len(inputs) + 1)]
        rows = []
        for period, before in said.items():
            values = [before]
            for target in (self._replayed(name, instant, None), *stages):
                # Where today's calendar no longer reaches a period from the old origin, the next stage takes its share.
                value = _value_of(period, target.series, _points_of(target))
                values.append(values[-1] if value is None else value)
            again, drift, *surprises = np.diff(values)
            changes = dict(zip(causes, [again, *surprises], strict=True))
            # A forecast drifts a little even without a surprise. The quotes were held still only for want of a forecast
            # of them, so that is part of their surprise, if they have brought any.
            changes[CURVE if abs(changes.get(CURVE, 0)) > ROUNDING * abs(before) else SPOT] += drift
            rows += [{"contract": str(period), "cause": cause, "change": change} for cause, change in changes.items()]
        return pd.DataFrame(rows)

    def _inputs(self, name: str) -> list[str]:
        """Those that it depends on, in the order in which they are let go."""
        history = self.histories[name]
        modelled = [self.histories[part] for part in weights_of(self.spec, history)] or [history]
        has = {CURVE: any(part.curve for part in modelled), OTHERS: any(part.others for part in modelled)}
        news = list(self._news) if any(part.news is not None for part in modelled) else []
        return [SPOT, *(cause for cause in has if has[cause]), *map(_covariate, modelled[0].covariates), *news]

    @property
    def _news(self) -> dict[str, str]:
        """The name of each source that is read, by its name as a cause."""
        names = [source.called for source in self.spec.data.news_by_key.values()]
        read = [name for name in names if any(plugin.reads_source(name) for plugin in self.spec.model.aggregators)]
        return {f"{NEWS}: {name}" if len(names) > 1 else NEWS: name for name in read}

    def _replayed(
        self, name: str, instant: np.datetime64, moved: list[str] | None, until: np.datetime64 | None = None
    ) -> Target:
        """With its forecast saved: from today, with only these inputs moved since the instant; with None, from then.

        A part that has gone on beyond its index is cut at the index's origin, `until`.
        """
        whole = self.histories[name]
        if until is not None and until < whole.target.known_at[-1]:
            whole = whole.as_of(until)
        if (key := (name, len(whole.target), instant, None if moved is None else tuple(moved))) not in self._made:
            history = whole.as_of(instant) if moved is None else self._held(whole, instant, moved)
            target = resumed(self.model.series[name], self.spec, history)
            parts = [self._replayed(part, instant, moved, whole.target.known_at[-1]) for part in target.weights]
            *_, (_, forecasts) = forecast_desk([*parts, target], first_model)
            self._made[key] = replace(target, saved=or_raise(forecasts))
        return self._made[key]

    def _held(self, history: History, instant: np.datetime64, moved: list[str]) -> History:
        news, heard = history.news, [name for cause, name in self._news.items() if cause in moved]
        return replace(
            history,
            target=history.target if SPOT in moved else self._as_expected(history.name, history.target, instant),
            curve=history.curve if CURVE in moved else held_curve(history, instant),
            others=history.others if OTHERS in moved else self._others_as_expected(history, instant),
            covariates={
                name: covariate if _covariate(name) in moved else held_series(covariate, instant)
                for name, covariate in history.covariates.items()
            },
            news=news if news is None else news[(news["known_at"] <= instant) | news["source"].isin(heard)],
        )

    def _as_expected(self, name: str, series: Series, instant: np.datetime64) -> Series:
        """A target's series, had it followed its forecast from that instant. Without one, it stands still."""
        with suppress(InputError, PluginError):  # Another target's failure has its own alarm.
            if 0 < len(series.as_of(instant)) < len(series):
                points = _points_of(self._replayed(name, instant, None))
                return held_series(series, instant, points[np.isfinite(points)])
        return held_series(series, instant)

    def _others_as_expected(self, history: History, instant: np.datetime64) -> dict[str, Series]:
        if not history.others:
            return {}
        if instant not in self._expected:
            every = {
                name: replace(other, target=self._as_expected(name, other.target, _seen_until(other.target, instant)))
                for name, other in self.histories.items()
            }
            self._expected[instant] = with_other_targets(self.spec, every)
        return self._expected[instant][history.name].as_of(history.target.known_at[-1]).others


def _points_of(replayed: Target) -> Floats:
    assert replayed.saved
    points: Floats = replayed.saved.past.forecasts[0]
    return points


def _seen_until(target: Series, instant: np.datetime64) -> np.datetime64:
    """The instant of the newest of its values that the other targets could see by then."""
    seen: np.datetime64 = target.known_at[max(0, known_by(known_to_others(target), instant) - 1)]
    return seen


def _covariate(name: str) -> str:
    """Its name as a cause."""
    return f"covariate {name}" if name in (SPOT, CURVE, OTHERS, NEWS, REFIT, CORRECTIONS) else name
