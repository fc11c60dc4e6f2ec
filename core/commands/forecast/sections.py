"""Each target's tables this morning, and its part of the note."""

from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.engine.paths.calibration import point_out_few_errors
from freight.core.evaluation.formatting import main_level
from freight.core.history.contracts import Contract, steps_in_use
from freight.core.history.history import UNNAMED
from freight.core.morning.carry_on import row_of_the_fit
from freight.core.morning.causes import Subject, noted
from freight.core.morning.headlines import new_headlines
from freight.core.morning.morning import Morning, TargetForecast
from freight.core.morning.quotes import calls_on, quote_changes, with_days_so_far
from freight.core.report.note.content import Section
from freight.core.runs import ledger
from freight.core.runs.paths import made_by_another_model
from freight.core.runs.tables import Tables, outlook_tables, part_rows
from freight.core.spec.keys import Spec

KNOWN_TO_THE_RUN = 10  # periods before the new ones in published.csv, which show whose series it continues


def section_of(
    run: Path, morning: Morning, name: str, record: pd.DataFrame, unshocked: Section | None = None
) -> Section:
    """Its changes are since the last note, or in a what-if from the `unshocked` forecast. The `record` is of calls."""
    spec, made = morning.replay.spec, morning.made[name]
    target, today, source = made.target.series, made.today, spec.data.targets_by_key[made.today.history.key]
    tables, last_note, row = _tables(spec, made), today.last_note, today.last_note_row
    since = slice(max(0, row_of_the_fit(morning.replay.model.series[name], today.history) - KNOWN_TO_THE_RUN), None)
    tables["published"] = pd.DataFrame({"date": target.dates[since], "target": target.first_release[since]})
    date = None if made.target.tenors else _date_shown(tables["next"], last_note)
    said, before, causes = dict[str, float](), None, pd.DataFrame()
    same_origin = name in morning.last_statuses and morning.last_statuses[name].origin == str(target.dates[-1])
    if unshocked:
        said = {line["period"]: line["forecast"] for line in unshocked.lines}
        before = unshocked.origin, unshocked.latest
    elif row is not None and not same_origin:
        earlier = noted(last_note, target, _periods(tables["averages"], date))
        said = {str(period): value for period, value in earlier.items()}
        before = last_note["origin"].iloc[0], last_note["latest"].iloc[0]
        causes = morning.replay.causes(name, row, earlier, _refitted(run, morning, name)) if earlier else causes
    if len(averages := tables["averages"]):
        if said:
            previous = averages["contract"].map(said).astype(float)
            averages = averages.assign(previous=previous, change=averages["forecast"] - previous)
        averages = with_days_so_far(averages, made.target)
        if "gap" in averages:
            changes = quote_changes(averages, made.target, -2 if row is None else row)
            if unshocked:
                changes = averages["quote"] - unshocked.tables["averages"]["quote"]
            averages = averages.assign(
                quote_change=np.nan if same_origin else changes, call=calls_on(averages, name, record)
            )
        tables["averages"] = averages
    return Section(
        name=name,
        label=source.label_of(spec.name if name == UNNAMED else name),
        frequency=target.frequency,
        unit=source.unit or "",
        sound=name in morning.sound,
        values=pd.Series(target.first_release, pd.DatetimeIndex(target.dates)),
        tables=tables | {"causes": causes},
        ahead=_ahead(made, main_level(tables["next"])),
        date=None if date is None else pd.Timestamp(date),
        said=said,
        before=before,
        headlines=new_headlines(morning, name, row),
    )


def _tables(spec: Spec, made: TargetForecast) -> Tables:
    target, horizon, entries = made.target.series, made.target.task.horizon, made.today.entries
    steps = made.distribution.key_steps  # The run has spoken of those beyond the horizon.
    point_out_few_errors(target, steps[steps <= horizon], horizon)
    tables = outlook_tables(spec.name, made.target, made.distribution, spec.backtest.levels)
    tables |= {"parts": part_rows(target.dates[-1:], made.forecasts.parts[-1:], horizon)}
    return tables | ledger.outcome_tables(entries, target)


def _date_shown(coming: pd.DataFrame, last_note: pd.DataFrame) -> np.datetime64:
    """Where a spec names no contracts, the note shows the last date that the note before it reached too."""
    shared = coming["date"][coming["date"].isin(ledger.of_steps(last_note)["date"])]
    return np.datetime64((shared if len(shared) else coming["date"]).iloc[-1], "D")


def _periods(averages: pd.DataFrame, date: np.datetime64 | None) -> list[Subject]:
    names = averages["contract"][averages["remaining"] > 0] if len(averages) else ()
    return [*filter(None, map(Contract.named, names)), *([] if date is None else [date])]


def _refitted(run: Path, morning: Morning, name: str) -> bool:
    """Since the last note. A run on the same prices, with other settings, has the same date."""
    first = morning.made[name].today.last_note.iloc[0]
    fitted = morning.replay.model.series[name].fitted.origin
    return f"{first['fitted']:%F}" != fitted or made_by_another_model(run, run / "live" / f"{first['origin']:%F}")


def _ahead(made: TargetForecast, level: int) -> pd.DataFrame:
    """By date, up to the end of the last contract: the forecast, its range, and the curve's path."""
    target, distribution = made.target.series, made.distribution
    steps = min(steps_in_use(made.target.tenors, target, made.target.task.horizon), distribution.points.shape[1])
    forecast, lower, upper = (column[0] for column in distribution.at(slice(-1, None), steps).columns([level]).values())
    curve = market.path(len(target) - 1, steps) if (market := made.target.market) else np.nan
    columns = {"forecast": forecast, "lower": lower, "upper": upper, "curve": curve}
    return pd.DataFrame(columns, pd.DatetimeIndex(target.next_dates(steps)))
