"""Looks for what reaches a plugin past the engine, which altered data cannot show: files, and memory of later fits."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from freight.core.audit import linux
from freight.core.audit.alteration import FIRST_ORIGIN, Finding, all_altered, difference
from freight.core.audit.copies import holds_later_values, numbers_held_by, numbers_in_file
from freight.core.audit.hiding import can_hide
from freight.core.audit.trial import Outcome, Trial, outcome_of
from freight.core.audit.watch import Watch
from freight.core.audit.work import Stage, called, differing, plugins_at_work, plugins_of
from freight.core.contract.errors import InputError
from freight.core.contract.registry import entries, is_unpackaged
from freight.core.contract.settings import expanded
from freight.core.contract.stages import KINDS, Plugin
from freight.core.engine.desk import Desk
from freight.core.engine.sending import packed_class
from freight.core.history.history import Histories
from freight.core.sources.fetch import matching
from freight.core.spec.location import IN_MEMORY

MOST_HIDINGS = 4  # trials that sort the files that a plugin needs from those that it keeps


def added_plugins(desk: Desk) -> list[Plugin]:
    """Those that did not come with freight. The built-in ones read no file but a pretrained model."""
    every = (plugin for plugins in plugins_at_work(desk).values() for plugin in plugins)
    return [plugin for plugin in every if not type(plugin).__module__.startswith("freight.plugins.")]


@dataclass
class Search:
    """A search of one spec's added plugins for look-ahead. Its findings are of the first origin."""

    desk: Desk
    histories: Histories  # as published, with their headlines' scores
    covered: list[str] = field(default_factory=list)
    not_covered: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    _real_trial: tuple[Trial, Outcome] | None = None  # the trial on the real data, if it worked

    def on_real_data(self) -> Finding | None:
        """This comes first, so that a plugin which keeps its fits on disk is caught before it meets altered data."""
        for plugin in added_plugins(self.desk):
            if holds_later_values(numbers_held_by(plugin), self.desk):
                fault = "holds values of the target from after the origin, in a setting or in a variable that it uses"
                return self._finding([plugin.use], "a plugin that holds later values", fault)
        try:
            trial = self._trial()
        except InputError as error:
            self._give_up(str(error))
            return None
        outcome = outcome_of(trial)
        if found := self._source_opened(trial, outcome):
            return found
        if outcome.failure:
            self._give_up(f"The spec fails in a fresh process: {outcome.failure}")
            return None
        self._real_trial = trial, outcome
        self._note_coverage(watched_by_system=outcome.opened is not None)
        return self._remembered_fit(outcome) or self._kept_files(trial, outcome)

    def on_altered_data(self) -> Finding | None:
        """Here no earlier result in freight's cache or in a module can stand in for a plugin's work."""
        if not self._real_trial:
            return None
        trial, real = self._real_trial
        altered = outcome_of(replace(trial, histories=all_altered(self.histories, trial.instants[0])))
        if altered.failure:
            self._give_up(f"The spec fails on altered data in a fresh process: {altered.failure}")
            return None
        if stage := differing(real.first[0], altered.first[0]):
            return difference(self.desk, self._origin, FIRST_ORIGIN, stage)
        return self._remembered_fit(altered)

    def _give_up(self, reason: str) -> None:
        self.unfinished.append(f"It could not see what the added plugins read or remember by themselves. {reason}")

    def _note_coverage(self, watched_by_system: bool) -> None:
        means = "by any means" if watched_by_system else "through Python or pyarrow"
        plugins = called(added_plugins(self.desk))
        self.covered.append(f"Whether {plugins} opens the spec's files {means}, or remembers a fit on later data.")
        if not watched_by_system:
            self.not_covered.append("The spec's files being read by other C code or programs, which only Linux shows.")

    def _source_opened(self, trial: Trial, outcome: Outcome) -> Finding | None:
        if outcome.sources:
            source, plugin = next(iter(outcome.sources.items()))
            return self._finding_of_opening([plugin], source)
        return self._source_opened_in_c(trial, outcome, outcome.opened) if outcome.opened else None

    def _source_opened_in_c(self, trial: Trial, real: Outcome, opened: set[str]) -> Finding | None:
        """The system does not say who opened a file, and it may have been an editor or a backup.

        So it must happen again, and where the file can be made unreadable, that must matter to the results.
        """
        trial = replace(trial, twice=False)
        if not (opened := opened & (outcome_of(trial).opened or set())):
            return None
        name = trial.watch.files[min(opened)]
        if not linux.can_confine():
            return self._finding_of_opening([], name)
        denied = outcome_of(replace(trial, unreadable=sorted(opened)))
        if denied.failure:
            return None if denied.failure == real.failure else self._finding_of_opening([denied.failed_plugin], name)
        if stage := _first_difference(real, denied):
            return self._finding_of_opening(self._plugins_at(stage), name)
        return None

    def _finding_of_opening(self, plugins: Sequence[str], source: str) -> Finding:
        fault = f"opens {source} by itself, and so can see past every origin"
        return self._finding(plugins, f"a plugin that opens {source}", fault)

    def _remembered_fit(self, outcome: Outcome) -> Finding | None:
        if not (stage := differing(outcome.first[0], outcome.second)):
            return None
        fault = (
            f"gives another result at {self._origin} once it has been through the later data. It keeps something "
            "between fits, in memory or on disk, or it does not repeat itself from the same seed"
        )
        return self._finding(self._plugins_at(stage), stage, fault, keeps=True)

    def _kept_files(self, trial: Trial, real: Outcome) -> Finding | None:
        """A file is kept state if the plugin writes it when it is missing, and then gives other results.

        A download or a compiled function comes out the same. Weights or a table are not written at all.
        """
        others = dict(real.others)
        hidden = set(filter(can_hide, others))
        for _ in range(MOST_HIDINGS):
            if not hidden:
                break
            hiding = replace(trial, twice=False, hidden=sorted(hidden))
            blind = outcome_of(hiding)
            if found := self._source_opened(hiding, blind):  # It may have kept a copy of the spec's file.
                return found
            others |= {path: plugin for path, plugin in blind.others.items() if path not in blind.written}
            if blind.failure:  # It needs the file that it missed last, so show that one again.
                hidden = hidden - {blind.missed[-1]} if blind.missed else set()
            elif not _first_difference(real, blind):  # None of the hidden files matters.
                break
            elif hidden <= blind.written:
                file = next(path for path in others if path in hidden)
                fault = f"keeps {file} from one run to the next, and gives other results without it"
                return self._finding([others[file]], "a plugin that keeps a fit on disk", fault, keeps=True)
            else:  # Try again, and hide only the files that it wrote anew.
                hidden &= blind.written
        else:  # The trials ran out, so no file is known to be harmless.
            hidden = set()
        return self._later_values_in({path: plugin for path, plugin in others.items() if path not in hidden})

    def _later_values_in(self, files: dict[str, str]) -> Finding | None:
        """Searches the files on which the results may depend. Each comes with the plugin that reached for it."""
        for path, plugin in files.items():
            if holds_later_values(numbers_in_file(Path(path)), self.desk):
                fault = f"reads {path}, which holds values of the target from after the origin"
                return self._finding([plugin], f"a plugin that opens {Path(path).name}", fault)
        if files:
            names = ", ".join(list(files)[:5]) + (f" and {len(files) - 5} more" if len(files) > 5 else "")
            plugins = called(self._added_among(files.values()))
            self.not_covered.append(f"What went into the files that {plugins} may use: {names}.")
        return None

    def _trial(self) -> Trial:
        spec, earliest = self.desk.spec, self.desk.earliest
        added = added_plugins(self.desk)
        places = [place for source in spec.data.by_key().values() for place in matching(source.path)]
        files = [place for place in places if not (place.is_url or place.written.startswith(IN_MEMORY))]
        watch = Watch(
            {os.path.realpath(file.written): file.name for file in files},
            {_path_and_query(place.written): str(place) for place in places if place.is_url},
            {plugin.use: type(plugin).__module__ for plugin in added},
        )
        return Trial(
            spec.model_dump(mode="json", exclude={"tuning": True, "ablation": True, "backtest": {"metrics"}}),
            self.histories,
            [earliest.first_instant, earliest.series.known_at[earliest.task.origins[-1]]],
            entries(),
            {plugin.use: packed_class(plugin) for plugin in added if is_unpackaged(plugin)},
            watch,
        )

    @property
    def _origin(self) -> str:
        return str(self.desk.earliest.series.dates[self.desk.earliest.task.origins[0]])

    def _plugins_at(self, stage: Stage) -> list[str]:
        return [plugin.use for plugin in plugins_of(self.desk, stage)]

    def _added_among(self, names: Collection[str]) -> list[Plugin]:
        """The added plugins among these, or else all of them, since it is one of those."""
        added = added_plugins(self.desk)
        return [plugin for plugin in added if plugin.use in names] or added

    def _finding(self, names: Collection[str], stage: object, fault: str, keeps: bool = False) -> Finding:
        """A plugin either `keeps` something that it should forget, or uses what it was not handed."""
        plugins = self._added_among(names)
        subject, advice = called(plugins), "A plugin may use only what it is handed."
        if keeps and all(hasattr(KINDS[plugin.kind], "fit") for plugin in plugins):
            advice = "Return all that `fit` learns in its state, and keep nothing else."
        elif keeps:
            advice = "Work only from what each call is handed, and keep nothing."
        problem = f"{subject[0].upper()}{subject[1:]} {fault}. {advice}"
        return Finding.of(self._origin, FIRST_ORIGIN, stage, plugins, problem)


def _first_difference(one: Outcome, other: Outcome) -> Stage | None:
    return next(filter(None, map(differing, one.first, other.first)), None)


def _path_and_query(address: str) -> str:
    """The part of a URL that a request names."""
    return urlsplit(expanded(address))._replace(scheme="", netloc="", fragment="").geturl() or "/"
