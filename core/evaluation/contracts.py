"""How well the contracts' averages were forecast."""

import numpy as np
import pandas as pd

from freight.core.contract.views import Floats
from freight.core.evaluation.metrics import interval_metrics, model_metrics
from freight.core.evaluation.significance import diebold_mariano, side_test
from freight.core.spec.keys import BASELINES

SMALLEST_GAP = 0.02  # as a share of the quote's own typical error


def contract_metrics(backtest: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and tenor, from the rows of contracts.csv."""
    rows = []
    for tenor, of_tenor in backtest.groupby("tenor", sort=False):
        by_model = {
            str(model): of_model.set_index("origin") for model, of_model in of_tenor.groupby("model", sort=False)
        }
        overlap = int(of_tenor["step"].max())
        quotes = _fresh_quotes(of_tenor)
        for model, of_model in by_model.items():
            columns = _columns(of_model)
            actual = columns["actual"]
            baselines = {name: by_model[name]["forecast"][of_model.index] for name in BASELINES}
            errors = model_metrics(columns["forecast"], actual, baselines["naive"].to_numpy()[:, np.newaxis])
            tests = {
                f"p_{name}": np.nan if name == model else _p_value(of_model, rival, overlap)
                for name, rival in baselines.items()
            }
            quoted = _against_quotes(of_model.loc[quotes.index], quotes, overlap) if len(quotes) else {}
            rows.append(
                {"model": model, "tenor": tenor, **errors.loc["mean", ["rmse", "mae", "u"]], "u_curve": np.nan}
                | interval_metrics(columns, actual).loc["mean"].to_dict()
                | tests
                | quoted
                | {"origins": len(actual)}
            )
    table = pd.DataFrame(rows)
    return table[[*table.columns.drop("origins"), "origins"]]


def _fresh_quotes(rows: pd.DataFrame) -> "pd.Series[float]":
    """By origin. An old quote is left out: it is easy to beat, since the spot has moved on."""
    if "fresh" not in rows:
        return pd.Series(dtype=float)
    return rows[rows["fresh"] == 1].set_index("origin")["forecast"]


def _p_value(rows: pd.DataFrame, rival: "pd.Series[float]", overlap: int) -> float:
    ours, theirs = (((points - rows["actual"]) ** 2).to_numpy() for points in (rows["forecast"], rival))
    return diebold_mariano(ours, theirs, overlap).p_value


def _against_quotes(rows: pd.DataFrame, quotes: "pd.Series[float]", overlap: int) -> dict[str, float]:
    """The error over the quote's, and how often the forecast lay on the side of the quote on which it settled."""
    gaps, outcomes = ((rows[name] - quotes).to_numpy() for name in ("forecast", "actual"))
    quote_rmse = np.sqrt(np.mean(outcomes**2))
    found = {"u_curve": np.sqrt(np.mean((gaps - outcomes) ** 2)) / quote_rmse if quote_rmse else np.nan}
    # A forecast that all but repeats the quote takes no side.
    sided = (np.abs(gaps) > SMALLEST_GAP * quote_rmse) & (outcomes != 0)
    found |= {"p_curve": _p_value(rows, quotes, overlap) if sided.any() else np.nan, "sides_taken": sided.sum()}
    if sided.any():
        right, by_chance, p_value = side_test(gaps[sided] > 0, outcomes[sided] > 0, overlap)
        found |= {"right_side": right, "right_by_chance": by_chance, "p_side": p_value}
    return found


def _columns(rows: pd.DataFrame) -> dict[str, Floats]:
    """The columns of numbers, each as (origins, 1)."""
    return {str(name): column.to_numpy()[:, np.newaxis] for name, column in rows.select_dtypes("float").items()}
