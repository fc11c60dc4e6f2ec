"""Charts as SVG, drawn by matplotlib. Their text stays text, so the browser's own fonts show any language."""

import io
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

BLUE, ORANGE, GREY, INK = "#14568c", "#c9701d", "#8b97a3", "#1c2733"
COLOURS = {"naive": GREY, "ar": ORANGE, "curve": INK}
COLUMN, PAGE = 4.6, 9.6  # inches
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "freight",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.xmargin": 0.01,
    "grid.color": "#e6ebef",
    "xtick.color": "#5b6875",
    "ytick.color": "#5b6875",
    "ytick.left": False,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "date.converter": "concise",
}

_ONE_AT_A_TIME = threading.Lock()  # matplotlib has one style for the whole process.

Draw = Callable[..., None]  # given one pair of axes for each row


def chart(draw: Draw, wide: bool = False, height: float = 2.7, rows: int = 1) -> list[str]:
    """For a column of the page and, if `wide`, for its whole width as well: a phone shows the first."""
    return [_svg(draw, width, height, rows) for width in (COLUMN, PAGE)[: 1 + wide]]


def _svg(draw: Draw, width: float, height: float, rows: int) -> str:
    import matplotlib.style
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.figure import Figure

    # matplotlib warns of glyphs that its own font lacks, which the browser draws.
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", STYLE]), warnings.catch_warnings(action="ignore"):
        figure = Figure((width, height))
        margins = {"left": 0.58 / width, "right": 1 - 0.15 / width, "bottom": 0.42 / height, "top": 1 - 0.3 / height}
        axes = figure.subplots(rows, sharex=True, squeeze=False, gridspec_kw={**margins, "hspace": 0.45})[:, 0]
        draw(*axes)
        if isinstance(axes[-1].xaxis.get_major_locator(), AutoDateLocator):
            locator = AutoDateLocator(minticks=3, maxticks=int(width) + 3)  # type: ignore[no-untyped-call]
            axes[-1].xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        handles, labels = axes[0].get_legend_handles_labels()
        if labels:
            names = [label[1:] if len(label) < 24 else f"{label[1:22]}…" for label in labels]
            axes[0].legend(
                handles,
                names,
                loc="lower left",
                bbox_to_anchor=(-0.02, 0.99),
                ncols=6,
                columnspacing=1,
                handlelength=1.3,
            )
        figure.savefig(
            text := io.StringIO(), format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return text.getvalue()[text.getvalue().index("<svg") :]


def legend_name(name: str) -> str:
    """matplotlib leaves out of a legend what starts with an underscore, so each label gets a space in front."""
    return f" {name}"


def calibration(lines: Mapping[str, "pd.Series[float]"]) -> Draw:
    """Each line is the share of outcomes under a quantile, by that quantile's probability."""

    def draw(axes: Any) -> None:
        axes.plot([0, 100], [0, 100], color=GREY, linestyle="--", linewidth=0.8)
        for (name, shares), colour in zip(lines.items(), (BLUE, ORANGE), strict=False):
            axes.plot(100 * shares.index, 100 * shares, color=colour, label=legend_name(name))
        axes.set_xlabel("stated chance", labelpad=1, color="#5b6875")

    return draw


def by_step(lines: Mapping[str, Any], goals: tuple[float, ...] = ()) -> Draw:
    return _numbered(lines, "step", goals)


def by_epoch(lines: Mapping[str, Any]) -> Draw:
    return _numbered(lines, "epoch", ())


def _numbered(lines: Mapping[str, Any], unit: str, goals: tuple[float, ...]) -> Draw:
    def draw(axes: Any) -> None:
        from matplotlib.ticker import MaxNLocator

        for place, (name, values) in enumerate(lines.items()):
            colour = COLOURS.get(name, (BLUE, ORANGE, INK, GREY)[place % 4])
            axes.plot(
                np.arange(1, len(values) + 1),
                values,
                marker="." if len(values) < 30 else "",
                color=colour,
                label=legend_name(name),
                zorder=9 - place,
            )
        for goal in goals:
            axes.axhline(goal, color=GREY, linestyle="--", linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set_xlabel(unit, labelpad=1, color="#5b6875")

    return draw


def paths(actual: "pd.Series[float]", forecasts: list["pd.Series[float]"]) -> Draw:
    def draw(axes: Any) -> None:
        axes.plot(actual, color=GREY, linewidth=1.1, label=legend_name("published"))
        for place, forecast in enumerate(forecasts):
            axes.plot(forecast, color=BLUE, label="_" if place else legend_name("forecasts"))

    return draw


def ratios_by_year(table: pd.DataFrame) -> Draw:
    """Bars from 1, with a column for each model."""

    def draw(axes: Any) -> None:
        for place, name in enumerate(table):
            width = 0.76 / table.shape[1]
            at = np.arange(len(table)) + width * (place - (table.shape[1] - 1) / 2)
            axes.bar(
                at,
                table[name] - 1,
                0.95 * width,
                bottom=1,
                color=COLOURS.get(str(name), BLUE),
                label=legend_name(str(name)),
            )
        every = len(table) // 8 + 1
        axes.set_xticks(range(0, len(table), every), table.index[::every])
        axes.axhline(1, color=GREY, linewidth=0.8)
        axes.use_sticky_edges = False
        axes.margins(x=0.05, y=0.1)

    return draw


def stacked(series: Mapping[str, "pd.Series[float]"], marks: "pd.Series[float] | None" = None) -> Draw:
    """Each series in a row of its own. The marks go on the last."""

    def draw(*rows: Any) -> None:
        for axes, (name, values) in zip(rows, series.items(), strict=True):
            axes.plot(values, color=BLUE, linewidth=0.9)
            axes.set_title(name[:60], loc="left", fontsize=9, pad=3)
            axes.locator_params(axis="y", nbins=3)
        if marks is not None:
            rows[-1].plot(marks, "o", color=ORANGE, markersize=4)

    return draw


def dots(values: "pd.Series[float]", spreads: "pd.Series[float]") -> Draw:
    """A row for each model, with its name above its dot."""

    def draw(axes: Any) -> None:
        for place, (name, value) in enumerate(values.items()):
            axes.errorbar(value, place, xerr=spreads.fillna(0).iloc[place], fmt="o", color=COLOURS.get(str(name), BLUE))
            right = value > (values.min() + values.max()) / 2
            axes.annotate(
                str(name)[:60], (value, place), (0, 6), textcoords="offset points", ha="right" if right else "left"
            )
        axes.axvline(1, color=GREY, linestyle="--", linewidth=0.8)
        axes.set(yticks=[], ylim=(len(values) - 0.5, -0.8))
        axes.margins(x=0.06)

    return draw
