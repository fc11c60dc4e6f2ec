"""Spreads between the four ships: whether their ranges and their stated chances hold in the backtest."""

import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from common import EXAMPLES, data, show

import freight
from freight.core.clock import today
from freight.core.engine.contracts import Cases, settled_cases
from freight.core.engine.driver import forecast_desk, only_points
from freight.core.engine.jobs import or_raise
from freight.core.engine.models import with_models
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.target import Target
from freight.core.runs.opening import open_desk
from freight.core.sources.read import reading_once
from freight.core.spec.file import read_spec

SHIPS = ["capesize", "panamax", "supramax", "handysize"]
SPREADS = {f"{one} less {other}": {"tracks": {one: 1, other: -1}} for one, other in combinations(SHIPS, 2)}
MAIN = "capesize less panamax"
STEPS, TENORS, LEVELS = (1, 5, 14), ("M+0", "M+1", "Q+1"), (50, 80, 95)
PERIODS = [*(f"step {step}" for step in STEPS), *TENORS]
BINS = (0, 0.1, 0.3, 0.45, 0.55, 0.7, 0.9, 1)


def backtests() -> list[tuple[Target, PastForecasts, Cases]]:
    """Of the desk benchmark, with Handysize and every spread."""
    added = {"handysize": {"path": data("prices/handysize_rate.csv"), "curve": data("curves/handysize.csv")}} | SPREADS
    file = read_spec(EXAMPLES / "desk.yaml").changed({f"data.targets.{name}": added[name] for name in added}, "")
    desk = open_desk(file, reading_once(today())).reaching_contracts()
    desk = desk.with_tasks(lambda target: replace(target.task, until=len(target.series) - 2))
    made = forecast_desk(with_models(desk, desk.histories), only_points)
    return [(target, or_raise(past), settled_cases(target, desk.spec.backtest)) for target, past in made]


def outcomes(target: Target, past: PastForecasts, cases: Cases) -> pd.DataFrame:
    """A row for each origin and period: the share of paths under the outcome, and the chances of two events."""
    distribution, values, rows = target.distribution(past), target.series.first_release, []
    for origin in target.scored.tolist():
        paths = distribution.paths(origin - past.start)
        periods = [(f"step {step}", paths[step - 1], values[origin + step], None) for step in STEPS]
        periods += [
            (case.tenor, case.average.outcomes(paths), case.actual, case.quote) for case in cases.get(origin, ())
        ]
        for period, of_paths, actual, quote in periods:
            row = {"series": target.name, "origin": origin, "period": period, "share": np.mean(of_paths < actual)}
            lower, upper = np.quantile(of_paths, [0.1, 0.9])
            row["score"] = upper - lower + 10 * abs(actual - np.clip(actual, lower, upper))
            levels = {"latest": values[origin]}
            levels |= {"quote": quote.value} if quote and quote.is_current(target.series, origin) else {}
            for name, level in levels.items():
                row |= {name: np.mean(of_paths > level), f"over {name}": float(actual > level)}
            rows.append(row)
    return pd.DataFrame(rows)


def coverage(rows: pd.DataFrame) -> list[str]:
    """For each period, the shares inside the ranges."""
    by_period = (rows["share"][rows["period"] == period] for period in PERIODS)
    return [
        ", ".join(f"{100 * (200 * abs(shares - 0.5) <= level).mean():.0f}" for level in LEVELS) for shares in by_period
    ]


def reliability(rows: pd.DataFrame, level: str) -> list[str]:
    """For each bin of the stated chance: its mean, how often it happened, and the number of forecasts."""
    bins = rows.groupby(pd.cut(rows[level], BINS, include_lowest=True), observed=False)
    return [
        f"{of_bin[level].mean():.0%} → {of_bin[f'over {level}'].mean():.0%} ({len(of_bin):,})" if len(of_bin) else ""
        for of_bin in (rows.loc[bins.groups.get(key, [])] for key in bins.size().index)
    ]


def report(rows: pd.DataFrame) -> None:
    spreads = rows[rows["series"].isin(SPREADS)]
    groups = {name: rows[rows["series"] == name] for name in SPREADS}
    groups |= {"all six": spreads, "the four ships": rows[rows["series"].isin(SHIPS)]}
    show(
        "Percent inside the 50%, 80% and 95% ranges",
        ["", *PERIODS],
        ([name, *coverage(groups[name])] for name in groups),
    )
    header = ["", *(f"to {edge:.0%}" for edge in BINS[1:])]
    events = [("step 14", "latest"), *((tenor, level) for tenor in TENORS for level in ("latest", "quote"))]
    for name in (MAIN, "all six"):
        table = (
            [f"{period} above {level}", *reliability(groups[name][groups[name]["period"] == period], level)]
            for period, level in events
        )
        show(f"Stated chance → frequency (forecasts), for {name}", header, table)
    scores = spreads.pivot_table("score", "series", "period")[PERIODS]
    show("The 80% interval score", ["", *PERIODS], scores.map("{:,.0f}".format).itertuples())


if __name__ == "__main__":
    warnings.simplefilter("ignore", freight.Notice)
    report(pd.concat([outcomes(*backtest) for backtest in backtests()], ignore_index=True))
