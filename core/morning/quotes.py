"""The market's side of a morning: how the quotes have moved, what they imply, and where we call them high or low."""

from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.engine.target import Target
from freight.core.evaluation.calls import COLUMNS, is_worth_a_call, recent_calls, record_of
from freight.core.history.contracts import Contract, steps_in_use
from freight.core.history.outlook import Outlook
from freight.core.morning.carry_on import row_of_the_fit
from freight.core.morning.morning import Morning
from freight.core.runs.tables import latest_quotes


def record_of_calls(stored: pd.DataFrame, morning: Morning) -> pd.DataFrame:
    """Of the `stored` calls and those since the fit. An index or a spread would only repeat its parts' calls."""
    model, by_series = (
        morning.replay.model,
        stored.reindex(columns=["series", *COLUMNS]).groupby("series", observed=True),
    )
    calls = {str(name): rows[COLUMNS] for name, rows in by_series}
    for name, made in morning.made.items():
        if made.target.market and made.target.tenors and not made.target.weights:
            fit = row_of_the_fit(model.series[name], made.today.history)
            if len(recent := recent_calls(made.target, made.forecasts.past, morning.replay.spec.backtest, fit)):
                calls[name] = pd.concat([calls.get(name), recent])
    return record_of(calls)


def with_days_so_far(averages: pd.DataFrame, target: Target) -> pd.DataFrame:
    """For a contract that has begun, its mean `so_far`, and the means of the rest that we and the quote imply.

    The rest are the `remaining` values, with any that the file lacks.
    """
    series, rows = target.series, []
    outlook = Outlook.of(series, steps_in_use(tuple(averages["tenor"]), series, 1))
    for row in averages.to_dict("records"):
        contract = Contract.at(row["tenor"], series.fixing_days[-1])
        so_far = ours = theirs = np.nan
        if row["published"] and (average := outlook.average(contract)):
            left = average.weights.sum() + sum(period.weight for period in average.missing)
            published = replace(outlook, values=np.nan_to_num(outlook.values)).average(contract) or average
            so_far = published.so_far / (1 - left)
            if left:
                ours = so_far + (row["forecast"] - so_far) / left
                theirs = ours - row.get("gap", np.nan) / left  # An older quote did not know all of these values.
        rows.append((so_far, ours, theirs))
    return averages.join(pd.DataFrame(rows, averages.index, ["so_far", "rest_forecast", "rest_quote"]))


def quote_changes(averages: pd.DataFrame, target: Target, since: int) -> "pd.Series[float]":
    """From each contract's own quote at that row. NaN without one, and for a quote that is still the same one."""
    then, now = target.market.quotes(since) if target.market else {}, latest_quotes(target)
    changes = {
        str(contract): quote.value - then[contract].value
        for contract, quote in now.items()
        if contract in then and quote.date > then[contract].date
    }
    return averages["contract"].map(changes).astype(float).where(averages["quote"].notna())


def calls_on(averages: pd.DataFrame, name: str, record: pd.DataFrame) -> list[str]:
    """Whether each quote looks "high" or "low", for the tenors in whose proven record the target has a part.

    The gap must be worth a word, and the chance on its side: a lopsided range can set them against each other.
    """
    proven = [row["tenor"] for row in record.to_dict("records") if row["proven"] and name in row["targets"]]
    gap = averages["gap"]
    called = (
        averages["tenor"].isin(proven) & is_worth_a_call(gap, averages) & (gap * (averages["chance_above"] - 0.5) > 0)
    )
    return list(np.where(called, np.where(gap > 0, "low", "high"), "").tolist())
