"""Why a forecast has moved since the last note, for any forecaster.

Every input is held as it stood at the last note, and the clock goes on to today. The inputs then take their present
values one at a time, and each is credited with what that changes. So the causes add up,
and their order matters a little.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from freight.core.contract.views import Floats
from freight.core.engine.driver import first_model, forecast_desk
from freight.core.engine.jobs import or_raise
from freight.core.engine.target import Target
from freight.core.engine.weighted_sum import weights_of
from freight.core.history.contracts import Contract
from freight.core.history.held import held_curve, held_series
from freight.core.history.history import Histories, History
from freight.core.history.outlook import Outlook
from freight.core.history.series import Series
from freight.core.morning.carry_on import resumed
from freight.core.runs.ledger import of_steps
from freight.core.runs.model import LoadedModel
from freight.core.spec.keys import Spec

TIME, SPOT, CURVE, OTHERS, NEWS = "time passing", "spot", "curve", "other series", "news"
REFIT, CORRECTIONS, MISSING = "refit", "corrected data", "missing or corrected data"

Period = Contract | np.datetime64  # what is forecast: a contract's average, or one date's value


def noted(entry: pd.DataFrame, target: Series, periods: list[Period]) -> dict[Period, float]:
    """What a ledger's entry said about each of these periods, if anything."""
    origin, steps = entry["origin"].iloc[0].to_datetime64(), of_steps(entry).sort_values("step")
    contracts = entry[entry["tenor"].notna()]
    said: dict[Period, float | None] = {}
    if len(then := target.as_of(target.known_at[target.dates.searchsorted(origin, side="right") - 1])):
        said = {period: _value_of(period, then, steps["forecast"].to_numpy()) for period in periods}
    said |= {
        Contract.at(tenor, origin): value
        for tenor, value in zip(contracts["tenor"], contracts["forecast"], strict=True)
    }
    return {period: value for period in periods if (value := said.get(period)) is not None}


def _value_of(period: Period, known: Series, points: Floats) -> float | None:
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

    def causes(self, name: str, origin: int, said: Mapping[Period, float], refitted: bool) -> pd.DataFrame:
        """A row for each period and cause. `said` is what the note from that origin said."""
        instant, inputs = self.histories[name].target.known_at[origin], self._inputs(name)
        stages = {REFIT if refitted else CORRECTIONS if self.whole else MISSING: self._replayed(name, instant, None)}
        stages |= {cause: self._replayed(name, instant, inputs[:count]) for count, cause in enumerate([TIME, *inputs])}
        rows = []
        for period, before in said.items():
            for cause, target in stages.items():
                assert target.saved
                # Where today's calendar no longer reaches a period from the old origin, the next cause takes its share.
                if (after := _value_of(period, target.series, target.saved.past.forecasts[0])) is not None:
                    rows.append({"contract": str(period), "cause": cause, "change": after - before})
                    before = after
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
            history = whole.as_of(instant) if moved is None else _held(whole, instant, moved, self._news)
            target = resumed(self.model.series[name], self.spec, history)
            parts = [self._replayed(part, instant, moved, whole.target.known_at[-1]) for part in target.weights]
            *_, (_, forecasts) = forecast_desk([*parts, target], first_model)
            self._made[key] = replace(target, saved=or_raise(forecasts))
        return self._made[key]


def _covariate(name: str) -> str:
    """Its name as a cause."""
    return f"covariate {name}" if name in (TIME, SPOT, CURVE, OTHERS, NEWS, REFIT, CORRECTIONS) else name


def _held(history: History, instant: np.datetime64, moved: list[str], sources: Mapping[str, str]) -> History:
    news, heard = history.news, [name for cause, name in sources.items() if cause in moved]
    return replace(
        history,
        target=history.target if SPOT in moved else held_series(history.target, instant),
        curve=history.curve if CURVE in moved else held_curve(history, instant),
        others={
            name: other if OTHERS in moved else held_series(other, instant) for name, other in history.others.items()
        },
        covariates={
            name: covariate if _covariate(name) in moved else held_series(covariate, instant)
            for name, covariate in history.covariates.items()
        },
        news=news if news is None else news[(news["known_at"] <= instant) | news["source"].isin(heard)],
    )
