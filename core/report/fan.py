"""The fan chart: the history, and from its last value on the forecast with its bands."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from freight.core.evaluation.formatting import levels_of, main_level
from freight.core.report.charts import BLUE, INK, ORANGE, legend_name
from freight.core.report.document import Draw

Band = tuple[str, str, float]  # the columns of its lower and upper edge, and how opaque it is


def _fan(axes: Any, history: "pd.Series[float]", ahead: pd.DataFrame, name: str, bands: Mapping[str, Band]) -> Any:
    """The index of both gives the places on the axis. Returns `ahead` as it is drawn, from the last value on."""
    paths = pd.concat([pd.DataFrame(history.iloc[-1], history.index[-1:], ahead.columns), ahead])
    axes.plot(history, color=INK)
    axes.plot(paths["forecast"], color=BLUE, linewidth=2, label=legend_name(name))
    for label, (lower, upper, alpha) in bands.items():
        look = {"color": BLUE, "alpha": alpha, "linewidth": 0, "label": legend_name(label)}
        axes.fill_between(paths.index, paths[lower], paths[upper], **look)
    return paths


def fan_by_date(history: "pd.Series[float]", ahead: pd.DataFrame) -> Draw:
    """With one band, and the market's curve."""

    def draw(axes: Any) -> None:
        paths = _fan(axes, history, ahead, "our forecast", {"range": ("lower", "upper", 0.15)})
        if ahead["curve"].notna().any():
            axes.plot(paths["curve"], color=ORANGE, linestyle="--", label=legend_name("market's curve"))
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")

    return draw


def fan_by_step(history: "pd.Series[float]", rows: pd.DataFrame, averages: pd.DataFrame) -> Draw:
    """With every band, and a box for each contract.

    Its axis counts published periods from the origin, since weekends and holidays would put steps into the bands.
    """
    levels, ahead = levels_of(rows), rows.set_index("step").select_dtypes("number")
    bands = {
        f"{level}%": (f"lower_{level}", f"upper_{level}", 0.5 / (len(levels) + 2 * place))
        for place, level in enumerate(levels)
    }

    def draw(axes: Any) -> None:
        _fan(axes, history.set_axis(range(1 - len(history), 1)), ahead, "forecast", bands)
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
