"""The one check of values, applied to all that a run or a morning uses. It asks no model."""

import datetime as dt
import json
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.history.history import History
from freight.core.history.series import Series
from freight.core.sources.curves.faults import odd_quotes, quote_moves
from freight.core.sources.curves.pairing import frozen_since, odd_months
from freight.core.sources.suspects import MISSING_MARKS, MOST_LISTED, Suspect, first_day_used, in_lines, suspects_in
from freight.core.spec.keys import Spec
from freight.core.spec.sources import TargetSource


@dataclass(frozen=True)
class SuspectRows:
    """The suspects of one series or curve."""

    name: str  # of it, for messages
    key: str  # of its source in the spec
    suspects: Sequence[Suspect]
    series: str | None = None  # its name in a long table

    def without(self, rows: Container[tuple[dt.date, float]]) -> "SuspectRows":
        return replace(self, suspects=[row for row in self.suspects if (row.date, row.value) not in rows])

    @property
    def problem(self) -> str:
        return in_lines([f"{self.name}: {suspect}" for suspect in self.suspects])

    @property
    def settings(self) -> dict[str, list[str]]:
        """What settles it, by key. Nothing but this series is touched."""
        days = list(dict.fromkeys(dated(suspect.date, self.series) for suspect in self.suspects))[:MOST_LISTED]
        keys = ("accept", "drop") if all(suspect.one_row for suspect in self.suspects) else ("accept",)
        return dict.fromkeys(keys, days)

    @property
    def advice(self) -> str:
        settings = {key: f"`{key}: [{', '.join(days)}]`" for key, days in self.settings.items()}
        drop = f"{settings['drop']}, " if "drop" in settings else ""
        return (
            f"Correct the file, or leave rows out with {drop}`start` or `end`. "
            f"If the values are real, set {settings['accept']}."
        )


@dataclass(frozen=True)
class Freeze:
    """A target that repeats itself while its curve moves, or the other way round."""

    name: str
    key: str
    since: dt.date
    other: str

    @property
    def problem(self) -> str:
        return f"Frozen prices: {self.name} only repeats itself from {self.since} on, while {self.other} has moved."


class SuspectError(InputError):
    """The morning words its own remedies from the findings."""

    def __init__(self, findings: Sequence[SuspectRows]) -> None:
        told = (f"{finding.key}: {finding.problem}\n{finding.advice}" for finding in findings)
        super().__init__("\n".join(told).removeprefix(f"{findings[0].key}: "), findings[0].key)
        self.findings = findings


def dated(day: object, series: str | None) -> str:
    """An entry of `accept`, `drop` or `closed`, as a spec writes it."""
    if not series:
        return str(day)
    return f"{{{series if series.isidentifier() else json.dumps(series, ensure_ascii=False)}: {day}}}"


def findings_in(
    spec: Spec, history: History, today: np.datetime64, judged_until: np.datetime64 | None = None
) -> list[SuspectRows]:
    """In all that a forecast from the target's last row uses. `today` is the latest date that a value can have.

    A morning gives the date up to which the prices have been judged before. Every later jump is new to it.
    """
    source, known = spec.data.targets_by_key[history.key].for_series(history.name), history.at(-1)
    found = [target_finding(history.target, known, source, today, judged_until)]
    if known.curve and source.curve:
        accepted, series = source.curve.days("accept"), source.in_table(history.name)
        # A wrong quote would be named twice if it is its month's last.
        suspects = odd_quotes(known.curve, known.target, accepted, judged_until) or [
            suspect for suspect in odd_months(known.curve, known.target) if suspect.date not in accepted
        ]
        name = f"{series} ({known.curve.name})" if series else known.curve.name
        found.append(SuspectRows(name, f"data.{history.key}.curve", suspects, series))
    for name, covariate in known.covariates.items() if source.reads_covariates else ():
        suspects = suspects_in(covariate, spec.data.covariates[name].days("accept", name), judged_until=judged_until)
        ignored = _restarts(covariate) if suspects else set()
        used = [row for row in suspects if row.date >= first_day_used(known.target) and row.date not in ignored]
        found.append(SuspectRows(covariate.name, f"data.covariates.{name}", used))
    return [finding for finding in found if finding.suspects]


def target_finding(
    target: Series,
    history: History,
    source: TargetSource,
    today: np.datetime64,
    judged_until: np.datetime64 | None = None,
) -> SuspectRows:
    """`target` is the history's, or the faster series whose means it has."""
    beside, read_at = quote_moves(history.curve, target) if history.curve else None, history.target.known_at[-1]
    suspects = suspects_in(
        target, source.days("accept"), today, read_at=read_at, judged_until=judged_until, beside=beside
    )
    return SuspectRows(target.name, f"data.{history.key}", suspects, source.in_table(history.name))


def freezes_in(spec: Spec, history: History) -> Iterator[Freeze]:
    """A forecast can still be made, as it can from prices that are late."""
    source, target = spec.data.targets_by_key[history.key], history.target
    if (curve := history.at(-1).curve) and source.curve:
        of_target, of_curve = frozen_since(curve, target)
        if of_target and of_target not in source.days("accept", history.name):
            yield Freeze(target.name, f"data.{history.key}", of_target, curve.name)
        if of_curve and of_curve not in source.curve.days("accept", history.name):
            yield Freeze(curve.name, f"data.{history.key}.curve", of_curve, target.name)


def _restarts(covariate: Series) -> set[dt.date]:
    """The dates of the jumps that a covariate makes by its nature, as the days to an expiry do.

    They last, and three of them are at least a third as large and such as no price makes.
    """
    values, lasting = covariate.first_release, [jump for jump in covariate.jumps if not jump.back]
    moves = np.abs(np.diff(values))
    amounts = sorted(moves[jump.row - 1] for jump in lasting if jump.impossible)
    limit = 3 * amounts[-3] if len(amounts) >= 3 else 0
    rows = (jump.odd_rows[0] for jump in lasting if moves[jump.row - 1] < limit)
    return {covariate.dates[row].item() for row in rows if values[row] not in MISSING_MARKS}
