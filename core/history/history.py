"""Everything that a spec's files hold about one target, and the cut that hides what was not yet known."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from freight.core.history.curve import Curve
from freight.core.history.cutoff import Cutoff
from freight.core.history.keywords import mentions
from freight.core.history.series import Series, known_by

UNNAMED = "target"  # what a target is called if its spec gives it no name


@dataclass(frozen=True)
class History:
    """Each period of the target is an origin, at the instant at which its value became known."""

    target: Series
    covariates: dict[str, Series] = field(default_factory=dict)
    # Both are in the order of known_at, and `day` is the first day by whose cut-off a row was known.
    # A headline also has the day of its `stated` time, whether it was seen `prompt`ly after that, its `text`, that text
    # as `written`, the name of its `source`, and a column for each score, as headlines.py names them.
    news: pd.DataFrame | None = None
    labels: pd.DataFrame | None = None  # text, class, and known_at and day if they are dated
    files: dict[str, dict[str, str]] = field(default_factory=dict)  # by key: its SHA-256, and how it was written
    curve: Curve | None = None
    view: Curve | None = None  # the desk's own forecasts of contracts, which no model reads
    others: dict[str, Series] = field(default_factory=dict)  # the other targets, for a model that reads them
    name: str = UNNAMED
    key: str = "target"  # of the target's source, under `data` in the spec
    cutoff: Cutoff = field(default_factory=Cutoff)
    keywords: tuple[str, ...] = ()  # of the headlines that its signals use; with none, they use all

    @cached_property
    def relevant_news(self) -> pd.DataFrame | None:
        if self.news is None or not self.keywords:
            return self.news
        return pd.DataFrame(self.news[mentions(self.news["written"], self.keywords)])

    def as_of(self, instant: np.datetime64) -> "History":
        """What was known at that instant. Undated labels stay."""
        return replace(
            self,
            target=self.target.as_of(instant),
            covariates={name: series.as_of(instant) for name, series in self.covariates.items()},
            news=_rows_known(self.news, instant),
            labels=_rows_known(self.labels, instant),
            curve=self.curve.as_of(instant) if self.curve else None,
            view=self.view.as_of(instant) if self.view else None,
            others={name: series.as_of(instant) for name, series in self.others.items()},
        )

    def at(self, origin: int) -> "History":
        """What was known at that row of the target."""
        return self.as_of(self.target.known_at[origin])


def _rows_known(rows: pd.DataFrame | None, instant: np.datetime64) -> pd.DataFrame | None:
    if rows is None or "known_at" not in rows:
        return rows
    return rows[: known_by(rows["known_at"].to_numpy(), instant)]


Histories = dict[str, History]  # by the target's name, in the order of the spec


def naming(preposition: str, target: str) -> str:
    """The words that end a phrase with a target's name, or none if it has no name."""
    return "" if target == UNNAMED else f" {preposition} {target}"
