"""Whether a target's news can be learned from, and whether scores that were made elsewhere look honest."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import DAY
from freight.core.contract.stages import Aggregator
from freight.core.engine.task import Task
from freight.core.history.headlines import picked_by, score_column, scores_in, usable_by
from freight.core.history.history import History
from freight.core.history.series import relative_change
from freight.core.spec.keys import Spec

# Real news that is public at an origin correlates with the next move by a tenth or two at most.
IMPLAUSIBLE = 0.35
BEYOND_CHANCE = 3.5  # standard errors by which the correlation must also exceed 0
LAST_MOVES = 5  # of the target, which headlines may honestly report
YOUNG_COLLECTION = 200  # With fewer headlines, it may well have none with a target's keywords.


def check_news(spec: Spec, history: History, task: Task) -> None:
    """Raises InputError unless each signal has news to learn from and to test on."""
    for aggregator in spec.model.aggregators:
        _check_span(spec, history, task, aggregator)
    frequency = history.target.frequency
    for plugin in (aggregator.for_frequency(frequency) for aggregator in spec.model.aggregators):
        if 0 < plugin.days < 28 * frequency.rules.months:
            period = frequency.rules.period
            notice(f'"{plugin.signal}" reads only the last {plugin.days + 1} days of each {period}\'s news.')


def _check_span(spec: Spec, history: History, task: Task, aggregator: Aggregator) -> None:
    """Of the headlines that it picks. A collection may have only just begun."""
    news, target = history.relevant_news, history.target
    assert news is not None
    assert history.news is not None
    sources = {key: one for key, one in spec.data.news_by_key.items() if aggregator.reads_source(one.called)}
    days = usable_by(aggregator, picked := picked_by(aggregator, news))["day"].to_numpy("datetime64[D]")
    collected = any("collected" in history.files.get(key, {}) for key in sources)
    rows = history.news["source"].map(aggregator.reads_source).sum()
    narrowed = aggregator.its_sources or aggregator.its_keywords or len(days) < len(picked)
    if not len(days) and not (collected and rows < YOUNG_COLLECTION):
        if len(picked):
            raise InputError(
                f'no headline of "{aggregator.signal}" has its score, or a text to score.', "model.aggregators"
            )
        if narrowed:
            raise InputError(f'"{aggregator.signal}" is left with no headline. Check `include`.', "model.aggregators")
        raise InputError("no headline has one of these keywords.", f"data.{history.key}.include")
    start, first = target.frequency.first_days(target.period_ends[:1])[0], target.period_ends[task.origins[0]]
    if collected and not ((days >= start) & (days <= first)).any():
        subject = f'"{aggregator.signal}" of {target.name}' if narrowed else target.name
        notice(
            f"No headline for {subject} had been collected from its start to the first origin, {first}. "
            "The note lists the new ones, but a model learns from them only once they span some months."
        )
        return
    if collected and not ((days > first) & (days <= target.period_ends[task.origins[-1]])).any():
        notice(f"{target.name} has no headline in its backtest, from {first} on, which therefore cannot test the news.")
    delay = min(source.delay for source in sources.values())
    key = f"data.{min(sources)}" if len(sources) == 1 else "data.news"
    spans = f"with its {delay:,}-day delay, the news" if delay else "the news"
    spans += f' of "{aggregator.signal}" runs' if narrowed else " runs"
    spans += f" from {days[0]} to {days[-1]}, and the prices from {target.dates[0]} to {target.dates[-1]}"
    long_gap = np.timedelta64(target.frequency.rules.hole_days, "D")
    if not ((days >= start) & (days <= target.period_ends[-1])).any():
        raise InputError(f"{spans}, so they do not overlap. Use files of the same years.", key)
    if not ((days >= start) & (days <= first)).any():
        raise InputError(
            f"{spans}, so there is no news to learn from by the first origin, {first}. Start the backtest later.",
            key,
        )
    if days[-1] <= first - long_gap and not collected:
        raise InputError(
            f"{spans}, so it does not overlap the backtest, which begins at {first}. Set the target's end.", key
        )
    # The gap that a placebo's own delay leaves at the start is none that the user could mend.
    excused = min(delay, spec.ablation.placebo_days) if spec.ablation else 0
    if max(days[0] - excused * DAY - target.period_ends[0], target.period_ends[-1] - days[-1]) > long_gap:
        notice(f"Periods outside the news count as having none: {spans}. The target's start and end can trim them.")


def point_out_outside_scores(history: History, horizon: int) -> None:
    """No audit can see what such scores were made from, but those made from later prices give themselves away."""
    if (news := history.relevant_news) is None or not scores_in(news):
        return
    notice(
        "The scores were made elsewhere, so neither a run nor the audit can check them for look-ahead. Make sure that "
        "whatever made them knew nothing that came after each headline."
    )
    names, sources = scores_in(news), news["source"].unique()
    for name, source, steps in product(names, sources, sorted({1, horizon})):
        scores = news[news["source"] == source].set_index("known_at")[score_column(name)].dropna()
        correlation, periods = _foresight(history, scores, steps)
        if abs(correlation) > IMPLAUSIBLE and abs(correlation) * np.sqrt(periods / steps) > BEYOND_CHANCE:
            period = history.target.frequency.rules.period
            which = f' "{name}" of {source}' if len(names) * len(sources) > 1 else ""
            notice(
                f"The scores{which} foretell the move of {history.target.name} over the next "
                f"{period if steps == 1 else f'{steps} {period}s'} implausibly well: their correlation with it is "
                f"{correlation:.2f}, beyond what its own last moves say. They may have been made from future prices, "
                "and no result of this spec should be trusted until you know."
            )
            return


def _foresight(history: History, scores: "pd.Series[float]", steps: int) -> tuple[float, int]:
    """The rank correlation of a period's mean score with the move after it, and the number of such periods.

    What the last moves explain of either is taken out first, since headlines report those and freight rates trend.
    """
    target = history.target
    scores = scores.groupby(target.known_at.searchsorted(scores.index.to_numpy())).mean()
    scores = scores[(scores.index >= LAST_MOVES) & (scores.index < len(target) - steps)]
    if len(rows := scores.index.to_numpy()) < 4 * LAST_MOVES:
        return 0, 0
    moves = sliding_window_view(relative_change(target.first_release[:-1], target.first_release[1:]), LAST_MOVES)[
        rows - LAST_MOVES
    ]
    ranks = pd.DataFrame(
        np.column_stack(
            [scores, relative_change(target.first_release[rows], target.first_release[rows + steps]), moves]
        )
    ).rank()
    both, known = np.hsplit((ranks - ranks.mean()).to_numpy(), [2])
    score, move = (both - known @ np.linalg.lstsq(known, both)[0]).T
    return float(score @ move / (np.linalg.norm(score) * np.linalg.norm(move) or 1)), len(rows)
