"""What the default forecaster reads in a window, in named blocks."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from freight.core import QUOTE_CHANGE, Examples, Floats, Ints, State, Window
from freight.plugins.forecasters.ahead import AheadTerms

REACH = 251
LEVEL_YEARS = 4  # before a window, whose mean is the series' usual level


class Tempo(NamedTuple):
    """What suits one frequency, in periods."""

    year: int
    edges: tuple[int, ...]  # Changes are taken between these lags.
    means: tuple[int, ...]  # The value is compared with its means over these.
    gap_steps: tuple[int, ...]  # It is compared with the curve's path at these.
    harmonics: int
    half_life: int  # of volatility
    steps: int  # that are learned. Beyond them the ridge holds its last forecast.


TEMPOS = {
    "daily": Tempo(250, (0, 1, 2, 3, 5, 10, 20), (20, 60, 250), (3, 7, 14, 25, 45, 66), 14, 30, 250),
    "weekly": Tempo(52, (0, 1, 2, 4, 8), (13, 52), (1, 2, 3, 5, 9, 13), 8, 10, 104),
    "monthly": Tempo(12, (0, 1, 2, 4), (12,), (1, 2, 3), 4, 6, 36),
    "quarterly": Tempo(4, (0, 1, 2, 4), (4,), (1,), 2, 4, 12),
}


def setting_of(examples: Examples) -> State:
    """What the features depend on besides a window."""
    span = examples.span
    lowest = {name: np.fmin.reduce(signal) for name, signal in span.signals.items()}
    # With the signal alone, the spec has a curve for another target only.
    curve = {"curve": "curve" in span.ahead} if QUOTE_CHANGE in span.signals else {}
    return curve | {
        "tempo": span.frequency.value,
        "gap_steps": TEMPOS[span.frequency].gap_steps,
        "other_targets": bool(span.other_targets),
        "new_years": _chinese_new_years(),
        "ahead": AheadTerms.of(examples.windows).centres,
        # A signal that is a price of its own is read in logs, and never as lower than half its least value.
        "floors": {name: least / 2 for name, least in lowest.items() if least > 0},
        # Should a positive series turn, differences over this stand in for the changes in its logs.
        "unit": span.target[-TEMPOS[span.frequency].year :].mean() if examples.positive else 1,
    }


def levels_of(span: Window, logs: bool) -> Floats:
    """(2, periods): each day, and the value's distance from its usual level then. No window reaches back so far.

    Unlike the level itself, a distance still holds when a series is rebased. After the span it fades away.
    """
    values = np.log(span.target / span.target[0]) if logs else span.target - span.target[0]
    sums, stops, days = np.append(0, values.cumsum()), np.arange(1, len(values) + 1), span.dates.astype(np.int64)
    starts = (stops - LEVEL_YEARS * TEMPOS[span.frequency].year).clip(0)
    distances = values - (sums[stops] - sums[starts]) / (stops - starts)
    return np.array([np.append(days, days[-1] + LEVEL_YEARS * 365), np.append(distances, 0)])


class Features(NamedTuple):
    table: Floats  # (windows, features)
    parts: list[str]  # of the forecast, to which each feature adds
    volatility: Floats  # (windows,): the recent mean absolute move
    curve: Floats  # (windows, steps): the changes that the quotes imply, or NaN


def features_of(windows: Sequence[Window], setting: State, levels: Floats, logs: bool, steps: Ints) -> Features:
    """The target's changes are in logs, or else in the setting's unit."""
    tempo, first = TEMPOS[setting["tempo"]], windows[0]
    past = _newest_first([window.target for window in windows], tempo.year + 1)
    latest, unit = past[:, :1], past[:, :1] if logs else np.full((1, 1), setting["unit"])
    past = np.log(past) if logs else past / unit
    moves, fading = past[:, :-1] - past[:, 1:], 0.5 ** (np.arange(tempo.year) / tempo.half_life)
    usual = np.abs(moves) @ fading[:, np.newaxis] / fading.sum()
    days = (window.dates[-tempo.year - 1 :].view(np.int64) for window in windows)
    year_ago, today = np.array([(recent.item(0), recent.item(-1)) for recent in days]).T[..., np.newaxis]

    blocks = [("momentum", _changes(past, tempo)), ("mean reversion", _above_means(past, tempo.means))]
    blocks.append(("season", _season(today, tempo, setting["new_years"])))
    if first.channels.shape[1] > 1:
        last = np.array([window.channels[-2:] for window in windows]) / unit[..., np.newaxis]
        blocks.append(("components", np.hstack([last[:, 1] - last[:, 0], last[:, 1, 1:]])))
    for name in first.signals:
        if name not in first.other_targets and not (name == QUOTE_CHANGE and "curve" in setting):
            signal = _signal(windows, name, setting)
            stretches = _sums(signal - signal.mean(axis=1, keepdims=True), tempo) / np.diff(tempo.edges)
            blocks += [(f"level of {name}", stretches), (f"change in {name}", _changes(signal, tempo))]
    others = [_signal(windows, name, setting) for name in first.other_targets if setting["other_targets"]]
    blocks += [("other targets", _changes(other, tempo)) for other in others]
    curve = np.full((len(windows), len(steps)), np.nan)
    if setting.get("curve"):
        paths = _paths(windows, np.append(steps, setting["gap_steps"]))
        paths = np.log(np.maximum(paths / latest, 0.01)) if logs else (paths - latest) / unit
        curve, gaps = paths[:, : len(steps)], paths[:, len(steps) :]
        quotes = _sums(_newest_first([window.signals[QUOTE_CHANGE] for window in windows], tempo.edges[-1]), tempo)
        blocks += [("curve", np.where(np.isnan(gaps), 0, gaps)), ("curve", quotes * np.abs(latest) / unit)]
    # A stored model reads as many features as it has coefficients, so new ones come last.
    blocks.append(("mean reversion", past[:, :1] - past[:, -1:] + np.interp(year_ago, *levels)))
    blocks += [("other targets", _above_means(other, tempo.means[-1:])) for other in others]
    # What follows a large move is out of proportion to what follows a small one.
    blocks.append(("momentum", usual * np.tanh(moves[:, :3] / (usual + 1e-300))))
    blocks.append(("momentum", np.abs(moves[:, :2]) - usual))
    parts = [name for name, block in blocks for _ in range(block.shape[1])]
    return Features(np.concatenate([block for _, block in blocks], axis=1), parts, usual[:, 0], curve)


def _signal(windows: Sequence[Window], name: str, setting: State) -> Floats:
    signal = _newest_first([window.signals[name] for window in windows], TEMPOS[setting["tempo"]].year + 1)
    if name in setting["floors"]:
        signal = np.log(np.maximum(signal, setting["floors"][name]))
    if (finite := np.isfinite(signal)).all():
        return signal
    # Where it is missing, and before that, a signal stands still at its next value, and so says nothing.
    known = np.logical_and.accumulate(finite, axis=1)
    oldest = signal[np.arange(len(signal)), (known.sum(axis=1) - 1).clip(0)]
    return np.nan_to_num(np.where(known, signal, oldest[:, np.newaxis]))


def _paths(windows: Sequence[Window], steps: Ints) -> Floats:
    """The curve's path at these steps, within the horizon or beyond it."""
    paths = np.full((len(windows), len(steps)), np.nan)
    for path, window in zip(paths, windows, strict=True):
        if (near := window.curve) is not None:
            np.concatenate([near, window.year_curve[len(near) :]]).take(steps - 1, mode="clip", out=path)
    return paths


def _changes(newest_first: Floats, tempo: Tempo) -> Floats:
    at_edges = newest_first.take(tempo.edges, axis=1)
    return at_edges[:, :-1] - at_edges[:, 1:]


def _sums(newest_first: Floats, tempo: Tempo) -> Floats:
    return np.add.reduceat(newest_first[:, : tempo.edges[-1]], tempo.edges[:-1], axis=1)


def _above_means(newest_first: Floats, lengths: tuple[int, ...]) -> Floats:
    above = newest_first[:, :1] - newest_first
    return np.array([above[:, :length].sum(axis=1) / length for length in lengths]).T


def _newest_first(series: Sequence[Floats], periods: int) -> Floats:
    """(windows, periods). A shorter window is continued by its oldest value."""
    table = np.empty((len(series), periods))
    for row, values in zip(table, series, strict=True):
        row[: len(values)] = values[: -periods - 1 : -1]
        if len(values) < periods:
            row[len(values) :] = values[0]
    return table


def _season(days: Ints, tempo: Tempo, new_years: Floats) -> Floats:
    angles = 2 * np.pi * days / 365.2425 * np.arange(1, tempo.harmonics + 1)
    # Chinese New Year moves by weeks against the calendar, and stills the dry bulk market.
    since = days - new_years[((new_years[:-1] + new_years[1:]) / 2).searchsorted(days)]
    new_year = np.exp(-0.5 * ((since - [-28, -14, 0, 14]) / 8) ** 2) - 8 * np.sqrt(2 * np.pi) / 365.25
    return np.concatenate([np.sin(angles), np.cos(angles), new_year], axis=1)


@cache
def _chinese_new_years() -> Floats:
    """In days since 1970. The state keeps them, so that a forecast need not load the holidays."""
    import holidays

    china = holidays.country_holidays("CN", years=range(1950, 2100), observed=False, language="en_US")
    days = [day for day in china.get_named("Chinese New Year") if "Eve" not in china[day]]
    firsts = {day.year: day for day in sorted(days, reverse=True)}
    return np.array(sorted(firsts.values()), dtype="datetime64[D]").astype(np.float64)
