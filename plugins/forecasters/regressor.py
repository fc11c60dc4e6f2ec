"""Any of scikit-learn's regressors, on changes that are measured in the series' recent moves."""

import inspect
import warnings
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any

import numpy as np
from pydantic import Field, JsonValue, PositiveInt, ValidationInfo, field_validator
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import all_estimators, get_tags
from threadpoolctl import ThreadpoolController

from freight.core import Examples, Floats, Forecaster, State, Window, notice, suggest
from freight.plugins.forecasters.ahead import AheadTerms, effects_of
from freight.plugins.forecasters.boosters import BOOSTERS

RECENT = 60  # periods over which a column's mean and its usual move are taken
WANDERING = 0.9  # the autocorrelation from which a column is read by its changes

POSITIVE_ONLY = "takes no negative target, and a change may be negative"
UNSUITED = {
    **dict.fromkeys(["GammaRegressor", "PoissonRegressor"], POSITIVE_ONLY),
    **dict.fromkeys(["CCA", "PLSCanonical"], "relates two tables, and does not minimise a forecast's error"),
    **dict.fromkeys(["MultiOutputRegressor", "RegressorChain"], "wraps a regressor to give it several steps"),
    **dict.fromkeys(["StackingRegressor", "VotingRegressor"], "combines regressors, as the forecaster ensemble does"),
    "IsotonicRegression": "takes one feature only",
    "RadiusNeighborsRegressor": "has no forecast where no example lies within its radius",
}


@cache
def _regressors() -> dict[str, Any]:
    return dict(all_estimators("regressor"))


def _class_of(name: str) -> Any:
    return getattr(BOOSTERS[name].library(), name) if name in BOOSTERS else _regressors()[name]


def _parameters_of(name: str) -> Collection[str]:
    """A booster's signature takes any name, and would pass over a misspelt one."""
    kind = _class_of(name)
    return dict(kind().get_params() if name in BOOSTERS else inspect.signature(kind).parameters)


class Regressor(Forecaster):
    """Forecasts each step's change directly, from the latest lags of the target, the components and the signals.

    One estimator gives all steps where it can. Otherwise each step has its own.
    """

    estimator: str = Field(
        "BayesianRidge",
        description="The class name of a scikit-learn regressor, such as RandomForestRegressor or SVR; or "
        "LGBMRegressor or XGBRegressor, where lightgbm or xgboost is installed.",
    )
    params: dict[str, JsonValue] = Field(
        default_factory=dict, description="Its parameters, such as {max_depth: 4}. random_state follows the seed."
    )
    lags: PositiveInt = Field(
        10, description="The periods that it reads of the target, each component and each signal."
    )

    @field_validator("estimator")
    @classmethod
    def _suitable(cls, name: str) -> str:
        if name in UNSUITED:
            raise ValueError(f"{name} {UNSUITED[name]}. Choose another, such as Ridge or RandomForestRegressor")
        if name not in (known := (_regressors().keys() | BOOSTERS) - UNSUITED.keys()):
            raise ValueError(f'scikit-learn has no regressor "{name}". {suggest(name.rpartition(".")[2], known)}')
        _class_of(name)  # It may not be installed.
        return name

    @field_validator("params")
    @classmethod
    def _accepted(cls, params: dict[str, JsonValue], info: ValidationInfo) -> dict[str, JsonValue]:
        if not (name := info.data.get("estimator")):  # It has an error of its own.
            return params
        known = _parameters_of(name)
        for key, value in params.items():
            if key not in known:
                raise ValueError(f'{name} has no parameter "{key}". {suggest(key, known)}')
            if key in ("loss", "criterion", "objective") and str(value).split(":")[-1] in ("poisson", "gamma"):
                raise ValueError(f'the {key} "{value}" {POSITIVE_ONLY}. Choose another')
        if name not in BOOSTERS:
            with warnings.catch_warnings(action="ignore"):
                _class_of(name)(**params)._validate_params()  # scikit-learn itself would wait until the fit.
        return params

    @property
    def history(self) -> int:
        return self.lags + 1

    @property
    def reach(self) -> int:
        return max(self.history, RECENT)

    @property
    def tells_groups_apart(self) -> bool:
        return False

    def fewest_examples(self, horizon: int) -> int:
        return 20

    def fit(self, examples: Examples) -> State:
        windows, columns = examples.windows, _columns(examples.span)
        moves = np.abs(np.diff(columns, axis=0)).mean(axis=0)
        state: State = {
            "read": np.append(True, (columns[:, 1:] != columns[:, :1]).any(axis=0)),  # not a copy of the target
            "wanders": np.append(True, _wander(columns[:, 1:])),
            "least_moves": np.where(moves > 0, moves / 10, 1),
            "curve": any(window.curve is not None for window in windows),
        }
        features, units = map(np.array, zip(*(self._features(state, window) for window in windows), strict=True))
        # The estimator learns what the values known ahead leave over.
        ahead = AheadTerms.of(examples.stack)
        changes = (examples.targets - examples.latest) / units[:, np.newaxis]
        terms = ahead.by_window(examples.stack)
        effects = effects_of(terms, np.diff(changes, prepend=0))
        changes = changes - (terms @ effects).cumsum(axis=1)
        deviation, sizes = features.std(axis=0), np.sqrt((changes**2).mean(axis=0))
        state |= {"ahead": ahead.centres, "effects": effects, "sizes": sizes, "mean": features.mean(axis=0)}
        state["deviation"] = np.where(deviation > 1e-9, deviation, np.inf)
        scaled = (features - state["mean"]) / state["deviation"]
        state["limit"] = 2 * np.abs(scaled).max(axis=0)
        estimators = self._fitted(scaled, changes / np.where(sizes > 0, sizes, 1), examples.seed) if sizes.any() else []
        return state | {"estimators": estimators}

    def _fitted(self, features: Floats, changes: Floats, seed: int) -> list[Any]:
        """One estimator for all steps, or one for each."""
        kind, booster = _class_of(self.estimator), BOOSTERS.get(self.estimator)
        params: dict[str, Any] = {"random_state": seed} if "random_state" in _parameters_of(self.estimator) else {}
        params |= booster.defaults if booster else {}
        params |= {key: value for key, value in self.params.items() if (key, value) != ("random_state", None)}
        with ThreadpoolController().limit(limits=1), warnings.catch_warnings(record=True, action="always") as warned:
            tags = get_tags(kind(**params)).target_tags
            together = tags.multi_output and (changes.shape[1] > 1 or not tags.single_output)
            estimators = [kind(**params).fit(features, wanted) for wanted in ([changes] if together else changes.T)]
        if any(issubclass(warning.category, ConvergenceWarning) for warning in warned):
            notice(f"{self.estimator} did not converge in a fit. If it has max_iter, raise that in `params`.")
        if booster:
            return list(map(booster.saved, estimators))
        # Several jobs would add up a forest's trees in whichever order they finish.
        return [regressor.set_params(n_jobs=None) if "n_jobs" in params else regressor for regressor in estimators]

    def bind(self, state: State) -> Callable[[Window], Floats]:
        booster = BOOSTERS.get(self.estimator)
        asks = [booster.restored(estimator) if booster else estimator.predict for estimator in state["estimators"]]
        threads, ahead = ThreadpoolController(), AheadTerms(state["ahead"])

        def predict(window: Window) -> Floats:
            features, unit = self._features(state, window)
            # A model says nothing about moves far beyond any that it was fitted to.
            row = ((features - state["mean"]) / state["deviation"]).clip(-state["limit"], state["limit"])
            with threads.limit(limits=1), config_context(assume_finite=True, skip_parameter_validation=True):
                steps = [np.ravel(ask(row[np.newaxis])) for ask in asks]
            changes = state["sizes"] * (np.concatenate(steps) if steps else 0)
            from_ahead = (ahead.by_step(window) @ state["effects"]).cumsum()
            forecast: Floats = window.target[-1] + unit * (changes + from_ahead)
            return forecast

        return predict

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind(state)(window)

    def describe(self, state: State) -> str:
        estimators: Sequence[Any] = state["estimators"]
        if not estimators:
            return "The series never moved in training, so the forecast is its last value."
        steps = "for all steps" if len(estimators) == 1 else "for each step"
        name = self.estimator if self.estimator in BOOSTERS else repr(estimators[0])
        return f"{name} {steps}, on {len(state['mean'])} features."

    def _features(self, state: State, window: Window) -> tuple[Floats, float]:
        """One row of features, and the target's usual move, in which its changes are measured.

        A column that wanders gives its changes and its distance from its mean, since a tree knows nothing of a level
        that it has not seen. Any other gives its values.
        """
        columns = _columns(window)
        changes = np.diff(columns, axis=0)
        moves = np.abs(changes).mean(axis=0) + state["least_moves"]
        relative = np.vstack([changes[-self.lags :], columns[-1] - columns.mean(axis=0)]) / moves
        row = np.where(state["wanders"], relative, columns[-self.history :])[:, state["read"]].T.ravel()
        if state["curve"]:
            row = np.append(row, _gaps_to_the_curve(window) / moves[0])
        return row, float(moves[0])


def _columns(window: Window) -> Floats:
    """(periods, columns): the target, the channels and the signals."""
    return np.column_stack([window.target, window.channels, *window.signals.values()])


def _wander(columns: Floats) -> Any:
    """Whether each column's first autocorrelation ρ is high. The mean squared change is 2 (1 − ρ) × variance."""
    return (np.diff(columns, axis=0) ** 2).mean(axis=0) <= 2 * (1 - WANDERING) * columns.var(axis=0)


def _gaps_to_the_curve(window: Window) -> Floats:
    """From the last value to the forward curve at up to four steps, or 0 where no quote stands."""
    steps = np.unique(np.geomspace(1, len(window.future), 4).round().astype(int)) - 1
    return np.zeros(len(steps)) if window.curve is None else window.curve[steps] - float(window.target[-1])
