"""The public functions. The command line calls only these, and prints what they return.

Each imports its command when it is called, so that a light one does not wait for the libraries of a heavy one.
"""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from freight.core.commands.listening import command
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import hookimpl, listening
from freight.core.contract.registry import entries
from freight.core.report.document import Document, Table
from freight.core.spec.file import SpecFile, parse_settings, plain, read_spec

if TYPE_CHECKING:
    from freight.core.audit.result import Audit
    from freight.core.commands.ablate import Ablation
    from freight.core.commands.collect import Collected
    from freight.core.commands.comparisons import Comparison
    from freight.core.commands.forecast.command import Forecast
    from freight.core.commands.results import Run
    from freight.core.commands.text import ScorerComparison
    from freight.core.evaluation.moves import MoveCheck
    from freight.core.kit.check import CheckResult
    from freight.core.runs.answers import ChanceAnswer, Level
    from freight.core.runs.periods import Period
    from freight.core.runs.reach import Reach

# What the command line needs besides the functions below.
__all__ = ["Document", "InputError", "PluginError", "Table", "entries", "hookimpl", "listening", "parse_settings"]

Folder = str | os.PathLike[str]
SpecLike = Folder | Mapping[str, Any]
Changes = Mapping[str, Any] | None


def run(
    spec: SpecLike,
    out: Folder | None = None,
    changes: Changes = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Run:
    """Backtest a spec, fit it on everything and forecast, into the folder `out` or else runs/NAME.

    The spec is a YAML file's path, or a dict in which a DataFrame can stand for any file. `changes` set dotted
    keys, such as {"backtest.horizon": 7}. A mistake raises InputError.

    `jobs` local processes, or the Dask cluster at the address `scheduler`, share the work and give the same result.
    With jobs=None it chooses as `freight run` does: three for a slow network or a large desk, and otherwise one.
    """
    from freight.core.commands.run import run_spec

    with command() as log:
        return run_spec(_file(spec, changes), Path(out) if out else None, jobs, scheduler, log)


def ablate(
    spec: SpecLike, out: Folder | None = None, changes: Changes = None, jobs: int = 1, scheduler: str | None = None
) -> Ablation:
    """Backtest a spec's variants and seeds and test their differences, in local processes or on Dask."""
    from freight.core.commands.ablate import ablate_spec

    with command() as log:
        return ablate_spec(_file(spec, changes), Path(out) if out else None, jobs, scheduler, log)


def compare(*sources: Any, out: Folder | None = None, keys: Changes = None) -> Comparison:
    """Score forecasts on the origins that they share, and test each against the first.

    A source is a run or its folder, a ledger's file, or a file or DataFrame with the columns origin, date (or
    contract) and forecast. A list gives several, and a dict names them: compare(run, {"arima": frame}). The outcomes
    come from a run among them. `keys` say how to read the files, such as {"date_format": "%d/%m/%Y"}, and
    {"backtest.metrics": [...]} what to measure in place of the runs' own metrics.
    """
    from freight.core.commands.compare.command import compare_sources

    with command() as log:
        return compare_sources(sources, keys or {}, Path(out) if out else None, log)


def load(folder: Folder) -> Run:
    """A run, from its folder. Its `forecast` method goes on from the saved model."""
    from freight.core.commands.results import load_run

    return load_run(Path(folder))


def trust(folder: Folder) -> Reach:
    """Agree that a run which was not made here may use the `addresses`, `files` and `links` that this returns.

    Its forecast lists them first, in the InputError with which it stops.
    """
    from freight.core.runs.model import trust_model

    with command():
        return trust_model(Path(folder))


def forecast(
    folder: Folder,
    as_of: dt.date | None = None,
    changes: Changes = None,
    report: bool = True,
    dry_run: bool = False,
    shocks: Mapping[str, str] | None = None,
) -> Forecast:
    from freight.core.commands.forecast.command import Request, forecast_from

    with command() as log:
        return forecast_from(Path(folder), Request(as_of, changes or {}, report, dry_run, shocks or {}), log)


def chance(
    folder: Folder,
    of: Period,
    above: Level = None,
    below: Level = None,
    series: str | None = None,
    minus: Period | None = None,
) -> ChanceAnswer:
    from freight.core.commands.chance import answer_from
    from freight.core.runs.answers import Question

    with command():
        return answer_from(Path(folder), Question(of, above, below, series, minus))


def chance_summary(answer: ChanceAnswer) -> Document:
    from freight.core.report.chance import chance_summary

    return chance_summary(answer)


def audit(
    spec: SpecLike, changes: Changes = None, origins: int = 4, jobs: int | None = 1, scheduler: str | None = None
) -> Audit:
    """Test a spec and its ablation's variants for look-ahead. The result's `passed` says whether none was found.

    `jobs` and `scheduler` share the fits as in a run, unless a plugin did not come with freight.
    """
    from freight.core.audit.variants import audit_spec

    with command():
        return audit_spec(_file(spec, changes), origins, jobs, scheduler)


def collect(spec: SpecLike, changes: Changes = None) -> Collected:
    from freight.core.commands.collect import collect

    with command():
        return collect(_file(spec, changes))


def inspect(source: Mapping[str, Any]) -> dict[str, Any]:
    from freight.core.commands.inspect import inspect_file

    return inspect_file(dict(source))


def init(out: Path, prices: dict[str, Any], news: dict[str, Any] | None, curve: dict[str, Any] | None = None) -> bool:
    from freight.core.commands.init.write import write_spec

    return write_spec(out, prices, news, curve)


def write_demo(folder: Path, desk: bool = False) -> Path:
    from freight.core.commands import demo

    return demo.write_demo(folder, desk)


def score_headlines(spec: SpecLike, changes: Changes = None) -> str:
    from freight.core.commands import text

    with command():
        return text.score_headlines(_file(spec, changes))


def check_moves(spec: SpecLike, published: str, changes: Changes = None) -> list[MoveCheck]:
    from freight.core.commands.text import check_moves

    with command():
        return check_moves(_file(spec, changes), published)


def moves_summary(checks: list[MoveCheck], misses: int) -> Document:
    from freight.core.report.scorers import moves_summary

    return moves_summary(checks, misses)


def compare_scorers(labels: str, scorers: Sequence[str], out: Path | None = None, **split: Any) -> ScorerComparison:
    from freight.core.commands.text import compare_scorers
    from freight.core.evaluation.scorers import Split

    with command():
        return compare_scorers(labels, scorers, Split(**split), out)


def label_agreement(labels: str, columns: Sequence[str]) -> Document:
    from freight.core.commands.text import label_agreement
    from freight.core.report.scorers import agreement_table

    with command():
        return Document("", [agreement_table(label_agreement(labels, columns))])


def describe_plugin(name: str) -> Document:
    from freight.core.kit.reference import description

    paragraphs, (header, *rows) = description(name)
    return Document("", [*paragraphs, Table.of_text(rows, header=header)])


def new_plugin(name: str, kind: str) -> Path:
    from freight.core.kit.scaffold import write_package

    return write_package(name, kind)


def check_plugin(name: str, settings: Mapping[str, Any]) -> list[CheckResult]:
    from freight.core.kit.check import run_checks

    return run_checks(name, settings)


def schema() -> dict[str, Any]:
    from freight.core.kit.schema import spec_schema

    return spec_schema()


def trim_cache(clear: bool = False) -> tuple[Path, float, float]:
    """Returns the cache's folder, and its size and its limit in bytes."""
    from freight.core.store.cache import cache_folder, limit, trim

    return cache_folder(), trim(0 if clear else limit()), limit()


def _file(spec: SpecLike, changes: Changes) -> SpecFile:
    if not isinstance(spec, Mapping | str | os.PathLike):
        raise InputError('A spec is a path or a dict, such as {"data": {"target": prices}}.')
    file = SpecFile(Path("spec"), plain(spec)) if isinstance(spec, Mapping) else read_spec(Path(spec))
    return file.changed(changes or {}, "--set")
