"""What the desk's calls would have made, reasons to doubt it, and how often the test passes calls without skill.

Name the folder of a run of examples/desk.yaml, or none to make one.
"""

import sys

import numpy as np
import pandas as pd
from common import EXAMPLES, OUT, data, show

import freight
from freight.core.evaluation.contracts import contract_metrics, pooled_metrics
from freight.core.evaluation.metrics import metric_tests
from freight.core.report.formats import p_cell
from freight.plugins.metrics.profit import Profit

CLASSES = ["capesize", "panamax", "supramax"]
COST = 100
MONTH, MARKETS = 21, 1000  # days, and how many are simulated


def calls_of(run: freight.Run) -> pd.DataFrame:
    """The forecasts that had a fresh quote, with that and with the same contract's quote of the next day."""
    keys, rows = ["series", "origin", "tenor"], run.contracts
    ours, naive, curve = (rows[rows["model"] == name].set_index(keys) for name in ("desk", "naive", "curve"))
    calls = ours.assign(naive=naive["forecast"], quote=curve["forecast"][curve["fresh"] == 1]).dropna(subset="quote")
    files = {name: pd.read_csv(data(f"curves/{name}.csv"), parse_dates=["date"]) for name in CLASSES}
    quotes = pd.concat(files, names=["series"]).reset_index("series").sort_values("date", ignore_index=True)
    quotes["next_quote"] = quotes.groupby(["series", "contract"])["price"].shift(-1)
    calls = calls.reset_index().merge(
        quotes.rename(columns={"date": "origin"}), "left", ["series", "origin", "contract"]
    )
    assert calls["quote"].equals(calls["price"].astype(float))
    return calls


def profits(calls: pd.DataFrame, cost: float) -> pd.DataFrame:
    """By class and tenor, and pooled."""
    metrics, by_class = [Profit(name="profit", cost=cost)], dict(list(calls.groupby("series", observed=True)))
    tables = {name: contract_metrics({"desk": [by_class[name]]}, [], metrics) for name in CLASSES}
    tables["pooled"] = pooled_metrics({"desk": [[rows] for rows in by_class.values()]}, metrics)
    return pd.concat({name: table.set_index("tenor") for name, table in tables.items()})


def cells(table: pd.DataFrame) -> list[str]:
    return [f"{row.profit:,.0f} ({p_cell(row.p_profit)})" for row in table.itertuples()]


def real_desk(run: freight.Run) -> None:
    calls = calls_of(run)
    gap, usual = calls["forecast"] - calls["quote"], profits(calls, COST)
    later = calls.assign(quote=calls["next_quote"], forecast=calls["next_quote"] + gap)
    trades = calls.assign(made=Profit(cost=COST).by_row(calls)).dropna(subset="made")
    by_row = pd.concat([trades, trades.assign(series="pooled")]).groupby(["series", "tenor"])["made"]
    columns = {
        "Cost 0": cells(profits(calls, 0)),
        f"Cost {COST}": cells(usual),
        "Trades": usual["n_profit"].map("{:,.0f}".format),
        "Lost": by_row.agg(lambda made: f"{(made < 0).mean():.0%}")[usual.index],
        "Worst": by_row.min().map("{:,.0f}".format)[usual.index],
        "A day later": cells(profits(later, COST)),
        "Always buying": cells(profits(calls.assign(forecast=calls["quote"] + 2 * COST), COST)),
        "Following the spot": cells(profits(calls.assign(forecast=calls["naive"]), COST)),
    }
    rows = zip(map(" ".join, usual.index), *columns.values(), strict=True)
    show("Mean profit of a trade in $/day, with p", ["", *columns], rows)
    years = trades.pivot_table("made", ["series", "tenor"], trades["origin"].dt.year).map("{:,.0f}".format)
    show("The same by year", ["", *map(str, years)], ([" ".join(key), *row] for key, row in years.iterrows()))


def without_skill(seed: int, ahead: int, cost: float) -> pd.DataFrame:
    """Five years of a skewed market with fair quotes. Calls last for weeks, and lean on the market's last moves."""
    random, days = np.random.default_rng(seed), np.arange(60 * MONTH)
    spot = 10_000 * np.exp(random.normal(-(0.03**2) / 2, 0.03, len(days) + (ahead + 1) * MONTH).cumsum())
    actual, quote = spot.reshape(-1, MONTH).mean(axis=1)[days // MONTH + ahead], spot[days]
    hunch = np.convolve(random.normal(size=len(days) + 19), np.ones(20) / np.sqrt(20), "valid")
    gap = 200 * hunch + 1000 * np.log(quote / quote[(days - 20).clip(0)])
    rows = {"origin": pd.bdate_range("2015", periods=len(days)), "step": (ahead + 1) * MONTH - 1 - days % MONTH}
    # The cost is paid back, so that a trade's true mean is zero.
    actual = actual + np.sign(gap) * cost
    return pd.DataFrame(
        rows | {"tenor": f"M+{ahead}", "forecast": quote + gap, "actual": actual, "naive": quote, "quote": quote}
    )


def size(ahead: int, cost: float) -> str:
    metrics = [Profit(name="profit", cost=cost)]
    markets = (without_skill(seed, ahead, cost) for seed in range(MARKETS))
    return (
        f"{np.mean([metric_tests([rows], 1, metrics, rows['step'].max())['p_profit'] < 0.05 for rows in markets]):.1%}"
    )


def main() -> None:
    real_desk(freight.load(sys.argv[1]) if sys.argv[1:] else freight.run(EXAMPLES / "desk.yaml", OUT / "desk"))
    rows = ([f"M+{ahead}", size(ahead, 0), size(ahead, 400)] for ahead in (1, 2, 5))
    show("Simulated calls without skill that pass at 5%", ["", "Trading every day", "Only on large gaps"], rows)


if __name__ == "__main__":
    main()
