"""`freight init`: a commented spec for the user's own files, which runs as it is."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from freight.core.commands.clock import today
from freight.core.commands.experiments import open_desk
from freight.core.contract.addresses import redacted_values
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency
from freight.core.contract.settings import relative_path
from freight.core.engine.contracts import reach_of
from freight.core.engine.experiment import Experiment
from freight.core.history.calendar import Calendar
from freight.core.history.history import History
from freight.core.history.series import Series
from freight.core.sources.read import reading_once
from freight.core.spec.file import SpecFile, parse_spec
from freight.core.spec.location import locate

CALENDARS = ("baltic", "NYSE", "CN", "SG")  # tried against the last two years

TEMPLATE = """\
# yaml-language-server: $schema=freight.schema.json
# For hints in your editor, run: freight schema > freight.schema.json
name: {name}
data:
  target:                # {described}
{target}
{news}
model:
{scoring}
  forecaster: auto       # `freight plugins list` shows the others
backtest:
  horizon: {horizon:<13} # in published periods
  {contracts}
  {first:<22} # where the test begins
  refit: {refit:<15} # origins between two fits
"""
NO_CONTRACTS = "# contracts: [M+1, Q+1]  # averages to forecast, once the history is long enough"
WITH_NEWS = """\
  scorer: lexicon        # direction from word lists, in English and Chinese
  aggregators: [{csi}]     # recent scores, summed, each fading with its age"""
WITHOUT_NEWS = """\
  # scorer: lexicon      # with news
  # aggregators: [csi]"""


def write_spec(out: Path, prices: dict[str, Any], news: dict[str, Any] | None) -> None:
    """`prices` and `news` are sources as a spec has them, with paths from the working folder."""
    read = reading_once(today())
    history = read(SpecFile(Path("init"), {"data": {"target": prices, "news": news}}).spec())["target"]
    target = history.target
    calendar, rules = _calendar(target), target.frequency.rules
    csi = f"{{use: csi, window: {31 * rules.months}, decay: {0.03 / rules.months:g}}}" if rules.months else "csi"
    text = TEMPLATE.format(
        name=_quoted(re.sub(r"\W+", "-", Path(target.name).stem).strip("-")[:60] or "prices"),
        described=f"{len(target):,} {target.frequency} values, {target.dates[0]} to {target.dates[-1]}",
        target=_keys(prices | ({"calendar": calendar} if calendar else {}), out),
        news=f'  news:\n{_keys(news, out)}\n    # cutoff: "07:30 next day"' if news else "  # news: headlines.csv",
        scoring=WITH_NEWS.format(csi=csi) if news else WITHOUT_NEWS,
        horizon=rules.horizon,
        contracts=NO_CONTRACTS,
        first=_first_origin(history),
        refit=rules.year,
    )
    if tenors := _tenors(open_desk(parse_spec(text.encode(), out), read).earliest):
        text = text.replace(NO_CONTRACTS, f"contracts: [{', '.join(tenors)}]  # averages; M+1 is next month's")
    for variable, source in (("PRICES_URL", prices), ("NEWS_URL", news)):
        if source and (safe := redacted_values(source["path"])) != source["path"]:
            text = text.replace(_quoted(source["path"]), f'"${{{variable}}}"  # {_quoted(safe)}')
            notice(
                f"{safe} may hold a key or a password, so the spec says ${{{variable}}} in its place. "
                f"Set the environment variable {variable} to the whole address before you run it."
            )
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Could not write {out}: {error.strerror}. Name another file with --out.") from error


def _keys(source: dict[str, Any], out: Path) -> str:
    location = locate(source["path"], Path())
    if not (location.is_url or "${" in source["path"] or Path(source["path"]).is_absolute()):
        source = source | {"path": relative_path(location.written, out.parent)}
    return "\n".join(f"    {key}: {_quoted(value)}" for key, value in source.items())


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _calendar(target: Series) -> str | None:
    """The calendar that the latest dates follow, if one does."""
    if target.frequency is not Frequency.DAILY or len(target) < 250:
        return None
    origins = range(max(0, len(target) - 500), len(target) - 1)
    misses = {
        name: sum(
            Calendar(name).after(target.dates[: origin + 1], target.frequency, 1)[0] != target.dates[origin + 1]
            for origin in origins
        )
        for name in (None, *CALENDARS)
    }
    best = min(misses, key=misses.__getitem__)
    return best if misses[best] <= 3 else None


def _tenors(experiment: Experiment) -> list[str]:
    """Those of a desk's usual ones that are still open at an origin, and that the history can carry."""
    months = experiment.history.target.frequency.rules.months
    tenors = {0: ["M+0", "M+1", "M+2", "Q+1"], 1: ["M+1", "M+2", "Q+1"], 3: ["Q+1"]}[months]
    while tenors:
        backtest = experiment.spec.backtest.model_copy(update={"contracts": tuple(tenors)})
        with suppress(InputError):
            reach_of(replace(experiment, spec=experiment.spec.model_copy(update={"backtest": backtest})))
            break
        tenors.pop()
    return tenors


def _first_origin(history: History) -> str:
    """News that starts late needs periods to learn from before the test."""
    dates = history.target.dates
    first = 0 if history.news is None else int(np.searchsorted(dates, history.news["day"].to_numpy("datetime64[D]")[0]))
    return f"start: {dates[(first + len(dates)) // 2]}" if 0.6 * len(dates) < first < len(dates) else "test: 0.2"
