"""`freight text check`: how often a score has the sign of the move that its headline reports. It needs no labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.commands.score_headlines import scored_news
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import Days, Floats
from freight.core.engine.text.labels import wording
from freight.core.history.history import History
from freight.core.history.series import Series
from freight.core.report.document import Block, Document
from freight.core.report.scorers import misses_table, shares_table
from freight.core.spec.file import SpecFile


@dataclass(frozen=True)
class MoveCheck:
    target: str
    headlines: pd.DataFrame  # oldest first: the date and size of the reported `move`, and the `text` and `score`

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


def check_moves(file: SpecFile, published: str) -> list[MoveCheck]:
    """A check for each target. A headline reports the newest value that was published before it."""
    # With the time of publication as the cut-off, a headline counts for the day after the one that it reports.
    changes = {"backtest.cutoff": published} | ({"data.news.cutoff": None} if _has_news_cutoff(file) else {})
    file = file.changed(changes, "--published")
    histories = scored_news(file)[0]
    with file.locating():
        return [_check(history) for history in histories.values()]


def moves_summary(checks: list[MoveCheck], misses: int) -> Document:
    targets, counts = [check.target for check in checks], [len(check.judged) for check in checks]
    blocks: list[Block] = [shares_table(targets, counts, [check.shares for check in checks])]
    for check in checks:
        if unchanged := len(check.headlines) - len(check.judged):
            blocks.append(f"{check.target}: headlines that follow an unchanged value are not counted ({unchanged:,}).")
        blocks.append(misses_table(check.target, check.misses.head(misses)))
    return Document("", blocks)


def _has_news_cutoff(file: SpecFile) -> bool:
    news = file.spec().data.news
    return bool(news and news.cutoff)


def _check(history: History) -> MoveCheck:
    news, target = history.relevant_news, history.target
    assert news is not None
    if history.labels is not None:
        labelled = news["text"].map(wording).isin(history.labels["text"].map(wording))
        if labelled.any():
            notice(f"Left out {labelled.sum():,} headlines that are among the labels, which a scorer may have learned.")
        news = news[~labelled]
    dates, moves = _reported_moves(target, news["stated"].to_numpy("datetime64[D]"))
    headlines = pd.DataFrame({"date": dates, "move": moves, "text": news["written"], "score": news["score"]})
    if unknown := int(np.isnan(moves).sum()):
        notice(f"Left out {unknown:,} headlines from times for which {target.name} shows no move.")
    check = MoveCheck(history.name if history.name != "target" else target.name, headlines.dropna(ignore_index=True))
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
