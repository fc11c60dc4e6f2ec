"""`freight compare`: scores the sides on the forecasts that they share, and writes the folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from freight.core.commands.compare.sides import read_sides
from freight.core.commands.comparisons import Comparison
from freight.core.contract.errors import InputError
from freight.core.contract.events import EventLog, send
from freight.core.evaluation.formatting import listed
from freight.core.evaluation.shared import (
    all_sides,
    contests_of,
    files_among,
    point_out_the_implausible,
    shared_forecasts,
)
from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.metrics import metrics_summary
from freight.core.report.files import file_names
from freight.core.spec.file import validated
from freight.core.spec.keys import Backtest
from freight.core.spec.sources import ForecastSource
from freight.core.store.folder import output_folder, writing

METRICS = "backtest.metrics"


def compare_sources(sources: Sequence[object], keys: Mapping[str, Any], out: Path | None, log: EventLog) -> Comparison:
    """The `keys` say how to read the files, but for the one that lists metrics in place of the runs' own."""
    for key in keys:
        if key != METRICS and key not in ForecastSource.model_fields:
            of_files = ", ".join(name for name in ForecastSource.model_fields if name != "path")
            raise InputError(f'--set: there is no key "{key}". There is {METRICS}, and for files {of_files}.')
    sides, runs = read_sides(sources, {key: value for key, value in keys.items() if key != METRICS})
    if METRICS in keys:
        metrics = list(validated({"metrics": keys[METRICS]}, Backtest.model_validate, "--set").metrics)
    else:
        metrics = runs.metrics()
    rivals = runs.rivals
    shared = shared_forecasts(all_sides(sides))
    names = list(shared["side"].unique())
    folder = output_folder(
        out, file_names([" vs ".join(names[:3] if names[1:] else [*names, "baselines"])])[0], "compare", Path()
    )
    contests = [
        replace(contest, follows_others=contest.labels["series"] in runs.sums, rivals=rivals, metrics=metrics)
        for contest in contests_of(shared, list(runs.series))
    ]
    standings = Standings.of(contests, also=[{"series": name, "tenor": ""} for name in runs.series])
    point_out_the_implausible(standings, files_among(shared))
    title = f"{listed(names):.150}"
    with writing(folder, "compare") as draft:  # What was left out belongs in a paper, so the notices are its preface.
        result = Comparison.written(draft, folder, title, standings, log.notices, preface=log.notices, sections={})
    send("freight_finished", folder=folder)
    return replace(result, summary=metrics_summary(standings, folder)) if keys.get(METRICS) else result
