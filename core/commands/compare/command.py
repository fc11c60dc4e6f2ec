"""Compares the sides on what they share, says what was left out, and writes the folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.commands.compare.outcomes import scorable
from freight.core.commands.compare.shared import Shared, contest_of, shared_forecasts
from freight.core.commands.compare.sides import Side, read_sides
from freight.core.commands.comparisons import Comparison
from freight.core.contract.errors import InputError
from freight.core.contract.events import EventLog, notice, send
from freight.core.evaluation.contest import Contest
from freight.core.evaluation.formatting import levels_of, listed
from freight.core.evaluation.rows import as_written
from freight.core.evaluation.standings import Standings, labelled
from freight.core.report.files import file_names
from freight.core.store.folder import output_folder, writing

NOT_SHARED = "not shared by the others"


def compare_sources(sources: Sequence[object], keys: Mapping[str, Any], out: Path | None, log: EventLog) -> Comparison:
    sides, outcomes = read_sides(sources, keys)
    if len(sides) < 2:
        raise InputError("A comparison needs two sets of forecasts at least: run folders, ledgers or CSV files.")
    files = {name: side for name, side in sides.items() if not side.baselines}
    shared = list(shared_forecasts(sides, outcomes))
    if not shared and (shared := list(shared_forecasts(files, outcomes))):
        runs = listed([name for name in sides if name not in files])
        notice(f"{runs} gave only the outcomes, since no backtest covers the origins that the files share.")
        sides = files
    if not shared:
        raise InputError(_nothing_shared(sides))
    folder = output_folder(out, file_names([" vs ".join(list(sides)[:3])])[0], "compare", Path())
    for name, side in sides.items():
        _point_out_left_out(name, side, shared)

    hindsight = {name: side.hindsight for name, side in sides.items()}
    has_tenors = any(common.subject.tenor for common in shared)
    contests, forecasts = [], []
    for common in shared:
        series, tenor = common.subject
        labels = {"series": series} if len(outcomes.series) > 1 else {}
        if has_tenors:
            labels["tenor"] = tenor
        contests.append(contest_of(common, labels, outcomes, hindsight))
        forecasts.append(_forecast_rows(contests[-1]))
    standings = Standings.of(contests)
    _point_out_the_implausible(standings, list(files))
    title = f"{listed(list(sides)):.150}"
    rows = pd.concat(forecasts, ignore_index=True)
    with writing(folder, "compare") as draft:  # What was left out belongs in a paper, so the notices are its preface.
        result = Comparison.written(
            draft, folder, title, standings, rows, log.notices, preface=log.notices, sections={}
        )
    send("freight_finished", folder=folder)
    return result


def _point_out_left_out(name: str, side: Side, shared: Sequence[Shared]) -> None:
    tables = [common.models[name].reset_index() for common in shared if name in common.models]
    kept = pd.concat(tables) if tables else side.rows[:0]
    reasons = side.rows["reason"].value_counts().to_dict()
    reasons[NOT_SHARED] = reasons.pop("", 0) - len(kept)
    if len(kept) < len(side.rows):
        why = listed([f"{count:,} {reason}" for reason, count in reasons.items() if count])
        lost = _nothing_left_for(side.rows, kept)
        notice(
            f"{name}: {len(side.rows) - len(kept):,} of its {len(side.rows):,} forecasts were left out: {why:.600}. "
            f"That leaves {_origins(kept):,} of its {_origins(side.rows):,} origins{lost}."
        )
    for level in levels_of(kept):
        lacking = int(kept[[f"lower_{level}", f"upper_{level}"]].isna().any(axis=1).sum())
        if 0 < lacking < len(kept):
            notice(f"{name}: {lacking:,} of its forecasts lack a {level}% bound, so their tables leave that level out.")
    if "replayed" in kept and (replayed := int(kept["replayed"].sum())):
        notice(
            f"{name}: {replayed:,} of the {len(kept):,} forecasts that count were entered when the next value could "
            "be known, as with --as-of. Those are no live record."
        )


def _point_out_the_implausible(standings: Standings, files: list[str]) -> None:
    """Nothing can audit a file's forecasts, so all that can be done is to doubt them."""
    ratios = standings.column("u")
    best_known = ratios.drop(files, errors="ignore").min()
    for name in files:
        if name in ratios.index and (ratios.loc[name] < best_known / 2).any():
            notice(
                f"{name} has less than half the error of every run and baseline here, which is rare without "
                "look-ahead. Check that each of its forecasts knew nothing later than its origin."
            )


def _origins(rows: pd.DataFrame) -> int:
    return len(rows.drop_duplicates(["series", "origin"]))


def _nothing_left_for(rows: pd.DataFrame, kept: pd.DataFrame) -> str:
    """The end of a sentence, which names the series and the tenors of which no forecast was kept."""
    usable = scorable(rows)
    lost = [
        value or "dates" for key in ("series", "tenor") for value in usable[key].unique() if value not in set(kept[key])
    ]
    return f", and nothing for {listed(lost):.300}" if lost and len(kept) else ""


def _nothing_shared(sides: Mapping[str, Side]) -> str:
    lines = ["These have no forecast of the same value from the same origin, so there is nothing to compare."]
    for name, side in sides.items():
        if len(usable := scorable(side.rows)):
            kinds = listed([tenor or "dates" for tenor in usable["tenor"].unique()])
            first, last = usable["origin"].min(), usable["origin"].max()
            lines.append(f"{name} has forecasts of {kinds:.100}, from the origins {first:%F} to {last:%F}.")
        else:
            lines.append(f"{name} has none that can be scored: most are {side.rows['reason'].mode()[0]}.")
    return "\n".join([*lines, "A run folder stands for its backtest. For its live forecasts, name its ledger.csv."])


def _forecast_rows(contest: Contest) -> pd.DataFrame:
    table = pd.concat(as_written(name, entry.rows[0]) for name, entry in contest.entries.items())
    return labelled(table.drop(columns="tenor", errors="ignore"), contest)
