"""The backtest's result, in one sentence without statistics."""

import pandas as pd

from freight.core.contract.frequency import Frequency
from freight.core.evaluation.formatting import main_level
from freight.core.evaluation.metrics import geometric_mean
from freight.core.evaluation.verdict import LEAST_WIN, margins_over_quotes, quoted_rows
from freight.core.history.contracts import months_spanned
from freight.core.runs.record import RunFolder
from freight.core.runs.schema import SavedModel

FEWEST_OUTCOMES = 20  # for a share. Those that overlap count as one.


def backtest_in_words(run: RunFolder, saved: SavedModel) -> str:
    """Against the quotes for the nearest whole contract, pooled over a desk. Without any, against no change."""
    name, origins = saved.spec["name"], run.record.origins
    contracts, pooled, steps = (run.tables[kind] for kind in ("contract_metrics", "pooled", "metrics"))
    years = " to ".join(dict.fromkeys(day[:4] for day in (origins.first, origins.last)))
    quoted = quoted_rows(name, contracts)
    periods_a_year = min(Frequency(target.target.frequency).rules.year for target in saved.series)
    if len(quoted):
        tenor = min(quoted["tenor"], key=lambda candidate: (candidate.endswith("+0"), months_spanned(candidate)))
        rows = quoted[quoted["tenor"] == tenor]
        what = "next month's average" if tenor == "M+1" else f"the {tenor} average"
        tested = pooled[pooled["tenor"] == tenor] if tenor in set(pooled.get("tenor", ())) else rows
        errors, rival = tested["u_curve"], "the market's own quotes"
        wins = [margin.wins for margin in margins_over_quotes(tested)]
        outcomes = rows["origins"].max() / (months_spanned(tenor) * periods_a_year / 12)
    else:
        rows = steps[(steps["model"] == name) & (steps["step"] == "mean")]
        what, errors, rival = "the outcome", rows["u"], "assuming no change"
        wins = ["naive" in target.beaten for target in saved.series]
        outcomes = origins.count / max(target.past.horizon for target in saved.series)
    comparison = _comparison(errors.dropna(), wins, rival)
    if outcomes < FEWEST_OUTCOMES:
        return f"Tested on {years}, which holds few separate outcomes, our forecasts of {what} {comparison}."
    level = main_level(column.replace("coverage", "lower") for column in rows)
    inside = f"{what} landed inside our range {rows[f'coverage_{level}'].mean():.0%} of the time"
    return f"Tested on {years}, {inside}, and our forecasts {comparison}."


def _comparison(ratios: "pd.Series[float]", wins: list[bool], rival: str) -> str:
    change = geometric_mean(ratios) - 1 if len(ratios) else 0
    if abs(change) < LEAST_WIN:
        return f"were about as good as {rival}"
    if change > 0:
        return f"missed by {change:.0%} more than {rival}"
    luck = "that is unlikely to be luck" if any(wins) else "that could still be luck"
    some = f" for {sum(wins):,} of the {len(wins):,} series" if any(wins) and not all(wins) else ""
    return f"missed by {-change:.0%} less than {rival}, a lead {luck}{some}"
