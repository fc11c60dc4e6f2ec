"""`freight inspect`: how a price file is read, and which of its rows are suspect."""

from typing import Any

import numpy as np

from freight.core.clock import today
from freight.core.history.cutoff import Cutoff
from freight.core.sources.prices import price_table, wanted_rows
from freight.core.sources.read import finished
from freight.core.sources.series import read_series
from freight.core.sources.suspects import suspects_in
from freight.core.spec.file import validated
from freight.core.spec.sources import SeriesSource


def inspect_file(keys: dict[str, Any]) -> dict[str, Any]:
    source = validated(keys, SeriesSource.model_validate, "--set")
    table = wanted_rows(price_table(source), source)
    series, file = read_series(table, source, Cutoff(source.timezone or "UTC"), source.path.name)
    gaps = np.diff(series.dates)
    lines = dict(zip(file.rows["day"].dt.date, file.rows["line"].tolist(), strict=True))
    suspects = suspects_in(finished(series, today()), source.days("accept"), today())
    return {
        "sheet": file.table.grid.sheet,
        "encoding": file.table.grid.encoding,
        "date_column": file.date_column,
        "value_column": file.value_column,
        "frequency": series.frequency,
        "rows": len(series),
        "revisions": len(series.revisions.values) if series.revisions else None,
        "first_date": str(series.dates[0]),
        "first_value": float(series.first_release[0]),
        "last_date": str(series.dates[-1]),
        "last_value": float(series.first_release[-1]),
        "lowest": float(series.first_release.min()),
        "highest": float(series.first_release.max()),
        "longest_gap": f"{gaps.max()} after {series.dates[gaps.argmax()]}" if len(gaps) else None,
        "suspects": [
            {"line": lines[suspect.date], "date": str(suspect.date), "value": suspect.value, "reason": str(suspect)}
            for suspect in suspects
        ],
    }
