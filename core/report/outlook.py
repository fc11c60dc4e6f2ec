"""The parts of a run's report that show its forecast, its signals, and how it was made."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.evaluation.formatting import main_level
from freight.core.report import charts
from freight.core.report.document import Block, Chart, Column, Document, Table, Text
from freight.core.report.fan import fan_by_step
from freight.core.report.formats import day_text, decimals_for, interval_text, number
from freight.core.report.tables import averages_columns, next_columns
from freight.core.runs.record import RunFolder, targets_by_key
from freight.core.runs.schema import Json
from freight.core.spec.location import Location

Tables = Mapping[str, pd.DataFrame]
MOST_TARGETS_DRAWN = 8  # Further ones stand only in the tables, so that the page still opens at once.


def by_date(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_index("date").drop(columns=["series", "hindsight"], errors="ignore")


def units_of(folder: RunFolder) -> dict[str, str]:
    return {name: source.get("unit") or "" for name, source in folder.sources.items()}


def facts(tables: Tables, unit: str) -> Table:
    rows = tables["next"]
    last_date, latest = tables["series"][["date", "target"]].iloc[-1]
    change = rows["forecast"].iloc[-1] - latest
    decimals, level = decimals_for(rows["forecast"].abs().max()), main_level(rows)
    shown = {
        f"Last value, {last_date:%Y-%m-%d}": f"{number(latest, decimals)} {unit}".strip(),
        f"Forecast for {rows['date'].iloc[-1]:%Y-%m-%d}": number(rows["forecast"].iloc[-1], decimals),
        "Change": f"{change / latest:+z.1%}" if latest > 0 else f"{change:+z,.{decimals}f}",
        f"{level}% interval": interval_text(rows.iloc[-1].to_dict(), level, decimals),
    }
    return Table([Column(name, [fact]) for name, fact in shown.items()], style="facts")


def overview_figures(tables: Tables, units: Mapping[str, str]) -> list[Block]:
    """Of several targets."""
    names, dates, *forecasts = next_columns(tables["next"].groupby("series", sort=False, observed=True).tail(1))
    latest = tables["series"].groupby("series", sort=False, observed=True)["target"].last()

    def last_value(name: str) -> str:
        return f"{number(latest[name], decimals_for(abs(latest[name])))} {units[name]}".strip()

    columns = [names, Column("last value", names.values, last_value), replace(dates, text=False), *forecasts]
    note = f"The first {MOST_TARGETS_DRAWN} are drawn below." if len(latest) > MOST_TARGETS_DRAWN else ""
    return [_averages(tables["averages"]), Table(columns, "At the horizon", note, wide=True)]


def _averages(averages: pd.DataFrame) -> Table:
    note = "Of the values already in, and the forecasts for the rest."
    if "quote" in averages and averages["quote"].notna().any():
        note += " The gap is the forecast less the market's quote, and the chance is that of settling above the quote."
        note += " A quote that is older or newer than the forecast gets neither."
    if "untested" in averages and averages["untested"].any():
        note += " Where it says untested, no contract of that tenor has settled in the backtest."
    return Table(averages_columns(averages), "Averages", note, wide=True)


def forecast_figures(tables: Tables, unit: str) -> list[Block]:
    rows, averages = tables["next"], tables["averages"]
    coming = averages[averages["remaining"] > 0] if "step" in averages else pd.DataFrame()
    history = by_date(tables["series"])["target"].iloc[-max(5 * len(rows), 24, *coming.get("published", ())) :]
    note = "Each band should hold the outcome as often as its percentage says."
    if len(coming):
        note += f" A box is the {main_level(rows)}% interval of a contract's average, over its periods."
    if "quote" in coming and coming["quote"].notna().any():
        note += " Dashes are the market's quotes."
    title = f"The periods ahead, in {unit}" if unit else "The periods ahead"
    columns, aside = next_columns(rows), _what_moves_it(tables["parts"], rows)
    return [
        Chart(fan_by_step(history, rows, coming), title, note, wide=True, height=3.3),
        _averages(averages),
        Table(columns, "By date", wide=not aside or len(columns) > 4),
        aside,
    ]


def _what_moves_it(parts: pd.DataFrame, rows: pd.DataFrame) -> Table:
    """The parts of the forecast's last step, the largest first."""
    if parts.empty:
        return Table([])
    last_step = parts.drop(columns=["series", "origin", "step"]).iloc[-1].astype(float)
    moved = last_step[last_step != 0].sort_values(key=abs, ascending=False)
    decimals = decimals_for(rows["forecast"].abs().max())
    columns = [
        Column("part", moved.index, str, text=True),
        Column("adds", moved, lambda part: f"{part:+z,.{decimals}f}"),
    ]
    return Table(columns, "What moves it", f"What each part adds to the last value by {rows['date'].iloc[-1]:%F}.")


def news_figures(tables: Tables) -> list[Block]:
    """The signals, and the headlines behind the largest moves of one of them."""
    signals = {str(name): signal.dropna() for name, signal in by_date(tables["series"]).drop(columns="target").items()}
    if not signals:
        return []
    headlines, marks = tables["moving_headlines"], None
    if len(headlines):
        index = headlines["signal"].iloc[0]
        signals[index] = signals.pop(index)  # The last one gets the marks.
        marks = signals[index].reindex(headlines["date"])
    shown = dict(list(signals.items())[-6:])
    note, height = "Each as it was known at its period's cut-off.", 0.9 + 1.2 * len(shown)
    if len(shown) < len(signals):
        note += f" These are {len(shown)} of the {len(signals):,} in series.csv."
    chart = Chart(charts.stacked(shown, marks), "Signals", note, wide=True, height=height, rows=len(shown))
    if headlines.empty:
        return [chart]
    columns = [
        Column("period", headlines["date"], day_text, text=True),
        Column("headline", headlines["text"].fillna(""), str, text=True),
        Column("score", headlines["score"], "{:+.2f}".format),
        Column("index moved", headlines["move"], "{:+.2f}".format),
    ]
    return [chart, Table(columns, f"The headlines that moved {index} most", wide=True)]


def notices_list(notices: Iterable[str]) -> Document:
    return Document("", [Text(notice, "item") for notice in notices], style="note notices")


def making_figures(spec: Json, rows: dict[str, str]) -> list[Block]:
    """Files go by their names alone: a report is sent to others."""
    data = spec["data"]
    sources: dict[str, Json | None] = {}
    for key, target in list(targets_by_key(data).items())[: 3 * MOST_TARGETS_DRAWN]:
        of = "" if key == "target" else f" of {key.removeprefix('targets.')}"
        sources |= {f"Prices{of}": target, f"Curve{of}": target.get("curve"), f"View{of}": target.get("view")}
    news = (
        {f"News {one['name']}": one for one in data["news"]}
        if isinstance(data["news"], list)
        else {"News": data["news"]}
    )
    sources |= {**news, "Labels": data["labels"], **data["covariates"]}
    files = {name: Location(source["path"]).name for name, source in sources.items() if source and source["path"]}
    table = {**files, **rows, "Seed": str(spec["seed"]), "Made with": f"freight {version('freight-forecast')}"}
    return [Table.of_text(table.items(), "Data"), Table.of_text(stages_in_words(spec["model"]), "Stages")]


def stages_in_words(model: Json) -> list[tuple[str, str]]:
    """Each plugin's kind, and its name with its settings."""
    stages = ((kind, given if isinstance(given, list) else [given]) for kind, given in _shown(model).items())
    return [(kind, _in_words(settings)) for kind, plugins in stages for settings in plugins]


def _in_words(settings: dict[str, Any]) -> str:
    values = {key: json.dumps(value, ensure_ascii=False).replace('"', "") for key, value in settings.items()}
    name, rest = values.pop("use", "saved"), ", ".join(f"{key} {value}" for key, value in values.items())
    return f"{name}: {rest}" if rest else name


def _shown(value: Any) -> Any:
    """Without empty settings, and without the folders of this machine."""
    if isinstance(value, dict):
        return {key: _shown(item) for key, item in value.items() if item not in ([], {}, None)}
    if isinstance(value, list):
        return list(map(_shown, value))
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
