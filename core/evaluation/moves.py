"""How often a score has the sign of the move that its headline reports. It needs no labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import Days, Floats
from freight.core.engine.text.labels import wording
from freight.core.history.headlines import score_column
from freight.core.history.history import UNNAMED, History
from freight.core.history.series import Series


@dataclass(frozen=True)
class MoveCheck:
    target: str
    headlines: pd.DataFrame  # oldest first: the date and size of the reported `move`, and the `text` and `score`
    score: str = ""  # its name

    @property
    def judged(self) -> pd.DataFrame:
        """The headlines whose target did move. An unchanged value has no direction to get right."""
        return self.headlines[self.headlines["move"] != 0]

    @property
    def shares(self) -> dict[str, float]:
        """Of the judged headlines. `commoner` is the share that always calling the commoner direction gets right."""
        move = np.sign(self.judged["move"].to_numpy())
        agreement, rises = move * np.sign(self.judged["score"].to_numpy()), float(np.mean(move > 0))
        verdicts = {"right": agreement > 0, "wrong": agreement < 0, "silent": agreement == 0}
        return {name: float(np.mean(flags)) for name, flags in verdicts.items()} | {"commoner": max(rises, 1 - rises)}

    @property
    def misses(self) -> pd.DataFrame:
        """The headlines that are wrong or silent, with the largest move first."""
        missed = self.judged[self.judged["move"] * self.judged["score"] <= 0]
        return missed.sort_values("move", key=abs, ascending=False, kind="stable")


def move_check(history: History, score: str) -> MoveCheck:
    """Of the headlines that have the score of that name."""
    news, target = history.relevant_news, history.target
    assert news is not None
    news = news.assign(score=news[score_column(score)]).dropna(subset="score")
    if history.labels is not None:
        labelled = news["text"].map(wording).isin(history.labels["text"].map(wording))
        if labelled.any():
            notice(f"Left out {labelled.sum():,} headlines that are among the labels, which a scorer may have learned.")
        news = news[~labelled]
    dates, moves = _reported_moves(target, news["stated"].to_numpy("datetime64[D]"))
    headlines = pd.DataFrame({"date": dates, "move": moves, "text": news["written"], "score": news["score"]})
    if unknown := int(np.isnan(moves).sum()):
        notice(f"Left out {unknown:,} headlines from times for which {target.name} shows no move.")
    check = MoveCheck(
        history.name if history.name != UNNAMED else target.name, headlines.dropna(ignore_index=True), score
    )
    if check.judged.empty:
        raise InputError(
            f"no headline follows a move of {target.name}, which runs from {target.dates[0]} to {target.dates[-1]}. "
            "Give prices and news for the same dates, and check `include`.",
            "data.news",
        )
    return check


def _reported_moves(target: Series, days: Days) -> tuple[Days, Floats]:
    """The date and the change of the last period before each day. The change is NaN where the file cannot show it."""
    moves = np.diff(target.first_release, prepend=np.nan)
    moves[target.leap_rows] = np.nan
    rows = target.period_ends.searchsorted(days) - 1
    # In a hole, and after the file's end, the newest published value is one that the file lacks.
    is_missing = (rows < 0) | np.isin(rows + 1, target.holes) | (days > target.closing(target.next_dates(1))[0])
    return target.dates[rows], np.where(is_missing, np.nan, moves[rows])
