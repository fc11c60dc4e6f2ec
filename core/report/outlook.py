"""What the reports of a run and of a live forecast share: the forecast, the news, and how it was made."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freight import __version__
from freight.core.engine.inputs import Market
from freight.core.evaluation.formatting import decimals_for, interval_cells, number
from freight.core.history.series import Series
from freight.core.report import charts
from freight.core.report.page import Figure
from freight.core.spec.keys import Spec

BANDS = ("forecast", "80% interval", "95% interval")
MOVES = 4  # headlines shown for each direction


def dated(target: Series) -> "pd.Series[float]":
    return pd.Series(target.values, index=target.dates)


def facts(target: Series, rows: pd.DataFrame) -> dict[str, str]:
    (forecast, interval, _), latest = interval_cells(rows)[-1], target.values[-1]
    change = rows["forecast"].iloc[-1] - latest
    decimals = decimals_for(rows["forecast"].abs().max())
    return {
        f"Last value, {target.dates[-1]}": number(latest, decimals),
        f"Forecast for {rows['date'].iloc[-1]:%Y-%m-%d}": forecast,
        "Change": f"{change / latest:+z.1%}" if latest > 0 else f"{change:+z,.{decimals}f}",
        "80% interval": interval,
    }


def next_table(rows: pd.DataFrame) -> list[list[str]]:
    return [[f"{date:%Y-%m-%d}", *cells] for date, cells in zip(rows["date"], interval_cells(rows), strict=True)]


def averages_table(averages: pd.DataFrame) -> list[list[str]]:
    months = (
        f"{row['month']} ({row['published']} of {row['published'] + row['remaining']} in)"
        for _, row in averages.iterrows()
    )
    return [[month, *cells] for month, cells in zip(months, interval_cells(averages), strict=True)]


def forecast_figures(target: Series, rows: pd.DataFrame, averages: pd.DataFrame, parts: pd.DataFrame) -> list[Figure]:
    history = dated(target).iloc[-max(5 * len(rows), 24) :]
    note = "The outcome should fall in the dark band four times in five, and in the light one nineteen times in twenty."
    figures = [
        Figure("The periods ahead", note, charts.chart(charts.fan(history, rows), wide=True, height=3.3)),
    ]
    aside = []
    if not parts.empty and len(moved := parts.iloc[-1, 2:].astype(float).loc[lambda part: part != 0]):
        decimals = decimals_for(rows["forecast"].abs().max())
        cells = [
            [str(name), f"{part:+z,.{decimals}f}"] for name, part in moved.sort_values(key=abs, ascending=False).items()
        ]
        note = f"What each part adds to the last value by {rows['date'].iloc[-1]:%Y-%m-%d}."
        aside = [Figure("What moves it", note, header=("part", "adds"), rows=cells)]
    figures += [Figure("By date", header=("date", *BANDS), rows=next_table(rows), wide=not aside), *aside]
    if not averages.empty:
        note = "Of the values already in, and the forecasts for the rest of the month."
        figures.append(
            Figure("Monthly averages", note, header=("month", *BANDS), rows=averages_table(averages), wide=True)
        )
    return figures


def news_figures(spec: Spec, market: Market, headlines: pd.DataFrame) -> list[Figure]:
    """The signals, and the headlines behind the largest moves of the first one that reads scores."""
    target = market.target
    signals = {name: pd.Series(signal, index=target.dates).dropna() for name, signal in market.signals.items()}
    index = next((plugin.signal for plugin in spec.model.aggregators if plugin.needs_scores), None)
    if not signals:
        return []
    marks, rows = None, []
    if index:
        signals[index] = signals.pop(index)
        periods = np.searchsorted(target.closes, headlines["day"].to_numpy("datetime64[D]"))
        move = np.append(np.diff(market.signals[index], prepend=np.nan), np.nan)[periods]
        candidates = headlines.assign(
            period=periods, move=move, push=np.sign(move) * headlines["score"], size=np.abs(move)
        )
        # In each period, the headline that pushed hardest the way the index went.
        pushing = candidates.query("push > 0").sort_values(["size", "push"], ascending=False).drop_duplicates("period")
        top = pushing.groupby(pushing["move"] > 0).head(MOVES)
        marks = signals[index].reindex(target.dates[top["period"]])
        rows = [
            [str(target.dates[row["period"]]), row["written"][:300], f"{row['score']:+.2f}", f"{row['move']:+.2f}"]
            for _, row in top.sort_values("period").iterrows()
        ]
    shown = dict(list(signals.items())[-6:])
    chart = charts.chart(charts.stacked(shown, marks), wide=True, height=0.9 + 1.2 * len(shown), rows=len(shown))
    figures = [Figure("Signals", "Each as it was known at its period's cut-off.", chart)]
    if rows:
        header = ("period", "headline", "score", "index moved")
        figures.append(
            Figure(f"The headlines that moved {index} most", header=header, rows=rows, text_columns=2, wide=True)
        )
    return figures


def making_figures(spec: Spec, rows: dict[str, str]) -> list[Figure]:
    """Files go by their names alone: a report is sent to others."""
    data = spec.data
    sources = {"Prices": data.target, "News": data.news, "Labels": data.labels, **data.covariates}
    files = {name: source.path.name for name, source in sources.items() if source}
    settings = _shown(spec.model.model_dump(mode="json", exclude_none=True))
    stages = [
        (kind, own) for kind, given in settings.items() for own in (given if isinstance(given, list) else [given])
    ]
    table = {**files, **rows, "Seed": str(spec.seed), "Made with": f"freight {__version__}"}
    return [
        Figure("Data", rows=list(table.items()), text_columns=2),
        Figure("Stages", rows=[[kind, _in_words(own)] for kind, own in stages], text_columns=2),
    ]


def _in_words(settings: dict[str, Any]) -> str:
    values = {key: json.dumps(value, ensure_ascii=False).replace('"', "") for key, value in settings.items()}
    name, rest = values.pop("use", "saved"), ", ".join(f"{key} {value}" for key, value in values.items())
    return f"{name}: {rest}" if rest else name


def _shown(value: Any) -> Any:
    """Without empty settings, and without the folders of this machine."""
    if isinstance(value, dict):
        return {key: _shown(item) for key, item in value.items() if item not in ([], {})}
    if isinstance(value, list):
        return list(map(_shown, value))
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
