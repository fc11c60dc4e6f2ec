"""The report of a live forecast."""

from collections.abc import Mapping

import pandas as pd

from freight.core.evaluation.formatting import decimals_for, number
from freight.core.report import outlook
from freight.core.report.page import Figure, Page, Report
from freight.core.runs.schema import SavedModel, SavedSeries
from freight.core.runs.tables import joined


def forecast_report(
    saved: SavedModel,
    tables: Mapping[str, Mapping[str, pd.DataFrame]],
    changes: Mapping[str, list[str]],
    alarms: list[str],
    notices: list[str],
) -> Report:
    """The tables and the changes are by target."""
    origin = f"{max(own['next']['origin'].iloc[0] for own in tables.values()):%Y-%m-%d}"
    first, facts, verdict = saved.series[0], {}, []
    if len(saved.series) == 1:
        unit = outlook.unit_of(saved.spec)
        sections, facts = _one_target(tables[first.name], unit), outlook.facts(tables[first.name], unit)
        verdict = _sentences(first, changes[first.name])
    else:
        units = {series.name: outlook.unit_of(saved.spec, series.key) for series in saved.series}
        sections = {"Forecast": outlook.overview_figures(joined(tables), units)}
        for series in saved.series[: outlook.MOST_TARGETS_DRAWN]:
            own = _one_target(tables[series.name], units[series.name])
            own["Forecast"].insert(
                0, Figure("In short", rows=[[own] for own in _sentences(series, changes[series.name])], wide=True)
            )
            sections |= {f"{series.name}: {heading.lower()}": figures for heading, figures in own.items()}
    made = {"Model fitted at": max(own.fit.origin for own in saved.series), "Prices up to": origin}
    sections["How it was made"] = outlook.making_figures(saved.spec, made)
    return Report.of(Page(saved.spec["name"], f"Forecast from {origin}", verdict, sections, alarms, facts, notices))


def _one_target(tables: Mapping[str, pd.DataFrame], unit: str) -> dict[str, list[Figure]]:
    return {
        "Forecast": outlook.forecast_figures(tables, unit),
        "Earlier forecasts": [
            *_track_record("The ledger against what happened", tables["scored"], "step"),
            *_track_record("The ledger's contracts against their averages", tables["settled"], "tenor"),
        ],
        "News and covariates": outlook.news_figures(tables),
    }


def _sentences(series: SavedSeries, changes: list[str]) -> list[str]:
    return [*filter(None, [" ".join(changes)]), *(f"In its backtest, {sentence}" for sentence in series.verdict[:2])]


def changes_since(ledger: pd.DataFrame, rows: pd.DataFrame, scored: pd.DataFrame, price: float) -> list[str]:
    """What has changed between the ledger's last forecast and these rows, and how the earlier ones have done."""
    earlier = ledger[ledger["origin"] < rows["origin"].iloc[0]]
    if earlier.empty:
        return []
    last = earlier[earlier["origin"] == earlier["origin"].max()]

    def shown(value: float) -> str:
        return number(value, decimals_for(abs(price)))

    origin, then = last.iloc[0][["origin", "latest"]]
    sentences = [f"Since the forecast from {origin:%Y-%m-%d}, the price went from {shown(then)} to {shown(price)}."]
    for _, row in scored[scored["origin"] == origin].tail(1).iterrows():
        inside = "inside" if row["lower_80"] <= row["actual"] <= row["upper_80"] else "outside"
        said = f"For {row['date']:%Y-%m-%d} it had said {shown(row['forecast'])}"
        sentences.append(f"{said}; the outcome is {inside} its 80% interval.")
    for _, row in last.merge(rows, on="date", suffixes=("_then", "")).tail(1).iterrows():
        move = f"from {shown(row['forecast_then'])} to {shown(row['forecast'])}"
        sentences.append(f"The forecast for {row['date']:%Y-%m-%d} moves {move}.")
    if len(scored):
        rmse, naive, covered = _errors(scored)
        sentences.append(
            f"So far {len(scored):,} of the ledger's values can be scored: RMSE {shown(rmse)}, against {shown(naive)} "
            f"for the naive forecast, and {covered:.0%} inside the 80% interval."
        )
    return sentences


def _errors(scored: pd.DataFrame) -> tuple[float, float, float]:
    """Our RMSE, the naive forecast's, and the share of outcomes inside the 80% interval."""
    names = ("forecast", "naive" if "naive" in scored else "latest")  # A contract's naive forecast is an average.
    ours, naive = (float(((scored[name] - scored["actual"]) ** 2).mean() ** 0.5) for name in names)
    return ours, naive, scored["actual"].between(scored["lower_80"], scored["upper_80"]).mean()


def _track_record(title: str, scored: pd.DataFrame, by: str) -> list[Figure]:
    """A row for each step, or for each tenor."""
    if scored.empty:
        return []
    groups = [(name, len(own), *_errors(own)) for name, own in scored.groupby(by)]
    decimals = decimals_for(max(naive for *_, naive, _ in groups))
    rows = [
        [str(name), str(count), number(ours, decimals), number(naive, decimals), f"{covered:.0%}"]
        for name, count, ours, naive, covered in groups
    ]
    return [Figure(title, header=(by, "forecasts", "RMSE", "naive RMSE", "in the 80% interval"), rows=rows, wide=True)]
