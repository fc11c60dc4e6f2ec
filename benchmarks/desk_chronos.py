"""Chronos-2 with the forward curve as covariates, beside the desk benchmark on every fifth of its origins.

It gets the curve's path in two ways: as a known future, whose past is what the path had said a week earlier, and as the
history of the path's value a month ahead. Its forecasts are kept in runs/benchmarks; delete them to make them again.
"""

import numpy as np
import pandas as pd
from common import OUT
from desk import CLASSES, SPEC, table

import freight

CONTEXT, EVERY, WEEK, MONTH, HORIZON = 512, 5, 5, 22, 14


def by_step(rows: pd.DataFrame, column: str = "forecast") -> pd.DataFrame:
    return rows.pivot(index="origin", columns="step", values=column)


def chronos(rates: pd.Series, paths: pd.DataFrame, origins: pd.Index) -> np.ndarray:
    """Its medians (origins, steps)."""
    from chronos import BaseChronosPipeline

    paths = paths.reindex(rates.index)
    past = pd.DataFrame({"path": paths[WEEK].shift(WEEK), "month": paths[MONTH]})
    tasks = [
        {
            "target": rates[:origin].to_numpy()[-CONTEXT:],
            "past_covariates": {name: values[:origin].to_numpy()[-CONTEXT:] for name, values in past.items()},
            "future_covariates": {"path": paths.loc[origin].to_numpy()[:HORIZON]},
        }
        for origin in origins
    ]
    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2")
    return np.array([found[0, :, 0] for found in pipeline.predict_quantiles(tasks, HORIZON, [0.5], batch_size=24)[0]])


def main() -> None:
    ours = freight.run(SPEC, OUT / "desk")
    earlier = {"backtest.start": "2017-11-01", "backtest.horizon": MONTH, "backtest.contracts": []}
    market = freight.run(SPEC, OUT / "desk-curve", earlier | {"model.forecaster": "curve", "backtest.baselines": []})
    errors = {}
    for name in CLASSES:
        rows = dict(list(ours.forecasts.query("series == @name").groupby("model")))
        paths = by_step(market.forecasts.query("series == @name and model == 'desk'"))
        actual = by_step(rows["desk"], "actual")[: paths.index[-1]].iloc[::EVERY]
        if not (kept := OUT / f"chronos-{name}.npy").exists():
            rates = market.series.query("series == @name").set_index("date")["target"]
            np.save(kept, chronos(rates, paths, actual.index))
        forecasts = {model: by_step(rows[model]).loc[actual.index] for model in ("naive", "desk", "curve")}
        forecasts["Chronos-2"] = np.load(kept)
        rmse = pd.Series({model: np.sqrt(((actual - made) ** 2).mean()).mean() for model, made in forecasts.items()})
        errors[name] = rmse[1:] / rmse["naive"]
    table(f"U over 14 days, from {len(actual)} origins", pd.DataFrame(errors).T)


if __name__ == "__main__":
    main()
