"""The charts of an ablation or a comparison."""

from collections.abc import Callable, Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from freight.core.evaluation.formatting import listed, p_text
from freight.core.evaluation.scores import Scores
from freight.core.evaluation.significance import LEVEL
from freight.core.evaluation.standings import Standings
from freight.core.report.charts import BLUE, GREY, INK, SOFT, colours, legend_name
from freight.core.report.comparison.findings import blocks_of
from freight.core.report.document import Chart, Draw

MOST_ROWS = 40  # models in a chart that gives each a row
LONGEST = 75  # letters of a name in such a row
MOST_LINES = 8  # besides the baselines'
MOST_FORECASTS = 3  # beside the outcomes, which more would hide
SHORTEST_WINDOW = 3  # origins in a rolling error, as in the iron ore paper
# Each has a colour that people with colour blindness can tell apart, and a dash for print in grey.
LINES = [
    *((BLUE, "-"), ("#009e73", "--"), ("#cc79a7", "-."), ("#56b4e9", "-")),
    *(("#a5152b", "--"), ("#b8a000", "-."), ("#6a3d9a", ":"), ("#6b4a2b", "-")),
]


def contest_figures(scores: Scores) -> Iterator[Chart]:
    label = _labels({name: entry.hindsight for name, entry in scores.contest.entries.items()})
    of_baselines = colours([scores.contest.base, *scores.contest.baselines])
    best = scores.table.dropna(subset="u").sort_values("u")[:MOST_ROWS]
    if len(best):
        note = "With one deviation over the seeds, if there are several. Left of the dashes beats naive."
        yield Chart(_dots(best, label, of_baselines), "U by model", note, wide=True, height=0.9 + 0.33 * len(best))

    base, losses = scores.contest.base, scores.losses
    styles = _styles(scores, label, of_baselines)
    only_some = ""
    if set(losses) - {*styles, *scores.contest.copies}:
        only_some = f" Of the models, the {MOST_LINES} with the lowest errors are drawn."
    if base in losses and losses[base].sum() and len(losses) > 1:
        gains = 100 * losses[list(styles)].drop(columns=base).rsub(losses[base], axis=0).cumsum() / losses[base].sum()
        note = (
            f"The squared errors of {base} less each model's, summed over the origins, in percent of all those of "
            f"{base}. A line rises while that model is the better one. A lasting gain climbs steadily, and a lucky "
            f"one comes in a single jump.{only_some}{_off_the_chart(gains, 0)}"
        )
        draw = _lines(gains, styles, 0, "gain over the base, %")
        yield Chart(draw, "Cumulative loss difference", note, wide=True, height=3)
    if styles:
        yield _against_outcomes(scores, styles)
    if len(losses) > (window := max(SHORTEST_WINDOW, scores.contest.overlap, len(losses) // 10)):
        errors = losses[list(styles)].rolling(window).mean().dropna() ** 0.5
        note = (
            f"The RMSE over all steps of the {window:,} origins up to each date. A model that is always better stays "
            f"below the others.{only_some}{_off_the_chart(errors, 0)}"
        )
        yield Chart(_lines(errors, styles, 0, "RMSE"), "Error over rolling windows", note, wide=True, height=3)
    if len(scores.contest.steps) > 1 and len(best):
        ratios = scores.by_step["u"].unstack(level="model")[[name for name in styles if name != "naive"]]
        note = f"RMSE over the naive forecast's. Below the dashes beats naive.{only_some}{_off_the_chart(ratios, 1)}"
        yield Chart(_lines(ratios, styles, 1, "U", "step"), "U by step", note, wide=True)


def _against_outcomes(scores: Scores, styles: dict[str, dict[str, str]]) -> Chart:
    """At the last step, where the models differ most."""
    contest = scores.contest
    ordered = sorted(styles, key=lambda name: (name != contest.base, name == "naive", scores.losses[name].mean()))
    known, drawn = ~np.isnan(contest.actual[:, -1]), ordered[:MOST_FORECASTS]
    origins = contest.origins[known]

    def draw(axes: Any) -> None:
        marker = "." if len(origins) < 30 else ""
        axes.plot(origins, contest.actual[known, -1], color=INK, marker=marker, label=legend_name("outcome"), zorder=3)
        for name in drawn:
            forecasts = contest.entries[name].points[:, known, -1].mean(axis=0)
            axes.plot(origins, forecasts, linewidth=1, marker=marker, **styles[name])
        axes.set_xlabel("origin", labelpad=1, color=SOFT)

    step = "" if "tenor" in contest.labels else f" for step {contest.steps[-1]}"
    note = f"Each origin's forecast{step}, beside the value that came. With several seeds, it is their mean."
    if len(ordered) > len(drawn):
        note += f" Beside {drawn[0]}, the {len(drawn) - 1} with the lowest errors are drawn, leaving naive aside."
    return Chart(draw, "Forecasts against outcomes", note, wide=True, height=3)


def rank_figures(standings: Standings) -> Iterator[Chart]:
    """Demšar's critical-difference diagrams."""
    for over, ranking in standings.rankings.items():
        if not np.isnan(ranking.p_value):
            ranks = ranking.ranks.sort_values(kind="stable")[:MOST_ROWS].rename(_labels(standings.hindsight))
            # Nemenyi's test follows only where Friedman's has found a difference.
            groups = _groups(ranks, ranking.critical_difference if ranking.p_value < LEVEL else np.inf)
            note = (
                f"Mean ranks over {blocks_of(over, ranking)}, the best on the left (Friedman's test: "
                f"{p_text(ranking.p_value)}). A thick bar joins models that cannot be told apart. CD is Nemenyi's "
                f"critical difference at {LEVEL:.0%}."
            )
            draw = _critical_difference(ranks, len(ranking.ranks), ranking.critical_difference, groups)
            height = 1.1 + 0.2 * len(ranks) + 0.1 * len(groups)
            yield Chart(draw, f"Critical difference over {over}", note, wide=True, height=height)


def _labels(hindsight: Mapping[str, str]) -> Callable[[str], str]:
    """A name as a chart shows it. One that is cut short still says that its model used the future."""
    return lambda name: f"{name[:30]}: {hindsight[name]}" if hindsight.get(name) else name


def _groups(ranks: "pd.Series[float]", difference: float) -> list[tuple[float, float]]:
    """The lowest and the highest rank of each largest group that lies within the difference. `ranks` are in order."""
    lasts = np.searchsorted(ranks, ranks + difference, side="right") - 1
    firsts = np.unique(lasts, return_index=True)[1]
    return [(ranks.iloc[first], ranks.iloc[lasts[first]]) for first in firsts if lasts[first] > first]


def _styles(scores: Scores, label: Callable[[str], str], of_baselines: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """For the base, the best of the other models that are no copies, and the baselines."""
    contest, errors = scores.contest, scores.losses.mean()
    finished = [name for name in contest.models if name in errors and name not in contest.copies]
    best = sorted(finished, key=lambda name: (name != contest.base, errors[name]))[:MOST_LINES]
    lines = dict(zip([name for name in finished if name in best], cycle(LINES)))
    lines |= {name: (of_baselines[name], ":") for name in contest.baselines if name in errors}
    return {
        name: {"color": colour, "linestyle": dash, "label": legend_name(label(name))}
        for name, (colour, dash) in lines.items()
    }


def _lines(
    table: pd.DataFrame, styles: dict[str, dict[str, str]], level: float, y_label: str, x_label: str = ""
) -> Draw:
    """A line for each column, and dashes at the `level`. Without an `x_label`, the axis has dates."""

    def draw(axes: Any) -> None:
        for name, values in table.items():
            axes.plot(values, **styles[str(name)])
        axes.axhline(level, color=GREY, linestyle="--", linewidth=0.8)
        if far_out := _far_out(table, level):
            shown = table.drop(columns=far_out).to_numpy()
            low, high = np.nanmin(shown, initial=level), np.nanmax(shown, initial=level)
            axes.set_ylim(low - (high - low) / 4, high + (high - low) / 4)
        axes.set_ylabel(y_label, color=SOFT)
        if x_label:
            axes.xaxis.get_major_locator().set_params(integer=True)
            axes.set_xlabel(x_label, labelpad=1, color=SOFT)

    return draw


def _far_out(table: pd.DataFrame, level: float) -> list[str]:
    """The few lines that stray so far from the level that they would flatten all the others."""
    reaches = (table - level).abs().max().sort_values()
    gaps = np.flatnonzero((reaches > 5 * reaches.shift()) & (reaches.shift() > 0))
    gaps = gaps[gaps > len(reaches) / 2]  # More than half of the lines stay on the chart.
    return list(reaches.index[gaps[0] :]) if len(gaps) else []


def _off_the_chart(table: pd.DataFrame, level: float) -> str:
    return f" The chart has no room for all of {listed(names)}." if (names := _far_out(table, level)) else ""


def _dots(table: pd.DataFrame, label: Callable[[str], str], of_baselines: Mapping[str, str]) -> Draw:
    """A row for each model, with its name above its dot."""
    values, spreads = table["u"], table["u_sd"].fillna(0)

    def draw(axes: Any) -> None:
        for place, (name, value) in enumerate(values.items()):
            axes.errorbar(value, place, xerr=spreads.iloc[place], fmt="o", color=of_baselines.get(str(name), BLUE))
            right = value > (values.min() + values.max()) / 2
            axes.annotate(
                label(str(name))[:LONGEST],
                (value, place),
                (0, 6),
                textcoords="offset points",
                ha="right" if right else "left",
            )
        axes.axvline(1, color=GREY, linestyle="--", linewidth=0.8)
        axes.set(yticks=[], ylim=(len(values) - 0.5, -0.8))
        axes.set_xlabel("U", labelpad=1, color=SOFT)
        axes.margins(x=0.06)

    return draw


def _critical_difference(
    ranks: "pd.Series[float]", models: int, difference: float, groups: list[tuple[float, float]]
) -> Draw:
    """The scale lies on top. Each model hangs from its rank, with its name on the side that has more room."""

    def draw(axes: Any) -> None:
        middle, first_row = (1 + models) / 2, 1.2 + len(groups) / 2
        left, right = ranks[ranks <= middle], ranks[ranks > middle][::-1]
        for row, (name, rank) in enumerate([*left.items(), *right.items()]):
            # A name reaches toward the middle, where it would cross any line that hangs further down.
            depth = first_row + len(ranks) - 1 - row
            side = 1 if rank <= middle else -1
            axes.plot([rank, rank], [0, depth], color=SOFT, linewidth=0.7, marker="o", markevery=[1], markersize=3)
            label = {"ha": "left" if side > 0 else "right", "va": "center", "textcoords": "offset points"}
            plain = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            axes.annotate(f"{str(name)[:LONGEST]} ({rank:.2f})", (rank, depth), (5 * side, 0), bbox=plain, **label)
        for row, ends in enumerate(groups):
            axes.plot(ends, [0.6 + row / 2] * 2, color=INK, linewidth=3, solid_capstyle="round")
        bottom = first_row + len(ranks) + 0.6
        axes.plot([1, 1 + difference], [bottom] * 2, color=BLUE, marker="|")
        axes.annotate(f"CD = {difference:.2f}", (1, bottom), (0, -12), textcoords="offset points", color=BLUE)
        axes.set(xlim=(0.9, max(models, 1 + difference) + 0.1), ylim=(bottom + 0.3, 0), yticks=[])
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.xaxis.tick_top()
        axes.spines["top"].set_visible(True)
        axes.spines["bottom"].set_visible(False)

    return draw
