"""The desk's own view beside a model's forecasts. A view stands from its date until the next of the same contract."""

import pandas as pd

from freight.core.history.contracts import Contract
from freight.core.history.curve import Curve
from freight.core.history.history import History


def view_rows(history: History, rows: pd.DataFrame) -> pd.DataFrame:
    """In place of a model's forecast rows for contracts, wherever a view stood at their origins. It has no bounds."""
    if not history.view or rows.empty or (views := _table(history.view)).empty:
        return pd.DataFrame()
    rows = rows.drop(columns=rows.filter(regex="^(lower|upper)_").columns).sort_values("origin", kind="stable")
    origins = history.target.dates.searchsorted(rows["origin"].to_numpy("datetime64[D]"))
    wanted = pd.DataFrame({"contract": rows["contract"].tolist(), "known_at": history.target.known_at[origins]})
    stood = pd.merge_asof(wanted, views, on="known_at", by="contract")["view"]
    return rows.assign(forecast=stood.to_numpy()).dropna(subset="forecast")


def with_newest_views(history: History, averages: pd.DataFrame) -> pd.DataFrame:
    """With each open contract's `view`, and the date on which it was `viewed`."""
    if not history.view or averages.empty:
        return averages
    newest = _table(history.view).drop_duplicates("contract", keep="last").set_index("contract")
    shown = newest.reindex(averages["contract"].where(averages["remaining"] > 0, ""))
    return averages.assign(view=shown["view"].to_numpy(), viewed=shown["viewed"].to_numpy())


def _table(view: Curve) -> pd.DataFrame:
    names = [str(Contract(*contract)) for contract in zip(view.first_months, view.months.tolist(), strict=True)]
    return pd.DataFrame({"contract": names, "known_at": view.known_at, "view": view.values, "viewed": view.dates})
