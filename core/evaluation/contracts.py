"""How well the contracts' averages were forecast."""

import numpy as np
import pandas as pd

from freight.core.contract.views import Floats
from freight.core.evaluation.metrics import interval_metrics, model_metrics
from freight.core.evaluation.significance import diebold_mariano
from freight.core.spec.keys import BASELINES


def contract_metrics(backtest: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and tenor, from the rows of contracts.csv. Every model has the same origins."""
    rows = []
    for tenor, own in backtest.groupby("tenor", sort=False):
        columns = {str(model): _columns(its) for model, its in own.groupby("model", sort=False)}
        actual, overlap = columns["naive"]["actual"], int(own["step"].max())
        losses = {model: (its["forecast"] - actual)[:, 0] ** 2 for model, its in columns.items()}
        for model, its in columns.items():
            errors = model_metrics(its["forecast"], actual, columns["naive"]["forecast"])[["rmse", "mae", "u"]]
            tests = {
                f"p_{name}": np.nan if name == model else diebold_mariano(losses[model], losses[name], overlap)
                for name in BASELINES
            }
            means = errors.join(interval_metrics(its, actual)).loc["mean"].to_dict()
            rows.append({"model": model, "tenor": tenor} | means | tests | {"origins": len(actual)})
    return pd.DataFrame(rows)


def _columns(rows: pd.DataFrame) -> dict[str, Floats]:
    """Each (origins, 1)."""
    return {str(name): own.to_numpy()[:, np.newaxis] for name, own in rows.select_dtypes("float").items()}
