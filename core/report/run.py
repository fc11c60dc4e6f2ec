"""The report of a run, and its summary for the terminal."""

import math
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from freight.core.contract.views import CURVE
from freight.core.evaluation.formatting import levels_of
from freight.core.evaluation.metrics import u_by_year
from freight.core.report import charts, outlook
from freight.core.report.document import Block, Chart, Column, Document, Table, Text
from freight.core.report.formats import decimals_for, number, percent, whole
from freight.core.report.tables import (
    contracts_columns,
    forecast_summary,
    metric_columns,
    pooled_columns,
    quotes_columns,
    steps_columns,
    targets_columns,
    views_columns,
)
from freight.core.report.verdict import NO_PROFIT, about_baselines, hindsight_warning, skipped
from freight.core.runs.record import RunFolder
from freight.core.runs.schema import Json, RunRecord

MOST_PATHS = 60
MOST_LINES = 60  # of what was learned
READING_U = "U is the error over the naive forecast's: below 1 is better."
ABOUT_VIEWS = (
    "A view counts from its date until the next, and is held against each rival at the origins that both have. "
    "Under 1, the view erred less. It is scored as its file has it now: only the ledger shows what was said then."
)


def run_summary(folder: RunFolder, path: Path) -> Document:
    record, tables, spec = folder.record, folder.tables, folder.record.spec
    last = max(target.origins.last for target in record.targets)
    if len(record.targets) == 1:
        extent, columns, more = f"on {record.origins.count:,} origins", steps_columns(tables["metrics"], spec), ""
    else:
        extent, columns = f"of {len(record.targets):,} targets", _by_target(folder)
        more = "The verdict on each target is in the report and in run.json."
    blocks: list[Block] = [
        Table(columns, f"{spec['name']}: backtest {extent}, {record.origins.first} to {last}"),
        Table(contracts_columns(tables["contract_metrics"], spec), "The contracts' averages"),
        Table(quotes_columns(tables["contract_metrics"], spec), "The same against the market's quotes"),
        Table(pooled_columns(tables["pooled"], spec), "The same, pooled over the targets"),
        Table(views_columns(tables["contract_metrics"], spec), "The desk's view"),
        *forecast_summary(tables["next"], tables["averages"]),
        READING_U,
        _warning(record),
        *folder.verdict,
        more,
        f"Saved in {path}. Open {path / 'report.html'}",
    ]
    return Document("", blocks)


def run_page(folder: RunFolder) -> Document:
    record, tables = folder.record, folder.tables
    spec, origins = record.spec, record.origins
    last = tables["series"]["date"].max().date()
    warning = _warning(record)
    made = {"Look-ahead": warning or "Each forecast was made from data cut at its origin."}
    if unscored := skipped(spec["backtest"]["skip"]):
        made["Not scored"] = unscored
    subtitle = f"{'Prices up to' if record.hindsight else 'Forecast from'} {last}, "
    if len(record.targets) == 1:
        subtitle += f"with a backtest on {origins.count:,} origins since {origins.first}"
        facts = Table([]) if record.hindsight else outlook.facts(tables, *outlook.units_of(folder).values())
        sections, made = _one_target(folder), _backtest_facts(folder) | made
    else:
        subtitle += f"for {len(record.targets):,} targets, with a backtest since {origins.first}"
        facts, sections = Table([]), _several_targets(folder)
    sections["How it was made"] = outlook.making_figures(spec, made)
    blocks: list[Block] = [
        Text(warning, "warning"),
        facts,
        Document("", folder.verdict, style="verdict"),
        outlook.notices_list(record.notices),
        *(Document(heading, figures) for heading, figures in sections.items()),
    ]
    return Document(spec["name"], blocks, subtitle)


def _warning(record: RunRecord) -> str:
    return hindsight_warning("This run", record.hindsight) if record.hindsight else ""


def _by_target(folder: RunFolder) -> list[Column]:
    origins = {target.name: target.origins.count for target in folder.record.targets}
    return targets_columns(folder.tables["metrics"], folder.record.spec, origins)


def _backtest_facts(folder: RunFolder) -> dict[str, str]:
    record, dates = folder.record, folder.tables["series"]["date"].dt.date
    origins, refit, skip = record.origins, record.spec["backtest"]["refit"], record.spec["backtest"]["skip"]
    return {
        "Periods": f"{len(dates):,}, from {dates.iloc[0]} to {dates.iloc[-1]}",
        "Backtest": f"{origins.count:,} origins, {origins.first} to {origins.last}",
        "Fits in it": str(1 if refit == "never" else math.ceil((skip + origins.count) / refit)),
        "SHA-256 of prices": next(digest for key, digest in record.hashes.items() if key.startswith("target"))[:16],
    }


def _one_target(folder: RunFolder) -> dict[str, list[Block]]:
    spec, tables, (unit,) = folder.record.spec, folder.tables, outlook.units_of(folder).values()
    return {
        "Forecast": [] if folder.record.hindsight else outlook.forecast_figures(tables, unit),
        "How good it has been": [
            *_backtest(spec, tables, folder.rivals),
            *_contracts(spec, tables),
            *_calibration(spec["name"], tables),
        ],
        "Components": [
            *_components(tables["components"], tables["latest_components"]),
            *_whole_sample(tables["decomposition"], folder.record),
        ],
        "News and covariates": outlook.news_figures(tables),
        "What it learned": _learned(tables["losses"], folder.learned, tables["tuning"]),
    }


def _several_targets(folder: RunFolder) -> dict[str, list[Block]]:
    """All of them in tables, and then the first ones each as a run of its own shows it."""
    record, tables, spec = folder.record, folder.tables, folder.record.spec
    sections = {
        "Forecast": [] if record.hindsight else outlook.overview_figures(tables, outlook.units_of(folder)),
        "How good it has been": [
            Table(_by_target(folder), "By target", f"Means over the steps. {READING_U}", wide=True),
            *_contracts(spec, tables),
        ],
    }
    for target in record.targets[: outlook.MOST_TARGETS_DRAWN]:
        of_target = _one_target(folder.of_target(target))
        verdict = Table([Column("", target.verdict, text=True)], "Verdict", wide=True)
        of_target["How good it has been"].insert(0, verdict)
        sections |= {f"{target.name}: {heading.lower()}": figures for heading, figures in of_target.items()}
    return sections


def _backtest(spec: Json, tables: outlook.Tables, rivals: Sequence[str]) -> list[Block]:
    name, forecasts, metrics = spec["name"], tables["forecasts"], tables["metrics"]
    by_model = metrics[metrics["step"] != "mean"].groupby("model", sort=False)
    actual = outlook.by_date(tables["series"])["target"][forecasts["origin"].min() :]
    every = max(forecasts["step"].max(), forecasts["origin"].nunique() // MOST_PATHS + 1)
    ours = forecasts[forecasts["model"] == name]
    paths = ours[ours["origin"].isin(ours["origin"].unique()[::every])]
    note = f"Root mean squared error. {about_baselines(rivals)}"
    if name != CURVE and CURVE in by_model.groups:
        note += " curve is the path that the forward quotes imply."
    errors = charts.numbered({str(model): rows["rmse"] for model, rows in by_model}, "step", "RMSE")
    past = f"One from every {every} origins, against what happened."
    by_year = "U, by the year of the origin. A bar that points down beats naive."
    return [
        Chart(errors, "Error by step", note),
        _means_over_the_steps(metrics[metrics["step"] == "mean"], spec),
        Chart(charts.paths(actual, paths), "Past forecasts", past, wide=True),
        Chart(charts.ratios_by_year(u_by_year(forecasts)), "Error by year", by_year),
    ]


def _means_over_the_steps(means: pd.DataFrame, spec: Json) -> Table:
    decimals = decimals_for(means["rmse"].max())
    errors = means.reindex(columns=["rmse", "mae", "crps"])
    columns = [
        Column("model", means["model"], str, text=True),
        *(Column(key.upper(), errors[key], lambda error: number(error, decimals)) for key in errors.columns),
        Column("U", means["u"], number),
        Column("direction", means["mda"].where(means["model"] != "naive"), percent),
        *metric_columns(means, spec),
    ]
    note = f"CRPS is the error of the whole distribution. {READING_U} Direction: moves called right."
    return Table(columns, "Means over the steps", note)


def _contracts(spec: Json, tables: outlook.Tables) -> list[Block]:
    quotes = (
        "An error below 1 beats the market. The forecast was on the right side if it lay on the side of the quote on "
        f"which the contract settled. A p is blank where too few separate contracts have settled. {NO_PROFIT}"
    )
    tenors = "Each tenor on all of its settled origins. A gap with p under 0.05 is unlikely to be chance."
    pooled = (
        "One test for each tenor, of the mean over the targets at each origin. Those that track others are left out."
    )
    return [
        Table(pooled_columns(tables["pooled"], spec), "Against the quotes, pooled", pooled, wide=True),
        Table(quotes_columns(tables["contract_metrics"], spec), "Against the quotes", quotes, wide=True),
        Table(views_columns(tables["contract_metrics"], spec), "The desk's view", ABOUT_VIEWS, wide=True),
        Table(contracts_columns(tables["contract_metrics"], spec), "Contracts", tenors, wide=True),
    ]


def _calibration(name: str, tables: outlook.Tables) -> list[Block]:
    metrics, levels = tables["metrics"], levels_of(tables["forecasts"])
    ours = metrics[(metrics["model"] == name) & (metrics["step"] != "mean")]
    coverage = charts.numbered(
        {f"{level}%": 100 * ours[f"coverage_{level}"] for level in levels}, "step", "outcomes inside, %", levels
    )
    note = "The share of outcomes inside each interval, in percent. The dashes are the goals."
    figures: list[Block] = [Chart(coverage, "Coverage", note)]
    if not tables["calibration"].empty:
        shares = tables["calibration"].set_index("probability")
        lines = {"step 1": shares["first_step"], f"step {len(ours)}": shares["last_step"]}
        note = "How often the outcome stayed under a level, against the chance that was stated for it, in percent."
        figures.append(Chart(charts.calibration(lines), "Calibration", f"{note} The dashes are the goal."))
    return figures


def _components(table: pd.DataFrame, latest: pd.DataFrame) -> list[Block]:
    if latest.empty:
        return []
    series = {str(name): component for name, component in outlook.by_date(latest).items()}
    columns = [
        Column("no.", table["component"], str, text=True),
        Column("modes", table["modes"], str, text=True),
        Column("group", table["group"], str, text=True),
        Column("period", table["period"], whole),
        Column("% of variance", table["variance_share"], lambda share: number(100 * share, 1)),
        Column("entropy", table.get("complexity", [math.nan] * len(table)), number),
    ]
    note, height = "The components add up to the price.", 0.8 + 0.8 * len(series)
    return [
        Chart(charts.stacked(series), "The latest window", note, height=height, rows=len(series)),
        Table(columns, "What each is like", "Medians over the training windows."),
    ]


def _whole_sample(table: pd.DataFrame, record: RunRecord) -> list[Block]:
    if table.empty:
        return []
    note = "After the first window, each value is the end of the window up to that period, as the model saw it."
    if "decompose" in record.spec["backtest"]["hindsight"]:
        note = "This used the future: it is one decomposition of all periods, so each value depends on later ones."

    def chart(title: str, columns: str, note: str) -> Chart:
        series = {str(name): values for name, values in outlook.by_date(table).filter(regex=columns).items()}
        height, draw = 0.8 + 0.7 * len(series), charts.stacked(series)
        return Chart(draw, f"{title} over the whole sample", note, height=height, rows=len(series))

    modes = chart("The modes", "mode|residual", note)
    if not record.spec["model"]["regrouper"]:  # Each mode is then a component.
        return [modes]
    return [modes, chart("The components", "component", "Sums of those modes, as the final fit groups them.")]


def _learned(losses: pd.DataFrame, learned: str, tuning: pd.DataFrame) -> list[Block]:
    figures: list[Block] = []
    if curves := {str(name): curve for name, curve in losses.select_dtypes("number").items()}:
        note = "The final fit's loss. It keeps the epoch with the lowest validation loss."
        figures.append(Chart(charts.numbered(curves, "epoch", "loss"), "Training", note))
    if not tuning.empty:
        columns = [
            Column("candidate", tuning["candidate"], str, text=True),
            Column("RMSE", tuning["rmse"], "{:.5g}".format),
            Column("", tuning["chosen"], lambda chosen: "chosen" if chosen else ""),
        ]
        figures.append(Table(columns, "Tuning", "Inside the training span."))
    lines = learned.splitlines()
    note = f"The first {MOST_LINES} lines of learned.txt." if len(lines) > MOST_LINES else ""
    return [*figures, Document("The final fit", [Text("\n".join(lines[:MOST_LINES]), "code")], note, "learned")]
