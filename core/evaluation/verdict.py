"""Whether a model beats its baselines and the quotes. These are records, and report/verdict.py words them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.views import CURVE
from freight.core.evaluation.metrics import score
from freight.core.evaluation.rows import squared_errors
from freight.core.evaluation.significance import LEVEL, diebold_mariano

# A gain below this share of the quote's error does not count, however steady: the quotes themselves are rounded.
LEAST_WIN = 0.01


@dataclass(frozen=True)
class Margin:
    """How a model's error stands to a rival's."""

    change: float  # its error over the rival's, less 1. It is NaN if the rival makes no error.
    p_value: float
    clear: bool  # whether a test tells that change from chance
    least: float = 0  # A smaller change counts as none.

    @property
    def slight(self) -> bool:
        return abs(self.change) < self.least

    @property
    def wins(self) -> bool:
        return self.change < 0 and self.clear and not self.slight


@dataclass(frozen=True)
class Duel:
    """A model against one baseline, over the steps."""

    margin: Margin
    same: bool  # Their errors differ by rounding at most.
    ahead: Mapping[int, bool]  # by step
    origins: int


@dataclass(frozen=True)
class Verdict:
    """On one target's steps."""

    origins: int
    duels: Mapping[str, Duel | None]  # by baseline. There is none with a curve that only repeated the last value.

    @property
    def beaten(self) -> list[str]:
        return [name for name, duel in self.duels.items() if duel and not duel.same and duel.margin.wins]


def verdict_of(rows: pd.DataFrame, baselines: Mapping[str, pd.DataFrame]) -> Verdict:
    """The model's forecast rows, and each baseline's for the same origins and steps."""
    duels: dict[str, Duel | None] = {name: _duel(rows, theirs) for name, theirs in baselines.items() if name != CURVE}
    if (curve := baselines.get(CURVE)) is not None:
        # Where no quote stands, that baseline repeats the last value, and to beat it there is not to beat the market.
        quoted = (curve["forecast"] != curve["naive"]).groupby(curve["origin"]).transform("any")
        duels[CURVE] = _duel(rows[quoted], curve[quoted], LEAST_WIN) if quoted.any() else None
    return Verdict(rows["origin"].nunique(), duels)


def _duel(rows: pd.DataFrame, theirs: pd.DataFrame, least: float = 0) -> Duel:
    scores = score(rows[["step", "forecast", "actual"]].assign(naive=theirs["forecast"]))
    loss, other = squared_errors(rows), squared_errors(theirs)
    same = np.allclose(loss, other, rtol=1e-9, atol=1e-18 * other.mean())
    change = scores["u"]["mean"] - 1
    p_value = diebold_mariano(loss.mean(axis=1), other.mean(axis=1), loss.shape[1]).p_value
    # The test is of squared errors, which can lean the other way from the mean of the steps' RMSEs.
    clear = p_value < LEVEL and (loss.mean() < other.mean()) == (change < 0)
    ahead = (scores["rmse"] < scores["naive_rmse"]).drop("mean")
    return Duel(Margin(change, p_value, clear, least), same, dict(zip(ahead.index, ahead, strict=True)), len(loss))


def quoted_rows(model: str, contracts: pd.DataFrame) -> pd.DataFrame:
    """The model's rows of contract_metrics.csv for the tenors that had quotes."""
    return contracts if contracts.empty else contracts[(contracts["model"] == model) & contracts["u_curve"].notna()]


def margins_over_quotes(quoted: pd.DataFrame) -> list[Margin]:
    """One for each of those rows."""
    pairs = zip(quoted["u_curve"], quoted["p_curve"], strict=True)
    return [Margin(ratio - 1, p_value, p_value < LEVEL, LEAST_WIN) for ratio, p_value in pairs]
