"""The report of a live forecast."""

from typing import TYPE_CHECKING

import pandas as pd

from freight.core.engine.inputs import Market
from freight.core.evaluation.formatting import decimals_for, number
from freight.core.report import outlook
from freight.core.report.page import Figure, Page, Report
from freight.core.runs.model import Saved
from freight.core.spec.keys import Spec

if TYPE_CHECKING:
    from freight.core.commands.forecast.command import Forecast


def forecast_report(result: "Forecast", saved: Saved, spec: Spec, market: Market, headlines: pd.DataFrame) -> Report:
    target = market.target
    made = {"Model fitted at": saved.fitted.origin, "Prices up to": str(target.dates[-1])}
    return Report.of(
        Page(
            spec.name,
            f"Forecast from {target.dates[-1]}",
            [
                *filter(None, [" ".join(result.changes)]),
                *(f"In its backtest, {sentence}" for sentence in saved.verdict[:2]),
            ],
            {
                "Forecast": outlook.forecast_figures(target, result.next, result.averages, result.parts),
                "Earlier forecasts": _track_record(result.scored),
                "News and covariates": outlook.news_figures(spec, market, headlines),
                "How it was made": outlook.making_figures(spec, made),
            },
            [alarm.message for alarm in result.alarms],
            outlook.facts(target, result.next),
            result.notices,
        )
    )


def _track_record(scored: pd.DataFrame) -> list[Figure]:
    if scored.empty:
        return []
    squares = pd.DataFrame({"ours": scored["error"], "naive": scored["latest"] - scored["actual"]}) ** 2
    rmse = squares.groupby(scored["step"]).mean() ** 0.5
    inside = scored["actual"].between(scored["lower_80"], scored["upper_80"]).groupby(scored["step"])
    decimals = decimals_for(rmse["naive"].max())
    rows = [
        [str(step), str(count), *(number(error, decimals) for error in rmse.loc[step]), f"{share:.0%}"]
        for step, count, share in zip(rmse.index, inside.size(), inside.mean(), strict=True)
    ]
    header = ("step", "forecasts", "RMSE", "naive RMSE", "in the 80% interval")
    return [Figure("The ledger against what happened", header=header, rows=rows, wide=True)]
