"""The report of a run."""

import math

import pandas as pd

from freight.core.evaluation.formatting import (
    contracts_table,
    decimals_for,
    levels_of,
    number,
    quotes_table,
    targets_table,
)
from freight.core.evaluation.metrics import u_by_year
from freight.core.evaluation.verdict import NO_PROFIT, hindsight_warning
from freight.core.report import charts, outlook
from freight.core.report.page import Figure, Page
from freight.core.runs.record import RunFolder

MOST_PATHS = 60
MOST_LINES = 25  # of what was learned


def run_page(folder: RunFolder) -> Page:
    record, tables = folder.record, folder.tables
    spec, origins = record.spec, record.origins
    last = tables["series"]["date"].max().date()
    warnings = [hindsight_warning("This run", record.hindsight)] if record.hindsight else []
    verdict = record.verdict[len(warnings) :]  # It begins with that warning.
    made = {"Look-ahead": warnings[0] if warnings else "Each forecast was made from data cut at its origin."}
    subtitle = f"{'Prices up to' if record.hindsight else 'Forecast from'} {last}, "
    facts = {}
    if record.targets:
        subtitle += f"for {len(record.targets):,} targets, with a backtest since {origins.first}"
        verdict = verdict[:1]  # Each target's own verdict stands in its section.
        sections = _several_targets(folder)
    else:
        subtitle += f"with a backtest on {origins.count:,} origins since {origins.first}"
        sections = _one_target(folder)
        made = _backtest_facts(folder) | made
        facts = {} if record.hindsight else outlook.facts(tables, outlook.unit_of(spec))
    sections["How it was made"] = outlook.making_figures(spec, made)
    return Page(spec["name"], subtitle, verdict, sections, warnings, facts, record.notices)


def _backtest_facts(folder: RunFolder) -> dict[str, str]:
    record, dates = folder.record, folder.tables["series"]["date"].dt.date
    origins, refit = record.origins, record.spec["backtest"]["refit"]
    return {
        "Periods": f"{len(dates):,}, from {dates.iloc[0]} to {dates.iloc[-1]}",
        "Backtest": f"{origins.count:,} origins, {origins.first} to {origins.last}",
        "Fits in it": str(1 if refit == "never" else math.ceil(origins.count / refit)),
        "SHA-256 of prices": next(digest for key, digest in record.hashes.items() if key.startswith("target"))[:16],
    }


def _one_target(folder: RunFolder) -> dict[str, list[Figure]]:
    spec, tables = folder.record.spec, folder.tables
    return {
        "Forecast": [] if folder.record.hindsight else outlook.forecast_figures(tables, outlook.unit_of(spec)),
        "How good it has been": [
            *_backtest(spec["name"], tables),
            *_contracts(spec["name"], tables),
            *_calibration(spec["name"], tables),
        ],
        "Components": _components(tables["components"], tables["latest_components"]),
        "News and covariates": outlook.news_figures(tables),
        "What it learned": _learned(tables["losses"], folder.learned, tables["tuning"]),
    }


def _several_targets(folder: RunFolder) -> dict[str, list[Figure]]:
    """All of them in tables, and then the first ones each as a run of its own shows it."""
    record, tables, name = folder.record, folder.tables, folder.record.spec["name"]
    units = {target.name: outlook.unit_of(record.spec, target.key) for target in record.targets}
    origins = pd.Series({target.name: target.origins.count for target in record.targets})
    header, rows = targets_table(tables["metrics"], name, origins)
    note = "Means over the steps. U is the error over the naive forecast's: below 1 is better."
    sections = {
        "Forecast": [] if record.hindsight else outlook.overview_figures(tables, units),
        "How good it has been": [
            Figure("By target", note, header=header, rows=rows, wide=True),
            *_contracts(name, tables),
        ],
    }
    for target in record.targets[: outlook.MOST_TARGETS_DRAWN]:
        of_target = _one_target(folder.of_target(target))
        of_target["How good it has been"].insert(
            0, Figure("Verdict", rows=[[sentence] for sentence in target.verdict], wide=True)
        )
        sections |= {f"{target.name}: {heading.lower()}": figures for heading, figures in of_target.items()}
    return sections


def _backtest(name: str, tables: outlook.Tables) -> list[Figure]:
    forecasts, metrics = tables["forecasts"], tables["metrics"]
    by_model = {
        str(model): of_model for model, of_model in metrics[metrics["step"] != "mean"].groupby("model", sort=False)
    }
    actual = outlook.by_date(tables["series"])["target"][forecasts["origin"].min() :]
    every = max(forecasts["step"].max(), forecasts["origin"].nunique() // MOST_PATHS + 1)
    ours = forecasts[forecasts["model"] == name]
    paths = ours[ours["origin"].isin(ours["origin"].unique()[::every])]
    note = "Root mean squared error. naive repeats the last value, and ar is a plain autoregression."
    if len(by_model) > 3:
        note += " curve is the path that the forward quotes imply."
    errors = charts.by_step({model: of_model["rmse"] for model, of_model in by_model.items()})
    return [
        Figure("Error by step", note, charts.Chart(errors)),
        _means_over_the_steps(metrics[metrics["step"] == "mean"]),
        Figure(
            "Past forecasts",
            f"One from every {every} origins, against what happened.",
            charts.Chart(charts.paths(actual, paths), wide=True),
        ),
        Figure(
            "Error by year",
            "U, by the year of the origin. A bar that points down beats naive.",
            charts.Chart(charts.ratios_by_year(u_by_year(forecasts))),
        ),
    ]


def _means_over_the_steps(means: pd.DataFrame) -> Figure:
    decimals = decimals_for(means["rmse"].max())
    rows = []
    for _, row in means.iterrows():
        errors = [number(row.get(key, math.nan), decimals) for key in ("rmse", "mae", "crps")]
        direction = "" if row["model"] == "naive" else f"{row['mda']:.0%}"
        rows.append([row["model"], *errors, number(row["u"]), direction])
    note = (
        "CRPS is the error of the whole distribution. U is the error over the naive forecast's: below 1 is better. "
        "Direction: moves called right."
    )
    return Figure("Means over the steps", note, header=("model", "RMSE", "MAE", "CRPS", "U", "direction"), rows=rows)


def _contracts(name: str, tables: outlook.Tables) -> list[Figure]:
    metrics = tables["contract_metrics"]
    if metrics.empty:
        return []
    text_columns = 2 if "series" in metrics else 1
    header, rows = contracts_table(metrics, name)
    note = "Each tenor on all of its settled origins. A gap with p under 0.05 is unlikely to be chance."
    figures = [Figure("Contracts", note, header=header, rows=rows, text_columns=text_columns, wide=True)]
    header, rows = quotes_table(metrics, name)
    note = (
        "An error below 1 beats the market. The forecast was on the right side if it lay on the side of the quote on "
        f"which the contract settled. {NO_PROFIT}"
    )
    if rows:
        figures.insert(
            0, Figure("Against the quotes", note, header=header, rows=rows, text_columns=text_columns, wide=True)
        )
    return figures


def _calibration(name: str, tables: outlook.Tables) -> list[Figure]:
    metrics, levels = tables["metrics"], levels_of(tables["forecasts"])
    ours = metrics[(metrics["model"] == name) & (metrics["step"] != "mean")]
    coverage = charts.by_step({f"{level}%": 100 * ours[f"coverage_{level}"] for level in levels}, tuple(levels))
    note = "The share of outcomes inside each interval, in percent. The dashes are the goals."
    figures = [Figure("Coverage", note, charts.Chart(coverage))]
    if not tables["calibration"].empty:
        shares = tables["calibration"].set_index("probability")
        lines = {"step 1": shares["first_step"], f"step {len(ours)}": shares["last_step"]}
        note = "How often the outcome stayed under a level, against the chance that was stated for it, in percent."
        figures.append(
            Figure("Calibration", f"{note} The dashes are the goal.", charts.Chart(charts.calibration(lines)))
        )
    return figures


def _components(table: pd.DataFrame, latest: pd.DataFrame) -> list[Figure]:
    if latest.empty:
        return []
    series = {str(name): component for name, component in outlook.by_date(latest).items()}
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
    chart = charts.Chart(charts.stacked(series), height=0.8 + 0.8 * len(series), rows=len(series))
    header = ("no.", "modes", "group", "period", "% of variance", "entropy")
    return [
        Figure("The latest window", "The components add up to the price.", chart),
        Figure("What each is like", "Medians over the training windows.", header=header, rows=rows, text_columns=3),
    ]


def _learned(losses: pd.DataFrame, learned: str, tuning: pd.DataFrame) -> list[Figure]:
    figures, lines = [], learned.splitlines()
    if curves := {str(name): curve for name, curve in losses.select_dtypes("number").items()}:
        note = "The final fit's loss. It keeps the epoch with the lowest validation loss."
        figures.append(Figure("Training", note, charts.Chart(charts.by_epoch(curves))))
    if not tuning.empty:
        rows = [
            [row["candidate"], f"{row['rmse']:.5g}", "chosen" if row["chosen"] else ""] for _, row in tuning.iterrows()
        ]
        figures.append(Figure("Tuning", "Inside the training span.", header=("candidate", "RMSE", ""), rows=rows))
    if lines:
        note = f"The first {MOST_LINES} lines of learned.txt." if len(lines) > MOST_LINES else ""
        figures.append(Figure("The final fit", note, text="\n".join(lines[:MOST_LINES]), wide=True))
    return figures
