"""What the morning note says on the real desk, and how often its test of calls passes a desk without skill."""

import shutil
import sys
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from common import EXAMPLES, OUT, data, show
from scipy.signal import lfilter

import freight
from freight.core import api
from freight.core.evaluation.calls import record_of
from freight.core.history.contracts import Contract

FIT, LAST, END = "2023-11-30", "2024-02-29", "2025-01-03"
CLASSES = ["capesize", "panamax", "supramax"]
TENORS = ("M+0", "M+1", "M+2", "Q+1")
DESKS = 250


def calls() -> None:
    run = freight.run(EXAMPLES / "desk.yaml", OUT / "note" / "whole", {"backtest.baselines": []})
    rows = [
        [
            row["tenor"],
            row["calls"],
            f"{row['right_side']:.0%}",
            f"{row['right_by_chance']:.0%}",
            f"{row['p_side']:.3f}",
        ]
        for row in run.forecast(END, dry_run=True).json["calls"]
    ]
    show(f"The calls that had settled by {END}", ["tenor", "calls", "right", "by chance", "p"], rows)


def mornings() -> None:
    shutil.rmtree(folder := OUT / "note" / "mornings", ignore_errors=True)
    ends = [f"data.targets.{name}.end" for name in (*CLASSES, "bdi")]
    freight.run(EXAMPLES / "desk.yaml", folder, dict.fromkeys(ends, FIT) | {"backtest.baselines": []})
    days, lines, told = pd.read_csv(data("prices/bdi.csv"), parse_dates=["date"])["date"], [], Counter()
    for day in days[days.between(FIT, LAST)]:
        today = api.forecast(folder, day.date(), dict.fromkeys(ends), report=False)
        told.update(today.notices)
        if len(today.causes):
            spot = today.causes.query("cause == 'spot'").rename(columns={"change": "spot"})
            errors = today.scored[(today.scored["date"] == day) & (today.scored["step"] == 1)][["series", "error"]]
            lines.append(today.averages.merge(spot, on=["series", "contract"]).merge(errors, on="series"))
    ships = pd.concat(lines).query("series in @CLASSES")
    ships = ships.assign(agrees=ships["spot"] * ships["error"] < 0, called=ships["call"] != "")
    rows = [
        [
            tenor,
            len(of_tenor),
            f"{of_tenor['called'].mean():.0%}",
            f"{of_tenor['agrees'].mean():.0%}",
            *(f"{of_tenor['spot'][side].abs().mean():.0f}" for side in (of_tenor["agrees"], ~of_tenor["agrees"])),
        ]
        for tenor, of_tenor in ships.groupby("tenor")
    ]
    header = ["tenor", "lines", "with a call", "spot's cause has its surprise's sign", "its size then", "and otherwise"]
    show(f"The mornings from {FIT} to {LAST}", header, rows)
    show("Their notices", ["notice", "mornings"], [[notice[:90], count] for notice, count in told.items()])


def skill_less_calls(random: np.random.Generator, contracts: pd.DataFrame, ships: int, memory: float) -> dict:
    """Prices that move together are quoted at their true expectation. Each forecast is off by a lasting noise."""

    def shared_noise() -> np.ndarray:
        days = contracts["stop"].max()
        return 0.85 * random.normal(size=days) + 0.53 * random.normal(size=(ships, days))

    prices, gaps = (
        np.exp((0.03 * shared_noise() - 0.03**2 / 2).cumsum(axis=1)),
        lfilter([1], [1, -memory], shared_noise()),
    )
    row, start, stop = (contracts[name].to_numpy() for name in ("row", "start", "stop"))
    known, by_ship = np.maximum(start, row + 1), {}
    for ship, (price, gap) in enumerate(zip(prices, gaps, strict=True)):
        sums = np.append(0, price.cumsum())
        quote = (sums[known] - sums[start] + (stop - known) * price[row]) / (stop - start)
        actual = (sums[stop] - sums[start]) / (stop - start)
        by_ship[str(ship)] = contracts.assign(quote=quote, forecast=quote * (1 + gap[row] / 100), actual=actual)
    return by_ship


def settled_contracts(origins: int) -> pd.DataFrame:
    days, rows = np.busday_offset("2015-01-01", np.arange(origins + 1)), []
    for tenor in TENORS:
        for row, day in enumerate(days):
            span = (contract := Contract.at(tenor, day)).rows(days)
            if row + 1 < span.stop <= origins:
                rows.append((day, tenor, str(contract), span.stop - 1 - row, row, span.start, span.stop))
    return pd.DataFrame(rows, columns=["origin", "tenor", "contract", "step", "row", "start", "stop"])


def size() -> None:
    random, rows = np.random.default_rng(0), []
    for origins, ships, memory in ((1250, 3, 0.9), (1250, 3, 0.99), (500, 3, 0.97), (1250, 1, 0.97)):
        contracts = settled_contracts(origins)
        records = pd.concat(record_of(skill_less_calls(random, contracts, ships, memory)) for _ in range(DESKS))
        rows.append([origins, ships, memory, *(f"{share:.1%}" for share in records.groupby("tenor")["proven"].mean())])
    show(f"Tenors that pass, of {DESKS} simulated desks without skill", ["origins", "ships", "memory", *TENORS], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", freight.Notice)
    for part in (calls, mornings, size):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
