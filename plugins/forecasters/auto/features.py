"""What the default forecaster reads in a window, in named blocks."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from freight.core import QUOTE_CHANGE, Examples, Floats, Ints, Stack, State, Window
from freight.plugins.forecasters.ahead import AheadTerms

REACH = 251
AT_ONCE = 128  # windows whose features are worked out together, which the processor's cache can hold
SEASON_DAYS = 1024  # whose seasonal terms are worked out together, for all fits and forecasts
LEVEL_YEARS = 4  # before a window, whose mean is the series' usual level
NEW_YEAR_DAYS, NEW_YEAR_WIDTH = np.array([-28.0, -14, 0, 14]), 8  # of the bell curves around Chinese New Year
NEW_YEAR_MEAN = NEW_YEAR_WIDTH * np.sqrt(2 * np.pi) / 365.25  # of such a curve over a year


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
    # With the signal alone, the spec has a curve for another target only. A fusion takes only the signal.
    has_path = "curve" in span.ahead and "curve" not in span.signals
    curve = {"curve": has_path} if has_path or QUOTE_CHANGE in span.signals else {}
    return curve | {
        "tempo": span.frequency.value,
        "gap_steps": TEMPOS[span.frequency].gap_steps,
        "other_targets": bool(span.other_targets),
        "new_years": _chinese_new_years(),
        "ahead": AheadTerms.of(examples.stack).centres,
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
    parts: tuple[str, ...]  # of the forecast, to which each feature adds
    volatility: Floats  # (windows,): the recent mean absolute move
    curve: Floats  # (windows, steps): the changes that the quotes imply, or NaN


def features_of(windows: Stack, setting: State, levels: Floats, logs: bool, steps: Ints) -> Features:
    """The target's changes are in logs, or else in the setting's unit."""
    if len(windows) > AT_ONCE:
        batches = (windows[start : start + AT_ONCE] for start in range(0, len(windows), AT_ONCE))
        tables, parts, volatilities, curves = zip(
            *(features_of(batch, setting, levels, logs, steps) for batch in batches), strict=True
        )
        return Features(np.vstack(tables), parts[0], np.concatenate(volatilities), np.vstack(curves))
    tempo, rows = TEMPOS[setting["tempo"]], windows.rows
    back = windows.rows_back(tempo.year + 1)  # So each series below is (windows, periods), newest first.
    latest = rows.target.take(back[:, :1])
    unit = latest if logs else np.full((1, 1), setting["unit"])
    past = (np.log(rows.target) if logs else rows.target / setting["unit"]).take(back)
    moves = past[:, :-1] - past[:, 1:]
    sizes = np.abs(moves)
    usual = sizes @ _fading(tempo)
    days = rows.dates.view(np.int64)
    today, year_ago = days.take(back[:, 0]), days.take(back[:, -1:])

    blocks = [("momentum", _changes(past, tempo)), ("mean reversion", _above_means(past, tempo.means))]
    blocks.append(("season", _season(today, tempo, setting["new_years"])))
    if sum(group.shape[1] for group in rows.groups.values()) > 1:
        last = rows.channels[back[:, 1::-1]] / unit[..., np.newaxis]
        blocks.append(("components", np.hstack([last[:, 1] - last[:, 0], last[:, 1, 1:]])))
    for name in rows.signals:
        if name not in rows.other_targets and not (name == QUOTE_CHANGE and "curve" in setting):
            (signal,) = _signals(rows, [name], back, setting)
            stretches = _sums(signal - signal.mean(axis=1, keepdims=True), tempo) / np.diff(tempo.edges)
            blocks += [(f"level of {name}", stretches), (f"change in {name}", _changes(signal, tempo))]
    others = _signals(rows, rows.other_targets if setting["other_targets"] else (), back, setting)
    blocks += [("other targets", changes) for changes in _changes(others, tempo)]
    curve = np.full((len(windows), len(steps)), np.nan)
    if setting.get("curve"):
        paths = _paths(windows, np.append(steps, setting["gap_steps"]))
        paths = np.log(np.maximum(paths / latest, 0.01)) if logs else (paths - latest) / unit
        curve, gaps = paths[:, : len(steps)], paths[:, len(steps) :]
        blocks.append(("curve", np.where(np.isnan(gaps), 0, gaps)))
        if QUOTE_CHANGE in rows.signals:
            quotes = _sums(rows.signals[QUOTE_CHANGE].take(back[:, : tempo.edges[-1]]), tempo)
            blocks.append(("curve", quotes * np.abs(latest) / unit))
    # A stored model reads as many features as it has coefficients, so new ones come last.
    blocks.append(("mean reversion", past[:, :1] - past[:, -1:] + np.interp(year_ago, *levels)))
    blocks += [("other targets", above) for above in _above_means(others, tempo.means[-1:])]
    # What follows a large move is out of proportion to what follows a small one.
    blocks.append(("momentum", usual * np.tanh(moves[:, :3] / (usual + 1e-300))))
    blocks.append(("momentum", sizes[:, :2] - usual))
    names = _repeated(tuple((name, block.shape[1]) for name, block in blocks))
    return Features(np.concatenate([block for _, block in blocks], axis=1), names, usual[:, 0], curve)


@cache
def _repeated(counts: tuple[tuple[str, int], ...]) -> tuple[str, ...]:
    return tuple(name for name, count in counts for _ in range(count))


def _signals(rows: Window, names: Sequence[str], back: Ints, setting: State) -> Floats:
    """(names, windows, periods), newest first."""
    columns = np.array([rows.signals[name] for name in names]).reshape(len(names), len(rows.dates))
    for name, column in zip(names, columns, strict=True):
        if name in setting["floors"]:
            np.log(np.maximum(column, setting["floors"][name]), out=column)
    signals = columns.take(back, axis=1)
    if np.isfinite(columns).all():
        return signals
    # Where it is missing, and before that, a signal stands still at its next value, and so says nothing.
    known = np.logical_and.accumulate(np.isfinite(signals), axis=-1)
    oldest = np.take_along_axis(signals, (known.sum(axis=-1, keepdims=True) - 1).clip(0), axis=-1)
    return np.nan_to_num(np.where(known, signals, oldest))


def _paths(windows: Stack, steps: Ints) -> Floats:
    """The curve's path at these steps, within the horizon or beyond it. A lender may have none."""
    if (near := windows.ahead.get("curve")) is None or "curve" in windows.rows.signals:
        return np.full((len(windows), len(steps)), np.nan)
    return np.concatenate([near, windows.year_curve[:, near.shape[1] :]], axis=1).take(steps - 1, axis=1, mode="clip")


def _changes(newest_first: Floats, tempo: Tempo) -> Floats:
    at_edges = newest_first.take(tempo.edges, axis=-1)
    return at_edges[..., :-1] - at_edges[..., 1:]


def _sums(newest_first: Floats, tempo: Tempo) -> Floats:
    return np.add.reduceat(newest_first[:, : tempo.edges[-1]], tempo.edges[:-1], axis=1)


def _above_means(newest_first: Floats, lengths: tuple[int, ...]) -> Floats:
    return (newest_first[..., :1] - newest_first[..., : lengths[-1]]) @ _shares_of_means(lengths)


@cache
def _shares_of_means(lengths: tuple[int, ...]) -> Floats:
    """(periods, lengths)"""
    return np.asarray((np.arange(lengths[-1])[:, np.newaxis] < lengths) / np.array(lengths))


@cache
def _fading(tempo: Tempo) -> Floats:
    """(periods, 1): each move's share of the recent mean."""
    fading = 0.5 ** (np.arange(tempo.year)[:, np.newaxis] / tempo.half_life)
    return np.asarray(fading / fading.sum())


def _season(days: Ints, tempo: Tempo, new_years: Floats) -> Floats:
    first, last = min(blocks := (days // SEASON_DAYS).tolist()), max(blocks)
    table = _season_table(range(first * SEASON_DAYS, (last + 1) * SEASON_DAYS), tempo.harmonics, new_years.tobytes())
    return np.asarray(table.take(days - first * SEASON_DAYS, axis=0))


@lru_cache(maxsize=64)
def _season_table(every_day: range, harmonics: int, new_year_bytes: bytes) -> Floats:
    days, new_years = np.array(every_day)[:, np.newaxis], np.frombuffer(new_year_bytes)
    angles = 2 * np.pi * days / 365.2425 * np.arange(1, harmonics + 1)
    # Chinese New Year moves by weeks against the calendar, and stills the dry bulk market.
    since = days - new_years[(new_years[:-1] + new_years[1:]).searchsorted(2 * days)]
    new_year = np.exp((since - NEW_YEAR_DAYS) ** 2 / (-2 * NEW_YEAR_WIDTH**2)) - NEW_YEAR_MEAN
    return np.concatenate([np.sin(angles), np.cos(angles), new_year], axis=1)


@cache
def _chinese_new_years() -> Floats:
    """In days since 1970. The state keeps them, so that a forecast need not load the holidays."""
    import holidays

    china = holidays.country_holidays("CN", years=range(1950, 2100), observed=False, language="en_US")
    days = [day for day in china.get_named("Chinese New Year") if "Eve" not in china[day]]
    firsts = {day.year: day for day in sorted(days, reverse=True)}
    return np.array(sorted(firsts.values()), dtype="datetime64[D]").astype(np.float64)
