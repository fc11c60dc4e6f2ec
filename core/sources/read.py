"""Reads all of a spec's files into a history for each target."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice, timed
from freight.core.history.curve import Curve
from freight.core.history.cutoff import Cutoff
from freight.core.history.history import Histories, History
from freight.core.history.series import Series
from freight.core.sources.curves.read import curve_table, read_curve
from freight.core.sources.labels import read_labels
from freight.core.sources.news import read_news
from freight.core.sources.preparation import prepare_labels, prepare_news
from freight.core.sources.prices import price_table, wanted_rows
from freight.core.sources.series import read_series
from freight.core.sources.suspects import dates_of, described, suspects
from freight.core.sources.table import Habits, Table, folded
from freight.core.spec.keys import Spec
from freight.core.spec.sources import SeriesSource, TargetSource

Reader = Callable[[Spec], Histories]
Files = dict[str, Habits]  # by key under `data`


def reading_once(today: np.datetime64) -> Reader:
    """A reader for many variants of one spec. It refuses suspect rows."""
    known: dict[str, Histories] = {}

    def read(spec: Spec) -> Histories:
        if (key := f"{spec.sources.model_dump_json()} {spec.backtest.cutoff}") not in known:
            known[key] = read_histories(spec, today, {})
            _refuse_suspects(spec, known[key], today)
        return known[key]

    return read


@timed("read")
def read_histories(spec: Spec, today: np.datetime64, earlier: Mapping[str, Files]) -> Histories:
    """`earlier` has, by target, the habits of the files that a run read. They settle what today's leave open."""
    reading, histories = _Reading(spec, today, earlier), dict[str, History]()
    for key, source in spec.data.targets_by_key.items():
        with located(f"data.{key}"):
            for history in reading.targets(key, source):
                if histories.setdefault(history.name, history) is not history:
                    raise InputError(f'two targets are called "{history.name}". Give one of them another name.')
    return histories


@dataclass(frozen=True)
class _Reading:
    """Each file is read once, however many targets it serves."""

    spec: Spec
    today: np.datetime64
    earlier: Mapping[str, Files]
    tables: dict[str, Table] = field(default_factory=dict)
    shared: dict[Cutoff, History] = field(default_factory=dict)  # the first target's history with each cut-off

    def targets(self, key: str, source: TargetSource) -> Iterator[History]:
        whole, cutoff = self._table(source), self.spec.cutoff_for(source)
        tables = whole.split(source.series) if source.series else {key.removeprefix("targets."): whole}
        read: dict[str, tuple[Series, Habits]] = {}
        seen: Habits = {}
        # The longest series shows best how the file writes its dates and numbers.
        for name in sorted(tables, key=lambda name: -len(tables[name].rows)):
            shown = source.path.name if name == key else f"{name} ({source.path.name})"
            read[name] = self._series(tables[name], source, cutoff, shown, seen | self._habits(name, key))
            seen = {way: read[name][1][way] for way in ("date_order", "decimal") if way in read[name][1]} | seen
        targets = {name: finished(read[name][0], self.today) for name in tables}
        with located(f"data.{key}.curve"):
            curves = self._curves(key, source, targets)
        for name, target in targets.items():
            history, files = self._with_shared_files(name, target, cutoff), {key: read[name][1]}
            curve = None
            if name in curves:
                curve, files[f"{key}.curve"] = curves[name]
            yield replace(history, target=target, curve=curve, files=files | history.files, name=name, key=key)

    def _habits(self, name: str, key: str) -> Habits:
        return self.earlier.get(name, {}).get(key, {})

    def _table(self, source: SeriesSource) -> Table:
        if (file := source.model_dump_json(include={"path", "sheet", "encoding"})) not in self.tables:
            self.tables[file] = price_table(source)
        return wanted_rows(self.tables[file], source)

    def _series(
        self, table: Table, source: SeriesSource, cutoff: Cutoff, name: str, earlier: Habits
    ) -> tuple[Series, Habits]:
        found, file = read_series(replace(table, earlier_habits=earlier, habits={}), source, cutoff, name)
        facts = {"sha256": table.sha256, "frequency": found.frequency, "stamped": found.stamped or ""}
        return found, file.table.habits | facts

    def _curves(self, key: str, source: TargetSource, targets: dict[str, Series]) -> dict[str, tuple[Curve, Habits]]:
        """Of a long table's series, only those that the curve's file names have one."""
        if not source.curve:
            return {}
        whole, column = curve_table(source.curve, None), source.curve.series or source.series
        named = {folded(name): own for name, own in whole.split(column).items()} if column else {}
        tables = {name: named.get(folded(name)) if column else whole for name in targets}
        if not any(tables.values()):
            raise InputError(f'{whole.path} names none of the targets ({", ".join(targets):.200}) under "{column}".')
        if missing := [name for name, table in tables.items() if not table]:
            notice(f"{whole.path.name} has no quotes for {', '.join(missing):.200}.")
        curves = {}
        for name, table in tables.items():
            if table:
                table = replace(table, earlier_habits=self._habits(name, f"{key}.curve"), habits={})
                curve = read_curve(table, source.curve, targets[name], self.spec.cutoff_for(source), self.today)
                curves[name] = curve, table.habits | {"sha256": table.sha256}
        return curves

    def _with_shared_files(self, name: str, target: Series, cutoff: Cutoff) -> History:
        """The covariates, the news and the labels. When they count as known depends on the target's cut-off."""
        if cutoff not in self.shared:
            self.shared[cutoff] = self._read_shared_files(name, target, cutoff)
        if target.may_begin_weeks and any(own.ahead for own in self.shared[cutoff].covariates.values()):
            notice(
                f"{target.name} is weekly and dated Sunday or Monday, and each date is read as its week's end. If it "
                "is the start, set `stamped: start`, or the values known ahead are those of the week before."
            )
        return self.shared[cutoff]

    def _read_shared_files(self, name: str, target: Series, cutoff: Cutoff) -> History:
        sources, covariates, files = self.spec.sources, {}, {}
        news = labels = None
        for own, source in sources.covariates.items():
            with located(f"data.{(key := f'covariates.{own}')}"):
                earlier = self._habits(name, key)
                covariates[own], files[key] = self._series(
                    self._table(source), source, cutoff, source.path.name, earlier
                )
        if sources.news:
            with located("data.news"):
                news, sha256, habits = read_news(sources.news, cutoff, self._habits(name, "news"))
                news, files["news"] = prepare_news(news, sources.news), habits | {"sha256": sha256}
        if sources.labels:
            with located("data.labels"):
                labels, sha256 = read_labels(sources.labels, cutoff)
                labels = prepare_labels(labels, sources.news.clean if sources.news else ())
                files["labels"] = {"sha256": sha256}
        return History(target, covariates, news, labels, files, cutoff=cutoff)


def finished(target: Series, today: np.datetime64) -> Series:
    """The target without its last period, if that has begun and is not over."""
    if len(target) < 2 or not target.frequency.first_days(target.closes[-1:])[0] <= today < target.closes[-1]:
        return target
    notice(f"{target.name}: left out the {target.frequency.rules.period} of {target.dates[-1]}, which is not over.")
    return target.as_of(target.known_at[-2])


def series_in(spec: Spec, history: History) -> list[tuple[str, Series, SeriesSource]]:
    """The target and each covariate, with its key in the spec and its settings."""
    others = ((f"data.covariates.{name}", own, spec.data.covariates[name]) for name, own in history.covariates.items())
    return [(f"data.{history.key}", history.target, spec.data.targets_by_key[history.key]), *others]


def _refuse_suspects(spec: Spec, histories: Histories, today: np.datetime64) -> None:
    every = {id(own[1]): own for history in histories.values() for own in series_in(spec, history)}
    for key, series, source in every.values():
        if found := suspects(series, source.accept, today, target=isinstance(source, TargetSource)):
            raise InputError(
                f"{described(series.name, found)}\nCorrect the file, or leave rows out with `drop: {dates_of(found)}`, "
                f"`start` or `end`. If the values are real, set `accept: {dates_of(found)}`.",
                key,
            )
