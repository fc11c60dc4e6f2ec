"""The ablation's table: errors over seeds, and tests against the base and the baselines."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.views import Floats
from freight.core.evaluation.metrics import model_metrics
from freight.core.evaluation.significance import (
    clark_west,
    confidence_set,
    diebold_mariano,
    friedman,
    holm,
    independent_stretches,
)
from freight.core.spec.keys import BASELINES, Spec
from freight.core.spec.variants import BASE, nested

COLUMNS = (
    *("rmse", "mae", "r2", "u", "u_sd", "p_value"),
    *("rmse_sd", "mse", "seeds", "p_unadjusted", "p_naive", "p_ar", "p_clark_west", "p_confidence_set", "mean_rank"),
)
MOST_WINDOWS = 20


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame  # by model: the variants, and then the baselines
    windows: int
    friedman: float  # the p-value that all models rank alike over the windows


def compare(forecasts: Mapping[str, Floats], specs: Mapping[str, Spec], actual: Floats, latest: Floats) -> Comparison:
    """`forecasts` are (seeds, origins, horizon). A variant that has none has failed, and gets an empty row."""
    horizon = actual.shape[1]
    table = pd.DataFrame(np.nan, index=pd.Index(list({**specs, **forecasts}), name="variant"), columns=list(COLUMNS))
    for name, by_seed in forecasts.items():
        means = pd.DataFrame([model_metrics(forecast, actual, latest).loc["mean"] for forecast in by_seed])
        table.loc[name, ["rmse", "mae", "r2", "u"]] = means[["rmse", "mae", "r2", "u"]].mean()
        table.loc[name, ["u_sd", "rmse_sd", "seeds"]] = np.array([means["u"].std(), means["rmse"].std(), len(means)])

    # An origin's loss is the mean over its steps and the seeds: more seeds are not more evidence about the market.
    losses = pd.DataFrame({name: ((by_seed - actual) ** 2).mean(axis=(0, 2)) for name, by_seed in forecasts.items()})
    table.loc[losses.columns, "mse"] = losses.mean()
    finished = [name for name in specs if name in forecasts]
    for column, rival in (("p_value", BASE), *((f"p_{name}", name) for name in BASELINES)):
        if rival in losses and (others := [name for name in finished if name != rival]):
            tests = [diebold_mariano(losses[name].to_numpy(), losses[rival].to_numpy(), horizon) for name in others]
            table.loc[others, column] = holm(np.array(tests))
            if rival == BASE:
                table.loc[others, "p_unadjusted"] = tests
    for name in finished if BASE in forecasts else ():
        for small, large in ((name, BASE), (BASE, name)):
            if nested(specs[small], specs[large]):
                pair = (forecasts[model].mean(axis=0) for model in (small, large))
                table.loc[name, "p_clark_west"] = clark_west(next(pair), next(pair), actual)
    table["p_clark_west"] = holm(table["p_clark_west"].to_numpy())
    # An arm that sees more of the future than the base would push every other out of the set.
    allowed = set(specs[BASE].backtest.hindsight)
    losses = losses.drop(columns=[name for name in finished if not set(specs[name].backtest.hindsight) <= allowed])
    table.loc[losses.columns, "p_confidence_set"] = confidence_set(losses.to_numpy(), horizon)

    windows = min(MOST_WINDOWS, independent_stretches(losses.to_numpy(), horizon))
    errors = np.array([part.mean(axis=0) for part in np.array_split(losses.to_numpy(), windows)])
    table.loc[losses.columns, "mean_rank"], p_value = friedman(errors)
    return Comparison(table.astype({"seeds": "Int64"}), windows, p_value)
