"""`freight chance`, and the same question to a run or a forecast in Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.commands.listening import command
from freight.core.contract.errors import InputError
from freight.core.runs.answers import ChanceAnswer, Level, Question, answer_to, none_stands
from freight.core.runs.periods import Period
from freight.core.runs.schema import SavedPaths
from freight.core.runs.standing import latest_paths
from freight.core.store.csv_files import read_csv
from freight.core.store.folder import current


class Answering:
    """What a run and a morning's forecast can both be asked."""

    next: pd.DataFrame

    def _standing_paths(self) -> Sequence[SavedPaths]:
        raise NotImplementedError

    @property
    def paths(self) -> pd.DataFrame:
        """A row for each coming date, and a column for each path. With several targets, the index is (series, date)."""
        with command():
            series = self._standing_paths()
        tables = {
            saved.name: pd.DataFrame(saved.paths, pd.DatetimeIndex(saved.coming[:-1].astype("M8[D]"), name="date"))
            for saved in series
            if not saved.withdrawn
        }
        if not tables:
            raise none_stands(series)
        return pd.concat(tables, names=["series"]) if len(series) > 1 else tables[series[0].name]

    def chance(
        self,
        of: Period,
        above: Level = None,
        below: Level = None,
        series: str | None = None,
        minus: Period | None = None,
    ) -> Any:
        """The chance that a date's value, or a contract's or a strip's average, ends above or below a level.

        `of` is a date, "D+7", a contract such as "2026-06" or "Q3 26", a tenor such as "M+1", or a strip such as
        "M+1..M+6". `minus` is another, to take from it. A level may be "latest", or "quote" for the period's own.
        `series` names one of several targets.

        With no level, it returns a pandas Series of the `forecast`, the bounds (`lower_80` and so on) and the `quote`.
        """
        with command():
            answer = answer_to(Question(of, above, below, series, minus), self._standing_paths(), self.next)
        return pd.Series(answer.json) if answer.chance is None else answer.chance


def answer_from(run: Path, question: Question) -> ChanceAnswer:
    series = latest_paths(run)
    try:
        next_table = read_csv(current(run / "next.csv"))
    except (OSError, ValueError) as error:
        raise InputError(f"{run} is not a whole run folder ({error}). Name one that `freight run` made.") from error
    return answer_to(question, series, next_table)
