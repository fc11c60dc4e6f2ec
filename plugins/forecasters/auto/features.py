"""What the default forecaster's members read, in named blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from freight.core import QUOTE_CHANGE, Days, Floats, State, Window

REACH = 251
OTHERS = "other targets"
# These blocks are in the units of the target's own changes.
LIKE_CHANGES = ("momentum", "reversion", "components", "gap to the curve", "quotes")


@dataclass(frozen=True)
class Tempo:
    """The lags that suit one frequency, in periods."""

    year: int
    edges: tuple[int, ...]  # changes are taken between these lags
    means: tuple[int, ...]  # the level is compared with its means over these
    waves: tuple[int, int, int]  # where the broad, the sharp and the sharpest yearly harmonics end
    half_life: int  # of volatility


TEMPOS = {
    "daily": Tempo(250, (0, 1, 2, 3, 5, 10, 20), (20, 60, 250), (4, 8, 14), 30),
    "weekly": Tempo(52, (0, 1, 2, 4, 8), (13, 52), (4, 8, 8), 10),
    "monthly": Tempo(12, (0, 1, 2, 4), (12,), (2, 4, 4), 6),
    "quarterly": Tempo(4, (0, 1, 2, 4), (4,), (1, 2, 2), 4),
}


def setting_of(span: Window) -> State:
    """What the features depend on besides a window."""
    lowest = {name: np.fmin.reduce(signal) for name, signal in span.signals.items()}
    # With the signal alone, the spec has a curve for another target only.
    curve = {"curve": "curve" in span.ahead} if QUOTE_CHANGE in span.signals else {}
    return curve | {
        "tempo": span.frequency.value,
        "new_years": _chinese_new_years(),
        # A signal that is a price of its own is read in logs, and never as lower than half its least value.
        "floors": {name: least / 2 for name, least in lowest.items() if least > 0},
    }


def blocks(windows: Sequence[Window], setting: State, logs: bool) -> dict[str, Floats]:
    """Each block is (windows, features)."""
    tempo, days = TEMPOS[setting["tempo"]], np.array([window.dates[-1] for window in windows])
    past = _newest_first([window.target for window in windows], tempo)
    levels = np.log(past) if logs else past
    found = {
        "momentum": -np.diff(levels[:, tempo.edges]),
        "reversion": np.column_stack([levels[:, 0] - levels[:, :length].mean(axis=1) for length in tempo.means]),
        **_season(days, tempo, setting["new_years"]),
    }
    if windows[0].channels.shape[1] > 1:
        last = np.array([window.channels[-2:] for window in windows]) / (past[:, :1, np.newaxis] if logs else 1)
        found["components"] = np.hstack([last[:, 1] - last[:, 0], last[:, 1, 1:]])
    others = []
    for name in windows[0].signals:
        if name == QUOTE_CHANGE and "curve" in setting:
            continue
        signal = _newest_first([window.signals[name] for window in windows], tempo)
        if name in setting["floors"]:
            signal = np.log(np.maximum(signal, setting["floors"][name]))
        # Where it is missing, and before that, a signal stands still at its next value, and so says nothing.
        known = np.logical_and.accumulate(np.isfinite(signal), axis=1)
        oldest = signal[np.arange(len(signal)), (known.sum(axis=1) - 1).clip(0)]
        signal = np.nan_to_num(np.where(known, signal, oldest[:, np.newaxis]))
        if name in windows[0].other_targets:  # Their levels swing so slowly that they would prove themselves by chance.
            others.append(-np.diff(signal[:, tempo.edges]))
            continue
        stretches = np.add.reduceat(signal[:, : tempo.edges[-1]], tempo.edges[:-1], axis=1) / np.diff(tempo.edges)
        found[f"level of {name}"] = stretches - signal.mean(axis=1, keepdims=True)
        found[f"change in {name}"] = -np.diff(signal[:, tempo.edges])
    if others:
        found[OTHERS] = np.hstack(others)
    if setting.get("curve"):
        gaps = np.nan_to_num(curve_changes(windows, logs))
        found["gap to the curve"] = gaps[:, [min(lag, gaps.shape[1]) - 1 for lag in tempo.edges[1:]]]
        moves = _newest_first([window.signals[QUOTE_CHANGE] for window in windows], tempo)[:, : tempo.edges[-1]]
        found["quotes"] = np.add.reduceat(moves, tempo.edges[:-1], axis=1) * (1 if logs else np.abs(past[:, :1]))
    return found


def curve_changes(windows: Sequence[Window], logs: bool) -> Floats:
    """(windows, horizon): the changes that the forward curve expects. NaN where there is none."""
    none = np.full(len(windows[0].future), np.nan)
    paths = np.array([none if window.curve is None else window.curve for window in windows])
    latest = np.array([window.target[-1:] for window in windows])
    return np.asarray(np.log(np.maximum(paths / latest, 0.01)) if logs else paths - latest)


def volatility(windows: Sequence[Window], tempo: Tempo, logs: bool) -> Floats:
    past = _newest_first([window.target for window in windows], tempo)
    fading = 0.5 ** (np.arange(tempo.year) / tempo.half_life)
    return np.asarray(np.abs(np.diff(np.log(past) if logs else past)) @ fading / fading.sum())


def _newest_first(series: Sequence[Floats], tempo: Tempo) -> Floats:
    """(windows, a year and a period). A shorter window is continued by its oldest value."""
    lags = np.arange(tempo.year + 1)
    return np.array([values[np.maximum(len(values) - 1 - lags, 0)] for values in series])


def _season(days: Days, tempo: Tempo, new_years: Floats) -> dict[str, Floats]:
    numbers = days.astype(np.int64)[:, np.newaxis]
    found = {}
    for name, low, high in zip(("broad", "sharp", "sharpest"), (0, *tempo.waves), tempo.waves, strict=False):
        angles = 2 * np.pi * numbers / 365.2425 * np.arange(low + 1, high + 1)
        found[name] = np.hstack([np.sin(angles), np.cos(angles)])
    # Chinese New Year moves by weeks against the calendar, and stills the dry bulk market.
    since = numbers - new_years[np.abs(numbers - new_years).argmin(axis=1), np.newaxis]
    found["new year"] = np.exp(-0.5 * ((since - [-28, -14, 0, 14]) / 8) ** 2) - 8 * np.sqrt(2 * np.pi) / 365.25
    return found


@cache
def _chinese_new_years() -> Floats:
    """In days since 1970. The state keeps them, so that a forecast need not load the holidays."""
    import holidays

    china = holidays.country_holidays("CN", years=range(1950, 2100), observed=False, language="en_US")
    days = [day for day in china.get_named("Chinese New Year") if "Eve" not in china[day]]
    firsts = {day.year: day for day in sorted(days, reverse=True)}
    return np.array(sorted(firsts.values()), dtype="datetime64[D]").astype(np.float64)
