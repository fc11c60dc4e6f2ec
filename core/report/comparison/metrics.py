"""What each metric plugin has measured in all the contests: one table, with a row for each series and tenor."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from freight.core.contract.views import VIEW
from freight.core.evaluation.significance import LEVEL
from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.cells import OF_CONTRACTS
from freight.core.report.document import Column, Document, Table
from freight.core.report.files import file_names
from freight.core.report.tables import metric_cells

POOLED = "all together"
ON_THE_TEST = (
    f"Each figure is a mean of n. With p under {LEVEL}, it is unlikely to differ from zero by chance alone. "
    "The test allows for overlapping origins, and is not adjusted for the number of rows."
)


def metric_tables(standings: Standings) -> Iterator[Table]:
    for place, metric in enumerate(standings.scores[0].contest.metrics, 1):
        if (rows := _rows(standings, metric.column)).empty:
            continue
        columns = [Column(heading, rows[heading].tolist(), text=True) for heading in ("of", "model")]
        columns += [Column(heading, cells.tolist()) for heading, cells in metric_cells(rows, metric.column).items()]
        settings = metric.model_dump(mode="json", exclude={"use", "name"})
        title = ", ".join([metric.column, *(f"{key}: {value}" for key, value in settings.items())])
        meaning = " ".join((type(metric).__doc__ or "").split("\n\n")[0].split())
        note = f"{meaning} {ON_THE_TEST if metric.is_tested else ''}".strip()
        if standings.pooled.filter([metric.column]).count().any():
            note += f' "{POOLED.capitalize()}" leaves out indices and spreads.'
        (name,) = file_names([f"metric {place} {metric.column}"])
        yield Table(columns, f"{title:.200}.", note, wide=True, style=OF_CONTRACTS, name=name)


def metrics_summary(standings: Standings, folder: Path) -> Document:
    """For the terminal, where only the metrics were asked for."""
    tables = list(metric_tables(standings))
    nothing = "" if tables else "The metrics have no value here. Some need contracts with fresh quotes."
    return Document("", [*tables, nothing, f"Saved in {folder}. Open {folder / 'report.html'} for the other scores."])


def _rows(standings: Standings, column: str) -> pd.DataFrame:
    """Those that have a value, each with what it is `of`. Of the baselines, only a desk's view is shown."""
    rows = []
    for scores in standings.scores:
        contest, shown = scores.contest, [*scores.contest.models, VIEW]
        whole = [row | {"of": contest.name or "dates"} for row in scores.table.reset_index().to_dict("records")]
        by_tenor = [row | {"of": _listed(contest.name, row["tenor"])} for row in scores.by_contract.to_dict("records")]
        rows += [row for row in (*whole, *by_tenor) if row["model"] in shown]
    for row in standings.pooled.to_dict("records"):
        rows.append(
            row | {"of": _listed(POOLED, f"horizon {row['horizon']}" if "horizon" in row else "", row["tenor"])}
        )
    return pd.DataFrame([row for row in rows if pd.notna(row.get(column))])


def _listed(*words: str) -> str:
    return ", ".join(filter(None, words))
