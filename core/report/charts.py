"""Charts, drawn by matplotlib: as SVG for a page, whose text the browser sets in its own fonts, and as PDF."""

import io
import textwrap
import threading
import warnings
from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from freight.core.contract.views import CURVE
from freight.core.report.document import Chart, Draw

BLUE, ORANGE, GREY, SOFT, INK = "#14568c", "#c9701d", "#8b97a3", "#5b6875", "#1c2733"
RED = "#b3261e"
PALETTE = (BLUE, ORANGE, INK, GREY, "#009e73", "#cc79a7")
RESERVED = {"naive": GREY, CURVE: INK}  # for the baselines that no spec lists
COLUMN, PAGE, PAPER = 4.6, 9.6, 6.5  # inches: a column of the report, its whole width, and a printed page's text
LONGEST_NAME = 60  # letters in a legend
LETTER, LINE = 0.068, 0.19  # inches that a legend takes for a letter's width, and for a line
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "freight",
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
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
    "axes.titley": 1,  # Otherwise matplotlib measures the ticks to place a title, even an empty one.
    "axes.xmargin": 0.01,
    "grid.color": "#e6ebef",
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "ytick.left": False,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "date.converter": "concise",
}

# A PDF takes each letter from the first that has it. Two come with matplotlib, and STIX suits a journal's type. The
# others have Chinese, if they are installed.
PDF_FONTS = ("STIXGeneral", "DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")

_ONE_AT_A_TIME = threading.Lock()  # matplotlib has one style for the whole process.


def svgs(chart: Chart) -> list[str]:
    """For a column of the page and, if it is wide, for its whole width as well: a phone shows the first."""
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    widths = [COLUMN, PAGE] if chart.wide else [COLUMN]
    files = (_drawn(chart, width, "svg", no_metadata).decode() for width in widths)
    return [file[file.index("<svg") :] for file in files]


def pdf(chart: Chart, warning: str = "") -> bytes:
    return _drawn(chart, PAPER if chart.wide else COLUMN, "pdf", {"CreationDate": None, "Subject": warning or None})


def _drawn(chart: Chart, width: float, kind: str, metadata: Mapping[str, str | None]) -> bytes:
    """The subject in the `metadata` is a warning, and gets lines of its own under the axes."""
    import matplotlib.style
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.figure import Figure
    from matplotlib.font_manager import get_font_names

    style = ["default", STYLE]
    if kind == "pdf":
        installed = get_font_names()
        style.append({"font.family": [font for font in PDF_FONTS if font in installed], "font.size": 10})
    # matplotlib warns of glyphs that its own font lacks, which the browser draws.
    with _ONE_AT_A_TIME, matplotlib.style.context(style), warnings.catch_warnings(action="ignore"):
        figure = Figure((width, chart.height))
        axes = figure.subplots(chart.rows, sharex=True, squeeze=False)[:, 0]
        chart.draw(*axes)
        if isinstance(axes[-1].xaxis.get_major_locator(), AutoDateLocator):
            locator = AutoDateLocator(minticks=3, maxticks=int(width) + 3)  # type: ignore[no-untyped-call]
            axes[-1].xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        further_lines = LINE * max(_add_legend(axes[0], width - 0.7) - 1, 0)
        warning = textwrap.wrap(metadata.get("Subject") or "", int((width - 0.3) / LETTER))
        below = LINE * (len(warning) + 0.5) if warning else 0
        figure.set_figheight(height := chart.height + further_lines + below)
        figure.text(0.15 / width, 0.04 / height, "\n".join(warning), color=RED, fontsize=9, va="bottom")
        top = 1 - (0.3 + further_lines) / height
        left = 0.58 + LINE if axes[0].get_ylabel() else 0.58
        figure.subplots_adjust(left / width, (0.42 + below) / height, 1 - 0.15 / width, top, hspace=0.45)
        for panel in axes:  # Otherwise matplotlib measures every tick to place a label, even an empty one.
            panel.yaxis.set_label_coords((LINE - left) / (width - 0.15 - left), 0.5)
            if not panel.get_xlabel():
                panel.xaxis.set_label_coords(0, 0)
        figure.savefig(file := io.BytesIO(), format=kind, metadata=dict(metadata))
    return file.getvalue()


def _add_legend(axes: Any, width: float) -> int:
    """Above the axes, in as few lines as fit into that width. Returns their number."""
    handles, labels = axes.get_legend_handles_labels()
    if not labels:
        return 0
    # Each label begins with the space that `legend_name` gave it.
    names = [label[1:] if len(label) <= LONGEST_NAME else f"…{label[1 - LONGEST_NAME :]}" for label in labels]
    for lines in range(1, len(names) + 1):
        columns = [names[first : first + lines] for first in range(0, len(names), lines)]
        if sum(0.4 + LETTER * max(map(len, column)) for column in columns) <= width:
            break
    place = {"loc": "lower left", "bbox_to_anchor": (-0.02, 0.99)}
    axes.legend(handles, names, **place, ncols=len(columns), columnspacing=1, handlelength=1.6)
    return lines


def legend_name(name: str) -> str:
    """matplotlib leaves out of a legend what starts with an underscore, so each label gets a space in front."""
    return f" {name}"


def colours(names: Collection[str]) -> dict[str, str]:
    """In turn, so that a model is blue and the first baseline that its spec lists is orange."""
    reserved = {name: RESERVED[name] for name in names if name in RESERVED}
    free = cycle(colour for colour in PALETTE if colour not in reserved.values())
    return {name: reserved.get(name) or next(free) for name in names}


def _label(axes: Any, across: str, up: str) -> None:
    """A PDF travels without the title that its page gives it."""
    axes.set_xlabel(across, labelpad=1, color=SOFT)
    axes.set_ylabel(up, color=SOFT)


def calibration(lines: Mapping[str, "pd.Series[float]"]) -> Draw:
    """Each line is the share of outcomes under a quantile, by that quantile's probability."""

    def draw(axes: Any) -> None:
        axes.plot([0, 100], [0, 100], color=GREY, linestyle="--", linewidth=0.8)
        for name, colour in colours(lines).items():
            axes.plot(100 * lines[name].index, 100 * lines[name], color=colour, label=legend_name(name))
        _label(axes, "stated chance, %", "outcomes under, %")

    return draw


def numbered(lines: Mapping[str, Any], unit: str, measure: str, goals: Sequence[float] = ()) -> Draw:
    """Each line has a value for each step or epoch, from 1 on."""

    def draw(axes: Any) -> None:
        from matplotlib.ticker import MaxNLocator

        for place, (name, colour) in enumerate(colours(lines).items()):
            steps = np.arange(1, len(lines[name]) + 1)
            marker = "." if len(steps) < 30 else ""
            axes.plot(steps, lines[name], marker=marker, color=colour, label=legend_name(name), zorder=9 - place)
        for goal in goals:
            axes.axhline(goal, color=GREY, linestyle="--", linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        _label(axes, unit, measure)

    return draw


def paths(actual: "pd.Series[float]", forecasts: pd.DataFrame) -> Draw:
    """A line from each of these forecasts' origins. They are drawn as one, which a missing value breaks."""
    origins = forecasts["origin"].unique()

    def by_origin(column: str) -> Any:
        return forecasts[column].to_numpy().reshape(len(origins), -1)

    dates = np.column_stack([origins, by_origin("date"), origins])
    values = np.column_stack([actual[origins], by_origin("forecast"), np.full(len(origins), np.nan)])

    def draw(axes: Any) -> None:
        axes.plot(actual, color=GREY, linewidth=1.1, label=legend_name("published"))
        axes.plot(dates.ravel(), values.ravel(), color=BLUE, label=legend_name("forecasts"))

    return draw


def ratios_by_year(table: pd.DataFrame) -> Draw:
    """Bars from 1, with a column for each model."""

    def draw(axes: Any) -> None:
        width = 0.76 / table.shape[1]
        for place, (name, colour) in enumerate(colours(list(map(str, table))).items()):
            at = np.arange(len(table)) + width * (place - (table.shape[1] - 1) / 2)
            axes.bar(at, table[name] - 1, 0.95 * width, bottom=1, color=colour, label=legend_name(name))
        every = len(table) // 8 + 1
        axes.set_xticks(range(0, len(table), every), table.index[::every])
        axes.axhline(1, color=GREY, linewidth=0.8)
        _label(axes, "", "U")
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
