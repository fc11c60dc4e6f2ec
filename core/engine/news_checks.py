"""Whether a target's news can be learned from, and whether scores that were made elsewhere look honest."""

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.engine.task import Task
from freight.core.history.history import History
from freight.core.spec.keys import Model


def check_news(model: Model, history: History, task: Task) -> None:
    """Raises InputError unless there is news to learn from and to test on. A collection may have only just begun."""
    news, target = history.own_news, history.target
    assert news is not None
    days = news["day"].to_numpy("datetime64[D]")
    if "collected" in history.files.get("news", {}) and not (days <= target.closes[task.origins[0]]).any():
        notice(
            f"No headline for {target.name} had been collected by the first origin, {target.dates[task.origins[0]]}. "
            "The note lists the new ones, but a model learns from them only once they span some months."
        )
        return
    if not len(days):
        raise InputError("no headline has one of these keywords.", f"data.{history.key}.include")
    start, first = target.frequency.first_days(target.closes[:1])[0], target.closes[task.origins[0]]
    spans = f"the news runs from {days[0]} to {days[-1]}, and the prices from {target.dates[0]} to {target.dates[-1]}"
    long_gap = np.timedelta64(target.frequency.rules.hole_days, "D")
    if not ((days >= start) & (days <= target.closes[-1])).any():
        raise InputError(f"{spans}, so they do not overlap. Use files of the same years.", "data.news")
    if not ((days >= start) & (days <= first)).any():
        raise InputError(
            f"{spans}, so there is no news to learn from by the first origin, {first}. Start the backtest later.",
            "data.news",
        )
    if days[-1] <= first - long_gap:
        raise InputError(
            f"{spans}, so it does not overlap the backtest, which begins at {first}. Set the target's end.", "data.news"
        )
    for plugin in model.aggregators:
        if 0 < plugin.days < 28 * target.frequency.rules.months:
            period = target.frequency.rules.period
            notice(f'"{plugin.signal}" reads only the last {plugin.days + 1} days of each {period}\'s news.')
    if max(days[0] - target.closes[0], target.closes[-1] - days[-1]) > long_gap:
        notice(f"Periods outside the news count as having none: {spans}. The target's start and end can trim them.")
