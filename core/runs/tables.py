"""The engine's arrays as the tables of a run folder.

In memory, a table's first column is `series`, whose categories are all the run's targets. The files of a run with one
target lack that column, and so do the tables that users get: `with_series` adds it, and `as_stored` takes it away.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from freight.core.contract.views import Days
from freight.core.engine.contracts import latest_averages
from freight.core.engine.jobs import Job, Workers, or_raise
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.pipeline import Parts
from freight.core.engine.target import Target
from freight.core.evaluation.rows import as_written
from freight.core.evaluation.views import with_newest_views
from freight.core.history.contracts import Contract
from freight.core.history.headlines import read_by
from freight.core.history.market import Quote
from freight.core.store.csv_files import csv_text, write_tables

MOVES = 4  # headlines kept for each direction
ROWS_IN_A_PIECE = 50_000
NAMESAKE = "series "  # in memory, a signal or a part that a run of one target calls "series"


Tables = dict[str, pd.DataFrame]


def joined(by_target: Mapping[str, Mapping[str, pd.DataFrame]]) -> Tables:
    """The targets' tables as one of each kind."""
    tables, names = {}, list(by_target)
    for kind in dict.fromkeys(kind for by_kind in by_target.values() for kind in by_kind):
        each = {name: by_kind[kind] for name, by_kind in by_target.items() if kind in by_kind}
        filled = {name: table for name, table in each.items() if not table.empty} or each
        tables[kind] = table = pd.concat(filled.values(), ignore_index=True).rename(columns={"series": NAMESAKE})
        places = np.repeat([names.index(name) for name in filled], [len(rows) for rows in filled.values()])
        table.insert(0, "series", pd.CategoricalIndex(names, names).take(places))
    return tables


def with_series(stored: Tables, names: Sequence[str]) -> Tables:
    """From the files of a run with these targets. A table that is of all of them together has no such column."""
    of_targets = {kind: table for kind, table in stored.items() if kind != "pooled" and not table.empty}
    if len(names) == 1:
        return stored | joined({names[0]: of_targets})
    return stored | {
        kind: table.astype({"series": pd.CategoricalDtype(list(names))}) for kind, table in of_targets.items()
    }


def as_stored(tables: Mapping[str, pd.DataFrame]) -> Tables:
    """As their files have them."""

    def stored(table: pd.DataFrame) -> pd.DataFrame:
        if "series" not in table:
            return table
        if len(table["series"].cat.categories) > 1 and len(table):
            return table.assign(series=table["series"].cat.categories.take(table["series"].cat.codes.to_numpy()))
        return table.drop(columns="series").rename(columns={NAMESAKE: "series"})

    return {kind: stored(table) for kind, table in tables.items()}


def write_run_tables(folder: Path, tables: Tables, workers: Workers) -> None:
    """A long table is written piece by piece, so that its text is never whole in memory. The workers make that text."""
    tables = as_stored(tables)
    write_tables(folder, {kind: table[:ROWS_IN_A_PIECE] for kind, table in tables.items()})
    jobs = (
        (kind, Job(partial(_csv_rows, table[start : start + ROWS_IN_A_PIECE])))
        for kind, table in tables.items()
        for start in range(ROWS_IN_A_PIECE, len(table), ROWS_IN_A_PIECE)
    )
    for kind, rows in workers.in_order(jobs):
        with (folder / f"{kind}.csv").open("ab") as file:
            file.write(or_raise(rows))


def _csv_rows(table: pd.DataFrame) -> bytes:
    """Without the header."""
    return csv_text(table).removeprefix(csv_text(table[:0])).encode()


def tables_of(tables: Mapping[str, pd.DataFrame], name: str) -> Tables:
    """One target's rows, without its name, and without the signals and parts that only the others have."""
    of_target = {
        kind: table[table["series"] == name].drop(columns="series").reset_index(drop=True)
        if "series" in table
        else pd.DataFrame()
        for kind, table in tables.items()
    }
    return of_target | {
        kind: of_target[kind].dropna(axis=1, how="all")
        for kind in ("series", "parts", "latest_components", "decomposition")
        if kind in of_target
    }


def forecasts_table(rows: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """From each model's forecast rows."""
    tables = [as_written(model, of_model) for model, of_model in rows.items() if len(of_model)]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def crps_table(name: str, rows: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The spec's own under "crps", and a column for each baseline. A comparison averages the rows that it shares."""
    scores = {"crps" if model == name else model: of_model["crps"] for model, of_model in rows.items()}
    return rows[name][["origin", "step"]].assign(**scores)


def outlook_tables(model: str, target: Target, distribution: Distribution, levels: Sequence[int]) -> Tables:
    """The forecast from the last period, which is the distribution's last origin."""
    series, horizon, newest = target.series, target.task.horizon, distribution.at(slice(-1, None))
    steps = {"date": series.next_dates(horizon)[np.newaxis]} | newest.at(slice(None), horizon).columns(levels)
    averages = latest_averages(target, latest_quotes(target), newest.points[0], newest.paths(0), levels)
    return {
        "next": _by_step({"model": model}, series.dates[-1:], steps),
        "averages": with_newest_views(target.history, averages),
    }


def latest_quotes(target: Target) -> dict[Contract, Quote]:
    return target.market.latest_quotes() if target.market else {}


def part_rows(origins: Days, parts: Sequence[Parts], horizon: int) -> pd.DataFrame:
    """A column for each part of the forecasts."""
    names = dict.fromkeys(name for explained in parts for name in explained)
    columns = {name: np.array([explained.get(name, np.zeros(horizon)) for explained in parts]) for name in names}
    return _by_step({}, origins, columns) if columns else pd.DataFrame()


def input_tables(target: Target) -> Tables:
    """The series, and the headlines behind the largest moves of the first signal that reads scores."""
    dates, signals, news = target.series.dates, target.model.inputs.signals, target.history.relevant_news
    series = pd.DataFrame({"date": dates, "target": target.series.first_release, **signals})
    aggregators = target.stages.aggregators if target.stages else ()
    first = next((plugin for plugin in aggregators if plugin.needs_scores), None)
    if news is None or not first:
        return {"series": series, "moving_headlines": pd.DataFrame()}
    index, news = first.signal, read_by(first, news)
    rows = target.series.known_at.searchsorted(news["known_at"].to_numpy())
    move = np.append(np.diff(signals[index], prepend=np.nan), np.nan)[rows]
    candidates = news.assign(row=rows, move=move, push=np.sign(move) * news["score"], size=np.abs(move))
    # In each period, the headline that pushed hardest the way the signal went.
    pushing = candidates.query("push > 0").sort_values(["size", "push"], ascending=False).drop_duplicates("row")
    top = pushing.groupby(pushing["move"] > 0).head(MOVES).sort_values("row")
    shown = {"signal": index, "text": top["written"].str[:300], "score": top["score"], "move": top["move"]}
    return {"series": series, "moving_headlines": pd.DataFrame({"date": dates[top["row"]], **shown})}


def _by_step(leading: Mapping[str, str], origins: Days, columns: Mapping[str, NDArray[Any]]) -> pd.DataFrame:
    """A row for each origin and step. Each column is (origins, horizon)."""
    horizon = next(iter(columns.values())).shape[1]
    place = {"origin": origins.repeat(horizon), "step": np.tile(np.arange(1, horizon + 1), len(origins))}
    return pd.DataFrame({**leading, **place, **{name: column.ravel() for name, column in columns.items()}})
