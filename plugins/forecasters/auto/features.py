"""What the default forecaster's members read, in named blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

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


@dataclass(frozen=True)
class Readings:
    """What the features are made of, with a row for each window. The models in logs and in differences share it."""

    tempo: Tempo
    past: Floats  # (windows, a year and a period), newest first
    season: dict[str, Floats]
    components: Floats | None  # (windows, 2, channels): their last two rows, where there are several
    signals: dict[str, Floats]  # blocks of features
    quotes: Floats | None  # the relative changes in the quotes, where the target has a curve
    curves: Floats  # (windows, horizon), with NaN where there is none

    @classmethod
    def of(cls, windows: Sequence[Window], setting: State) -> "Readings":
        tempo, first = TEMPOS[setting["tempo"]], windows[0]
        quotes = None
        if setting.get("curve"):
            moves = _newest_first([window.signals[QUOTE_CHANGE] for window in windows], tempo.edges[-1])
            quotes = np.add.reduceat(moves, tempo.edges[:-1], axis=1)
        none = np.full(len(first.future), np.nan)
        return cls(
            tempo,
            _newest_first([window.target for window in windows], tempo.year + 1),
            _season(np.array([window.dates[-1] for window in windows], "datetime64[D]"), tempo, setting["new_years"]),
            np.array([window.channels[-2:] for window in windows]) if first.channels.shape[1] > 1 else None,
            _signal_blocks(windows, setting, tempo),
            quotes,
            np.array([none if (curve := window.curve) is None else curve for window in windows]),
        )

    @cached_property
    def logs(self) -> Floats:
        return np.log(self.past)

    def blocks(self, logs: bool) -> dict[str, Floats]:
        """Each is (windows, features)."""
        tempo, latest = self.tempo, self.past[:, :1]
        levels = self.logs if logs else self.past
        means = (levels[:, :length].sum(axis=1, keepdims=True) / length for length in tempo.means)
        found = {"momentum": _changes(levels, tempo), "reversion": levels[:, :1] - np.concatenate([*means], axis=1)}
        found |= self.season
        if self.components is not None:
            last = self.components / (latest[..., np.newaxis] if logs else 1)
            found["components"] = np.hstack([last[:, 1] - last[:, 0], last[:, 1, 1:]])
        found |= self.signals
        if self.quotes is not None:
            gaps = self.curve_changes(logs)[:, [min(lag, self.curves.shape[1]) - 1 for lag in tempo.edges[1:]]]
            found["gap to the curve"] = np.where(np.isnan(gaps), 0, gaps)
            found["quotes"] = self.quotes * (1 if logs else np.abs(latest))
        return found

    def curve_changes(self, logs: bool) -> Floats:
        """(windows, horizon): the changes that the forward curve expects. NaN where there is none."""
        latest = self.past[:, :1]
        return np.asarray(np.log(np.maximum(self.curves / latest, 0.01)) if logs else self.curves - latest)

    def volatility(self, logs: bool) -> Floats:
        fading = 0.5 ** (np.arange(self.tempo.year) / self.tempo.half_life)
        moves = np.diff(self.logs if logs else self.past)
        return np.asarray(np.abs(moves, out=moves) @ fading / fading.sum())


def _signal_blocks(windows: Sequence[Window], setting: State, tempo: Tempo) -> dict[str, Floats]:
    found, others = {}, []
    for name in windows[0].signals:
        if name == QUOTE_CHANGE and "curve" in setting:
            continue
        # Other targets count by their changes alone. Their levels swing so slowly that chance would prove them.
        is_target = name in windows[0].other_targets
        periods = 1 + (tempo.edges[-1] if is_target else tempo.year)
        signal = _newest_first([window.signals[name] for window in windows], periods)
        if name in setting["floors"]:
            signal = np.log(np.maximum(signal, setting["floors"][name]))
        if not (finite := np.isfinite(signal)).all():
            # Where it is missing, and before that, a signal stands still at its next value, and so says nothing.
            known = np.logical_and.accumulate(finite, axis=1)
            oldest = signal[np.arange(len(signal)), (known.sum(axis=1) - 1).clip(0)]
            signal = np.nan_to_num(np.where(known, signal, oldest[:, np.newaxis]))
        if is_target:
            others.append(_changes(signal, tempo))
            continue
        stretches = np.add.reduceat(signal[:, : tempo.edges[-1]], tempo.edges[:-1], axis=1) / np.diff(tempo.edges)
        found[f"level of {name}"] = stretches - signal.mean(axis=1, keepdims=True)
        found[f"change in {name}"] = _changes(signal, tempo)
    return found | ({OTHERS: np.concatenate(others, axis=1)} if others else {})


def _changes(newest_first: Floats, tempo: Tempo) -> Floats:
    at_edges = newest_first.take(tempo.edges, axis=1)
    return at_edges[:, :-1] - at_edges[:, 1:]


def _newest_first(series: Sequence[Floats], periods: int) -> Floats:
    """(windows, periods). A shorter window is continued by its oldest value."""
    lags = np.arange(periods)
    return np.array(
        [
            values[: -periods - 1 : -1] if len(values) >= periods else values[np.maximum(len(values) - 1 - lags, 0)]
            for values in series
        ]
    )


def _season(days: Days, tempo: Tempo, new_years: Floats) -> dict[str, Floats]:
    numbers = days.astype(np.int64)[:, np.newaxis]
    angles = 2 * np.pi * numbers / 365.2425 * np.arange(1, tempo.waves[-1] + 1)
    sines, cosines = np.sin(angles), np.cos(angles)
    found = {}
    for name, low, high in zip(("broad", "sharp", "sharpest"), (0, *tempo.waves), tempo.waves, strict=False):
        found[name] = np.concatenate([sines[:, low:high], cosines[:, low:high]], axis=1)
    # Chinese New Year moves by weeks against the calendar, and stills the dry bulk market.
    since = numbers - new_years[((new_years[:-1] + new_years[1:]) / 2).searchsorted(numbers)]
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
