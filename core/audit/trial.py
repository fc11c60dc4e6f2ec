"""A trial: a spec's whole backtest in a fresh process with an empty cache, watched from before its plugins' import."""

import os
import shutil
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np
from loky import BrokenProcessPool

from freight.core.audit import linux
from freight.core.audit.hiding import Hiding
from freight.core.audit.watch import Watch
from freight.core.audit.work import Made, fresh_scores, stage_of_scorer, work_up_to
from freight.core.contract import registry
from freight.core.contract.events import hookimpl, listening, progress
from freight.core.engine.desk import Desk
from freight.core.engine.local_processes import local_processes
from freight.core.engine.text.choice import first_scorers
from freight.core.history.history import Histories
from freight.core.history.series import known_by
from freight.core.runs.opening import open_desk
from freight.core.spec.file import SpecFile
from freight.core.store.cache import cache_folder, digest

SAMPLED_TEXTS = 64


@dataclass(frozen=True)
class Trial:
    """It holds no plugin, since unpacking one would import it before the watch begins."""

    spec: dict[str, Any]
    histories: Histories  # with their headlines' scores
    instants: Sequence[np.datetime64]  # at which the work is compared, in order
    entries: list[registry.Entry]  # the plugins on offer
    classes: Mapping[str, bytes]  # those outside a package, by name
    watch: Watch
    twice: bool = True  # whether the work at the first instant is done again at the end
    hidden: Sequence[str] = ()  # files that seem to be missing
    unreadable: Sequence[str] = ()  # files that the system refuses to open


@dataclass
class Outcome:
    first: list[Made] = field(default_factory=list)  # at each instant
    second: Made = field(default_factory=dict)  # at the first instant again, once the plugins have met all the data
    sources: dict[str, str] = field(default_factory=dict)  # These two are as the watch has them.
    others: dict[str, str] = field(default_factory=dict)
    opened: set[str] | None = None  # the spec's files that any program opened meanwhile, where the system tells
    missed: list[str] = field(default_factory=list)  # the hidden files that were asked for
    written: set[str] = field(default_factory=set)
    failure: str = ""
    failed_plugin: str = ""  # its name, if that is known


def outcome_of(trial: Trial) -> Outcome:
    progress(task := "Watching the added plugins in a fresh process", 0, 1)
    with TemporaryDirectory(prefix="freight-audit-", ignore_cleanup_errors=True) as scratch:
        # Sets of texts must come in the same order in every trial.
        variables = {"FREIGHT_CACHE": str(Path(scratch, "cache")), "PYTHONHASHSEED": "0"}
        variables |= {"HF_HUB_OFFLINE": "1"} if trial.hidden else {}
        with local_processes(1, [__name__], variables) as process:
            try:
                outcome = process.submit(_carry_out, trial, Path(scratch)).result()
            except BrokenProcessPool:
                outcome = Outcome(failure="the process ended abruptly")
    progress(task, 1, 1)
    return outcome


def _carry_out(trial: Trial, scratch: Path) -> Outcome:
    watch = trial.watch
    hiding = Hiding(trial.hidden, scratch)
    outcome = Outcome(sources=watch.sources)
    opened_since = None
    for stream in (1, 2):  # A plugin's complaint about a file that seems to be missing would only mislead.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        if trial.unreadable:
            linux.forbid_reading(trial.unreadable)
        else:
            opened_since = linux.watch_opening(watch.files)
        watch.start()
        if trial.hidden:
            hiding.start()
        with listening(_Offer(trial.entries)):
            _load_plugins(trial)
            if trial.hidden:
                hiding.cover_libraries()
            _work(trial, outcome)
    except Exception as error:
        frames = list(traceback.walk_tb((error.__cause__ or error).__traceback__))
        outcome.failure, outcome.failed_plugin = str(error), watch.plugin_in(reversed(frames))
    outcome.opened = opened_since() if opened_since else None
    outcome.missed, outcome.written = hiding.missed, hiding.written
    outcome.others = watch.plugins_own_files(scratch)
    return outcome


@dataclass(eq=False)
class _Offer:
    """Offers again, in the fresh process, the plugins that the command's listeners offered."""

    entries: list[registry.Entry]

    def __post_init__(self) -> None:
        installed = registry.entries()
        self.entries = [entry for entry in self.entries if entry not in installed]

    @hookimpl
    def freight_plugins(self) -> list[registry.Entry]:
        return self.entries


def _load_plugins(trial: Trial) -> None:
    for name in trial.watch.modules:
        trial.watch.loading = name
        if name in trial.classes:
            registry.unpackaged[name] = cloudpickle.loads(trial.classes[name])
        registry.find(registry.stage_of(name), name)
    trial.watch.loading = ""


def _work(trial: Trial, outcome: Outcome) -> None:
    desk = open_desk(SpecFile(Path("spec"), trial.spec), lambda _: trial.histories)
    outcome.first = _work_afresh(desk, trial.instants, to_the_end=True)
    if trial.twice:
        shutil.rmtree(cache_folder() / "signals", ignore_errors=True)
        (outcome.second,) = _work_afresh(desk, trial.instants[:1], to_the_end=False)


def _work_afresh(desk: Desk, instants: Sequence[np.datetime64], to_the_end: bool) -> list[Made]:
    """The stages' work up to each instant. The headlines have their scores, so the scorer is tried on a sample only."""
    history = desk.earliest.history
    scores = {}
    for scorer in first_scorers(desk):
        assert history.news is not None
        news = history.news[history.news["text"] != ""]
        texts, known = list(news["text"]), int(known_by(news["known_at"].to_numpy(), instants[0]))
        sample = fresh_scores(scorer, texts[:known][-SAMPLED_TEXTS:])
        scores[stage_of_scorer(desk, scorer.scorer)] = digest(scorer.state, sample)
        if to_the_end:
            fresh_scores(scorer, texts[known:][-SAMPLED_TEXTS:])
    made = work_up_to(desk, desk.histories, instants, to_the_end)
    return [scores | made[instant] for instant in instants]
