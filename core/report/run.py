"""The report of a run."""

from collections.abc import Mapping

import pandas as pd

from freight.core.engine.experiment import Study
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.evaluation.formatting import decimals_for, number
from freight.core.evaluation.metrics import u_by_year
from freight.core.report import charts, outlook
from freight.core.report.page import Figure, Page, Report

MOST_PATHS = 60
MOST_LINES = 25  # of what was learned


def run_report(
    study: Study,
    pipeline: Pipeline,
    fitted: Fitted,
    tables: Mapping[str, pd.DataFrame],
    headlines: pd.DataFrame,
    verdict: list[str],
    learned: str,
    notices: list[str],
) -> Report:
    spec, target, origins = study.spec, study.data.target, study.data.target.dates[study.scored]
    honest = not spec.backtest.hindsight
    made = {
        "Periods": f"{len(target):,}, {target.frequency}, {target.dates[0]} to {target.dates[-1]}",
        "Backtest": f"{len(origins):,} origins, {origins[0]} to {origins[-1]}",
        "Fits in it": str(len(study.plan.stretches)),
        "Look-ahead": "Each forecast was made from data cut at its origin." if honest else verdict[0],
        "SHA-256 of prices": study.data.hashes["target"][:16],
    }
    return Report.of(
        Page(
            spec.name,
            f"{'Forecast from' if honest else 'Prices up to'} {target.dates[-1]}, "
            f"with a backtest on {len(origins):,} origins since {origins[0]}",
            verdict[not honest :],
            {
                "Forecast": outlook.forecast_figures(target, tables["next"], tables["averages"], tables["parts"])
                if honest
                else [],
                "How good it has been": _backtest(study, tables["forecasts"], tables["metrics"]),
                "Components": _components(pipeline, fitted, tables["components"]),
                "News and covariates": outlook.news_figures(spec, pipeline.market, headlines),
                "What it learned": _learned(fitted, learned, tables["tuning"]),
                "How it was made": outlook.making_figures(spec, made),
            },
            verdict[: not honest],
            outlook.facts(target, tables["next"]) if honest else {},
            notices,
        )
    )


def _backtest(study: Study, forecasts: pd.DataFrame, metrics: pd.DataFrame) -> list[Figure]:
    name, steps = study.spec.name, metrics[metrics["step"] != "mean"]
    by_model = {str(model): own for model, own in steps.groupby("model", sort=False)}
    actual = outlook.dated(study.data.target).iloc[study.plan.origins[0] :]
    every = max(study.plan.horizon, len(study.plan.origins) // MOST_PATHS + 1)
    paths: list[pd.Series[float]] = [
        pd.concat([actual[actual.index == origin], own.set_index("date")["forecast"]])
        for origin, own in list(forecasts[forecasts["model"] == name].groupby("origin"))[::every]
    ]
    means = metrics[metrics["step"] == "mean"]
    return [
        Figure(
            "Error by step",
            "Root mean squared error. naive repeats the last value, and ar is a plain autoregression.",
            charts.chart(charts.by_step({model: own["rmse"] for model, own in by_model.items()})),
        ),
        Figure(
            "Means over the steps",
            "U is the error over the naive forecast's: below 1 is better. Direction: moves called right.",
            header=("model", "RMSE", "MAE", "U", "direction"),
            rows=[
                [
                    row["model"],
                    *(number(row[key], decimals_for(means["rmse"].max())) for key in ("rmse", "mae")),
                    number(row["u"]),
                    "" if row["model"] == "naive" else f"{row['mda']:.0%}",
                ]
                for _, row in means.iterrows()
            ],
        ),
        Figure(
            "Past forecasts",
            f"One from every {every} origins, against what happened.",
            charts.chart(charts.paths(actual, paths), wide=True),
        ),
        Figure(
            "Error by year",
            "U, by the year of the origin. A bar that points down beats naive.",
            charts.chart(charts.ratios_by_year(u_by_year(forecasts))),
        ),
        Figure(
            "Coverage",
            "The share of outcomes inside each interval, in percent. The dashes are the goals.",
            charts.chart(
                charts.by_step(
                    {f"{level}% interval": 100 * by_model[name][f"coverage_{level}"] for level in (80, 95)}, (80, 95)
                )
            ),
        ),
    ]


def _components(pipeline: Pipeline, fitted: Fitted, table: pd.DataFrame) -> list[Figure]:
    market = pipeline.market
    if not market.decomposer:
        return []
    length = market.decomposer.window
    parts = pipeline.components(len(market.target) - 1, fitted.components, length)
    series = {
        f"component {place}": pd.Series(part, market.target.dates[-length:]) for place, part in enumerate(parts, 1)
    }
    rows = [
        [
            str(row["component"]),
            row["modes"],
            row["group"],
            number(row["period"], 0),
            number(100 * row["variance_share"], 1),
            number(row.get("complexity", float("nan"))),
        ]
        for _, row in table.iterrows()
    ]
    chart = charts.chart(charts.stacked(series), height=0.8 + 0.8 * len(series), rows=len(series))
    header = ("no.", "modes", "group", "period", "% of variance", "entropy")
    return [
        Figure("The latest window", "The components add up to the price.", chart),
        Figure("What each is like", "Medians over the training windows.", header=header, rows=rows, text_columns=3),
    ]


def _learned(fitted: Fitted, learned: str, tuning: pd.DataFrame) -> list[Figure]:
    figures, lines = [], learned.splitlines()
    if curves := fitted.forecaster.get("curves"):
        note = "The final fit's loss. It keeps the epoch with the lowest validation loss."
        figures.append(Figure("Training", note, charts.chart(charts.by_epoch(curves))))
    if not tuning.empty:
        rows = [[row["candidate"], f"{row['rmse']:.5g}", "chosen" * row["chosen"]] for _, row in tuning.iterrows()]
        figures.append(Figure("Tuning", "Inside the training span.", header=("candidate", "RMSE", ""), rows=rows))
    if lines:
        note = f"The first {MOST_LINES} lines of learned.txt." if len(lines) > MOST_LINES else ""
        figures.append(Figure("The final fit", note, text="\n".join(lines[:MOST_LINES]), wide=True))
    return figures
