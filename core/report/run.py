"""The report of a run."""

import math

import pandas as pd

from freight.core.evaluation.formatting import contracts_table, decimals_for, levels_of, number
from freight.core.evaluation.metrics import u_by_year
from freight.core.report import charts, outlook
from freight.core.report.page import Figure, Page, Report
from freight.core.runs.record import RunFolder

MOST_PATHS = 60
MOST_LINES = 25  # of what was learned


def run_report(folder: RunFolder) -> Report:
    record, tables = folder.record, folder.tables
    spec, origins, dates = record.spec, record.origins, tables["series"]["date"].dt.date
    warnings, verdict = (record.verdict[:1], record.verdict[1:]) if record.hindsight else ([], record.verdict)
    refit = spec["backtest"]["refit"]
    made = {
        "Periods": f"{len(dates):,}, from {dates.iloc[0]} to {dates.iloc[-1]}",
        "Backtest": f"{origins.count:,} origins, {origins.first} to {origins.last}",
        "Fits in it": str(1 if refit == "never" else math.ceil(origins.count / refit)),
        "Look-ahead": warnings[0] if warnings else "Each forecast was made from data cut at its origin.",
        "SHA-256 of prices": record.hashes["target"][:16],
    }
    sections = {
        "Forecast": [] if record.hindsight else outlook.forecast_figures(tables),
        "How good it has been": [
            *_backtest(spec["name"], tables),
            *_contracts(spec["name"], tables),
            *_calibration(spec["name"], tables),
        ],
        "Components": _components(tables["components"], tables["latest_components"]),
        "News and covariates": outlook.news_figures(tables),
        "What it learned": _learned(tables["losses"], folder.learned, tables["tuning"]),
        "How it was made": outlook.making_figures(spec, made),
    }
    subtitle = (
        f"{'Prices up to' if record.hindsight else 'Forecast from'} {dates.iloc[-1]}, "
        f"with a backtest on {origins.count:,} origins since {origins.first}"
    )
    facts = {} if record.hindsight else outlook.facts(tables)
    return Report.of(Page(spec["name"], subtitle, verdict, sections, warnings, facts, record.notices))


def _backtest(name: str, tables: outlook.Tables) -> list[Figure]:
    forecasts, metrics = tables["forecasts"], tables["metrics"]
    by_model = {str(model): own for model, own in metrics[metrics["step"] != "mean"].groupby("model", sort=False)}
    actual = outlook.by_date(tables["series"])["target"][forecasts["origin"].min() :]
    every = max(forecasts["step"].max(), forecasts["origin"].nunique() // MOST_PATHS + 1)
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
            "CRPS is the error of the whole distribution. U is the error over the naive forecast's: below 1 is better. "
            "Direction: moves called right.",
            header=("model", "RMSE", "MAE", "CRPS", "U", "direction"),
            rows=[
                [
                    row["model"],
                    *(
                        number(row.get(key, math.nan), decimals_for(means["rmse"].max()))
                        for key in ("rmse", "mae", "crps")
                    ),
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
    ]


def _contracts(name: str, tables: outlook.Tables) -> list[Figure]:
    if tables["contract_metrics"].empty:
        return []
    header, rows = contracts_table(tables["contract_metrics"], name)
    note = "Each tenor on all of its settled origins. A gap with p under 0.05 is unlikely to be chance."
    return [Figure("Contracts", note, header=header, rows=rows, wide=True)]


def _calibration(name: str, tables: outlook.Tables) -> list[Figure]:
    metrics, levels = tables["metrics"], levels_of(tables["forecasts"])
    own = metrics[(metrics["model"] == name) & (metrics["step"] != "mean")]
    coverage = charts.by_step({f"{level}%": 100 * own[f"coverage_{level}"] for level in levels}, tuple(levels))
    note = "The share of outcomes inside each interval, in percent. The dashes are the goals."
    figures = [Figure("Coverage", note, charts.chart(coverage))]
    if not tables["calibration"].empty:
        shares = tables["calibration"].set_index("probability")
        lines = {"step 1": shares["first_step"], f"step {len(own)}": shares["last_step"]}
        note = "How often the outcome stayed under a level, against the chance that was stated for it, in percent."
        figures.append(
            Figure("Calibration", f"{note} The dashes are the goal.", charts.chart(charts.calibration(lines)))
        )
    return figures


def _components(table: pd.DataFrame, latest: pd.DataFrame) -> list[Figure]:
    if latest.empty:
        return []
    series = {str(name): own for name, own in outlook.by_date(latest).items()}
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


def _learned(losses: pd.DataFrame, learned: str, tuning: pd.DataFrame) -> list[Figure]:
    figures, lines = [], learned.splitlines()
    if curves := {str(name): own for name, own in losses.select_dtypes("number").items()}:
        note = "The final fit's loss. It keeps the epoch with the lowest validation loss."
        figures.append(Figure("Training", note, charts.chart(charts.by_epoch(curves))))
    if not tuning.empty:
        rows = [[row["candidate"], f"{row['rmse']:.5g}", "chosen" * row["chosen"]] for _, row in tuning.iterrows()]
        figures.append(Figure("Tuning", "Inside the training span.", header=("candidate", "RMSE", ""), rows=rows))
    if lines:
        note = f"The first {MOST_LINES} lines of learned.txt." if len(lines) > MOST_LINES else ""
        figures.append(Figure("The final fit", note, text="\n".join(lines[:MOST_LINES]), wide=True))
    return figures
