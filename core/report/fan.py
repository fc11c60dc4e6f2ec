"""The fan chart. Its axis counts published periods, since weekends and holidays would put steps into the bands."""

from typing import Any

import numpy as np
import pandas as pd

from freight.core.evaluation.formatting import levels_of, main_level
from freight.core.report.charts import BLUE, INK, ORANGE, Draw, legend_name


def fan(history: "pd.Series[float]", rows: pd.DataFrame, averages: pd.DataFrame) -> Draw:
    """The origin lies at 0, and each step at its number."""

    def draw(axes: Any) -> None:
        def path(column: str) -> Any:
            return np.append(history.iloc[-1], rows[column])

        steps, levels = np.arange(len(rows) + 1), levels_of(rows)
        axes.plot(np.arange(1 - len(history), 1), history.to_numpy(), color=INK)
        axes.plot(steps, path("forecast"), color=BLUE, linewidth=2, label=legend_name("forecast"))
        for place, level in enumerate(levels):
            band, alpha = (path(f"lower_{level}"), path(f"upper_{level}")), 0.5 / (len(levels) + 2 * place)
            axes.fill_between(steps, *band, color=BLUE, alpha=alpha, linewidth=0, label=legend_name(f"{level}%"))
        for _, average in averages.iterrows():
            _contract(axes, average, main_level(rows))
        _date_the_axis(axes, history, pd.concat([rows, averages]))

    return draw


def _contract(axes: Any, average: "pd.Series[Any]", level: int) -> None:
    ends = average["step"] + 0.5 - np.array([average["published"] + average["remaining"], 0])
    lower, upper = average[f"lower_{level}"], average[f"upper_{level}"]
    month = average["tenor"].startswith("M")  # A longer contract may cover a month's box, so its name goes below.
    axes.fill_between(ends, lower, upper, facecolor=(ORANGE, 0.12 if month else 0.05), edgecolor=(ORANGE, 0.5))
    axes.plot(ends, [average["forecast"]] * 2, color=ORANGE, solid_capstyle="butt")
    if pd.notna(quote := average.get("quote")):
        axes.plot(ends, [quote] * 2, color=INK, linestyle="--", linewidth=1)
    place, side = ((ends[0], upper), "bottom") if month else ((ends[0], lower), "top")
    offset = (2, 2 if month else -2)
    axes.annotate(average["tenor"], place, offset, textcoords="offset points", va=side, color=ORANGE)
    axes.margins(y=0.08)


def _date_the_axis(axes: Any, history: "pd.Series[float]", coming: pd.DataFrame) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num, num2date

    coming = coming.sort_values("step")
    places = np.append(np.arange(1 - len(history), 1), coming["step"])
    days = date2num(np.append(history.index, coming["date"]))  # type: ignore[no-untyped-call]
    locator = AutoDateLocator(minticks=3, maxticks=int(axes.figure.get_figwidth()) + 3)  # type: ignore[no-untyped-call]
    ticks = np.array(locator.tick_values(*num2date(days[[0, -1]])))  # type: ignore[no-untyped-call]
    ticks = ticks[(days[0] <= ticks) & (ticks <= days[-1])]
    axes.set_xticks(np.interp(ticks, days, places), ConciseDateFormatter(locator).format_ticks(ticks))  # type: ignore[no-untyped-call]
