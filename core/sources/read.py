"""Reads all of a spec's files into a history for each target."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, PluginError, located
from freight.core.contract.events import notice, timed
from freight.core.contract.frequency import Frequency
from freight.core.history.contracts import steps_to_reach
from freight.core.history.cutoff import Cutoff
from freight.core.history.history import Histories, History
from freight.core.history.series import FROM_THE_START, Series
from freight.core.sources.averaging import averaged
from freight.core.sources.checks import SuspectError, findings_in, target_finding
from freight.core.sources.curves.read import curve_table, read_curve
from freight.core.sources.curves.views import with_views
from freight.core.sources.labels import read_labels
from freight.core.sources.news import read_news
from freight.core.sources.preparation import prepare_labels, prepare_news
from freight.core.sources.prices import price_table, wanted_rows
from freight.core.sources.series import read_series
from freight.core.sources.sums import check_names_of_parts, with_sums
from freight.core.sources.suspects import first_day_used, in_lines
from freight.core.sources.table import FileTable, Habits, folded
from freight.core.spec.combination import TooManyPathsError, check_size_of_paths
from freight.core.spec.keys import LONGEST_HORIZON, Spec
from freight.core.spec.sources import MOST_TARGETS, SeriesSource, TargetSource

Reader = Callable[[Spec], Histories]
Failures = dict[str, InputError | PluginError]  # by target
Files = dict[str, Habits]  # by key under `data`


def reading_once(today: np.datetime64) -> Reader:
    """A reader for many variants of one spec. It refuses suspect rows."""
    known: dict[str, Histories] = {}

    def read(spec: Spec) -> Histories:
        if (key := f"{spec.sources.model_dump_json()} {spec.backtest.cutoff}") not in known:
            known[key] = _checked_histories(spec, today)
        return known[key]

    return read


def _checked_histories(spec: Spec, today: np.datetime64) -> Histories:
    """One error tells what is wrong with all the targets."""
    failures: Failures = {}
    histories = read_histories(spec, today, {}, failures)
    found = (finding for history in histories.values() for finding in findings_in(spec, history, today))
    findings = list({(finding.key, finding.series): finding for finding in found}.values())  # Covariates are shared.
    # The series of a long table may share one error, too.
    errors = list({str(error): error for error in failures.values() if isinstance(error, InputError)}.values())
    if not (errors := errors + ([SuspectError(findings)] if findings else [])):
        check_names_of_parts(spec, histories)
        return with_views(spec, with_sums(spec, histories), today, {})
    others = [f"{error.key}: {error}" for error in errors[1:]]
    raise InputError(in_lines([str(errors[0]), *others]), errors[0].key) if others else errors[0]


@timed("read")
def read_histories(
    spec: Spec, today: np.datetime64, earlier: Mapping[str, Files], failures: Failures | None = None
) -> Histories:
    """`earlier` has, by target, the habits of the files that a run read. They settle what today's leave open.

    With `failures`, a target that cannot be read is left out, and its error is put there under its name or its key.
    The sums, which have no files, are still to be added.
    """
    reading, histories = _Reading(spec, today, earlier, failures), dict[str, History]()
    for key, source in spec.data.targets_by_key.items():
        with reading.of(key, key):
            for history in () if source.is_sum else reading.targets(key, source, room=MOST_TARGETS - len(histories)):
                if histories.setdefault(history.name, history) is not history:
                    raise InputError(f'two targets are called "{history.name}". Give one of them another name.')
    used_from = min((first_day_used(history.target) for history in histories.values()), default=FROM_THE_START)
    fastest = max((history.target.frequency.rules.year for history in histories.values()), default=0)
    timed_for_others = (reading.as_others_see_it(history, fastest) for history in histories.values())
    return {history.name: reading.with_shared_files(history, used_from) for history in timed_for_others}


@dataclass(frozen=True)
class _Reading:
    """Each file is read once, however many targets it serves."""

    spec: Spec
    today: np.datetime64
    earlier: Mapping[str, Files]
    failures: Failures | None
    tables: dict[str, FileTable] = field(default_factory=dict)
    shared: dict[Cutoff, History] = field(default_factory=dict)  # the first target's history with each cut-off

    @contextmanager
    def of(self, name: str, key: str) -> Iterator[None]:
        """Report errors raised inside against this target, and this key under `data`."""
        try:
            with located(f"data.{key}"):
                yield
        except InputError as error:
            if self.failures is None or isinstance(error, TooManyPathsError):
                raise
            self.failures[name] = error

    def targets(self, key: str, source: TargetSource, room: int) -> list[History]:
        """`room` is for how many more the limit allows."""
        whole, cutoff = self._table(source), self.spec.cutoff_for(source)
        if (count := whole.count_of(source.series) if source.series else 1) > room:
            raise InputError(
                f"the {count:,} series of {whole.path} take the spec past the limit of {MOST_TARGETS:,} targets. "
                "Choose rows with `where`, or divide the series between several specs."
            )
        tables = whole.split(source.series) if source.series else {key.removeprefix("targets."): whole}
        with located(f"data.{key}.curve"):
            curves = _curve_tables(source, list(tables))
        read: Histories = {}
        seen: Habits = {}
        # The longest series shows best how the file writes its dates and numbers.
        for name in sorted(tables, key=lambda name: -len(tables[name].rows)):
            shown = source.path.name if name == key else f"{source.label_of(name)} ({source.path.name})"
            with self.of(name, key):
                settings = source.for_series(name)
                rows, habits = self._series(tables[name], settings, cutoff, shown, seen | self._habits(name, key))
                seen = {way: habits[way] for way in ("date_order", "decimal") if way in habits} | seen
                if (source.curve or source.view) and not self.earlier:
                    _refuse_unclear_weeks(rows)
                target = averaged(rows, Frequency(source.average), cutoff) if source.average else rows
                self._check_paths(target, max(len(self.spec.data.targets_by_key) - 1, MOST_TARGETS - room) + count)
                history = History(finished(target, self.today), files={key: habits}, name=name, key=key, cutoff=cutoff)
                history = replace(history, keywords=source.include)
                history = self._with_curve(history, curves[name], settings) if name in curves else history
                if source.average and (finding := target_finding(rows, history, settings, self.today)).suspects:
                    raise SuspectError([finding])  # A mean would hide a wrong row.
                read[name] = history
        return [read[name] for name in tables if name in read]

    def _check_paths(self, target: Series, targets: int) -> None:
        """The spec has at least so many targets. A morning's were counted by its run."""
        if not self.earlier:
            backtest = self.spec.backtest
            steps = steps_to_reach(backtest.contracts, target, backtest.horizon or target.frequency.rules.horizon)
            check_size_of_paths(targets, min(steps, LONGEST_HORIZON))

    def _habits(self, name: str, key: str) -> Habits:
        return self.earlier.get(name, {}).get(key, {})

    def _table(self, source: SeriesSource) -> FileTable:
        if (file := source.model_dump_json(include={"path", "sheet", "encoding"})) not in self.tables:
            self.tables[file] = price_table(source)
        return wanted_rows(self.tables[file], source)

    def _series(
        self,
        table: FileTable,
        source: SeriesSource,
        cutoff: Cutoff,
        name: str,
        earlier: Habits,
        used_from: np.datetime64 = FROM_THE_START,
    ) -> tuple[Series, Habits]:
        found, file = read_series(replace(table, earlier_habits=earlier, habits={}), source, cutoff, name, used_from)
        facts = {"sha256": table.sha256, "frequency": found.frequency, "stamped": found.stamped or ""}
        return found, file.table.habits | facts

    def _with_curve(self, history: History, table: FileTable, source: TargetSource) -> History:
        assert source.curve
        key = f"{history.key}.curve"
        table = replace(table, earlier_habits=self._habits(history.name, key), habits={})
        with located(f"data.{key}"):
            curve = read_curve(table, source.curve, history.target, history.cutoff, self.today)
        if source.end:  # Or the forecast from that day would be shown beside its contracts' last quotes.
            end = history.cutoff.on(np.array([source.end], "datetime64[D]"))[0]
            curve = curve.as_of(max(end, history.target.known_at[-1]))
        return replace(history, curve=curve, files=history.files | {key: table.habits | {"sha256": table.sha256}})

    def as_others_see_it(self, history: History, fastest: int) -> History:
        """`fastest` is the most periods that any target has in a year. A morning goes by what its run decided."""
        target, key, rules = history.target, history.key, history.target.frequency.rules
        is_dated = self.spec.data.targets_by_key[key].released or target.stamped == "end"
        is_late = rules.months and rules.year < fastest and not is_dated
        seen = self._habits(history.name, key).get("seen") or ("late" if is_late else "at once")
        files = history.files | {key: history.files[key] | {"seen": seen}}
        return replace(history, target=replace(target, may_come_late=seen == "late"), files=files)

    def with_shared_files(self, history: History, used_from: np.datetime64) -> History:
        """The covariates, the news and the labels. When they count as known depends on the target's cut-off."""
        if history.cutoff not in self.shared:
            self.shared[history.cutoff] = self._read_shared_files(
                history.name, history.target, history.cutoff, used_from
            )
        shared = self.shared[history.cutoff]
        if history.target.may_begin_weeks and any(covariate.ahead for covariate in shared.covariates.values()):
            notice(
                f"{history.target.name} is weekly and dated Sunday or Monday, and each date is read as its week's end. "
                "If it is the start, set `stamped: start`, or the values known ahead are those of the week before."
            )
        files = history.files | shared.files
        return replace(history, covariates=shared.covariates, news=shared.news, labels=shared.labels, files=files)

    def _read_shared_files(self, name: str, target: Series, cutoff: Cutoff, used_from: np.datetime64) -> History:
        sources, covariates, files = self.spec.sources, {}, {}
        news = labels = None
        for covariate, source in sources.covariates.items():
            with located(f"data.{(key := f'covariates.{covariate}')}"):
                table, earlier = self._table(source), self._habits(name, key)
                covariates[covariate], files[key] = self._series(
                    table, source.for_series(covariate), cutoff, source.path.name, earlier, used_from
                )
        if sources.news:
            tables = []
            for key, given in sources.news_by_key.items():
                with located(f"data.{key}"):
                    rows, sha256, habits = read_news(given, cutoff, self._habits(name, key))
                    tables.append(prepare_news(rows, given).assign(source=given.called))
                files[key] = habits | {"sha256": sha256}
            news = pd.concat(tables).sort_values("known_at", kind="stable", ignore_index=True)
        if sources.labels:
            with located("data.labels"):
                labels, sha256 = read_labels(sources.labels, cutoff)
                labels = prepare_labels(labels, sources.cleaning)
                files["labels"] = {"sha256": sha256}
        return History(target, covariates, news, labels, files, cutoff=cutoff)


def _curve_tables(source: TargetSource, names: list[str]) -> dict[str, FileTable]:
    """By target. Of a long table's series, only those that the curve's file names have one."""
    if not source.curve:
        return {}
    whole = curve_table(source.curve)
    if not (column := source.curve.series or source.series):
        return dict.fromkeys(names, whole)
    named = {folded(name): table for name, table in whole.split(column).items()}
    if not (tables := {name: named[folded(name)] for name in names if folded(name) in named}):
        raise InputError(f'{whole.path} names none of the targets ({", ".join(names):.200}) under "{column}".')
    if missing := [name for name in names if name not in tables]:
        notice(f"{whole.path.name} has no quotes for {', '.join(missing):.200}.")
    return tables


def finished(target: Series, today: np.datetime64) -> Series:
    """The target without its last period, if that has begun and is not over."""
    if len(target) < 2 or not target.frequency.first_days(target.period_ends[-1:])[0] <= today < target.period_ends[-1]:
        return target
    notice(f"{target.name}: left out the {target.frequency.rules.period} of {target.dates[-1]}, which is not over.")
    return target.as_of(target.known_at[-2])


def series_in(spec: Spec, history: History) -> list[tuple[str, Series, SeriesSource]]:
    """The target and each covariate, with its key in the spec and its settings."""
    others = (
        (f"data.covariates.{name}", covariate, spec.data.covariates[name])
        for name, covariate in history.covariates.items()
    )
    return [(f"data.{history.key}", history.target, spec.data.targets_by_key[history.key]), *others]


def _refuse_unclear_weeks(target: Series) -> None:
    """Read either way, they could let a model know days more than the quotes or the view that it is held against."""
    if target.may_begin_weeks:
        raise InputError(
            f"{target.name} is weekly and dated Sunday or Monday, so it is unclear which quotes were known with each "
            "value. If a row holds the coming Friday's close, date it by that Friday, or set `stamped: start`. "
            "Otherwise set `stamped: end`."
        )
