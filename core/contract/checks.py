"""Holds plugins to their stage's contract, so that a fault never becomes a forecast."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from freight.core.contract.calibration import TAILS, Spread
from freight.core.contract.errors import BadResult, InputError, PluginError
from freight.core.contract.stages import Plugin
from freight.core.contract.views import Floats, Window


@contextmanager
def blaming(plugin: Plugin, when: str) -> Iterator[None]:
    """Name the plugin and the moment in whatever goes wrong inside."""
    try:
        yield
    except (InputError, PluginError):
        raise
    except Exception as error:
        what = error if isinstance(error, BadResult) else f"{type(error).__name__}: {error}"
        raise PluginError(f'The {plugin.kind} "{plugin.use}" failed {when}: {what}') from error


def finite(result: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """A plugin's result as an array, if it has the shape and holds only finite numbers."""
    values = np.array(result, dtype=np.float64)
    if values.shape != shape:
        raise BadResult(f"it returned the shape {values.shape} instead of {shape}")
    if not np.isfinite(values).all():
        raise BadResult("it returned NaN or infinity")
    return values


def measure(result: ArrayLike) -> float:
    """A metric's result. It is NaN where it is undefined, as after a division by zero."""
    if result is None or np.ndim(result):
        raise BadResult(f"it returned a {type(result).__name__} instead of one number")
    value = float(np.asarray(result, dtype=np.float64))
    return value if np.isfinite(value) else np.nan


def measures_by_row(result: ArrayLike, rows: int) -> Floats:
    """A tested metric's values. They are NaN where they are undefined."""
    if (values := np.asarray(result, dtype=np.float64)).shape != (rows,):
        raise BadResult(f"it returned the shape {values.shape} instead of one number for each of {rows} rows")
    return np.where(np.isfinite(values), values, np.nan)


def scores(result: ArrayLike, texts: int, parts: int = 0) -> Floats:
    values = finite(result, (texts, parts) if parts else (texts,))
    if np.abs(values).max() > 1 + 1e-6:
        raise BadResult("it returned a score outside [-1, 1]")
    return values.clip(-1, 1)


def quantiles(result: ArrayLike, shares: int) -> Floats:
    values = finite(result, (shares,))
    if (np.diff(values) < 0).any():
        raise BadResult("it returned quantiles that fall as the share rises")
    return values


def spread(result: Spread, origins: int, steps: int, horizon: int) -> Spread:
    distances, correlations = map(finite, result, [(origins, steps, 2, len(TAILS)), (origins, horizon)])
    if distances.min() <= 0 or (np.diff(distances) < 0).any():
        raise BadResult("it returned distances that are not positive, or that shrink towards the far tail")
    if np.abs(correlations).max() > 1:
        raise BadResult("it returned a correlation outside [-1, 1]")
    return Spread(distances, correlations)


def components(result: Sequence[Sequence[int]], modes: int) -> list[list[int]]:
    members = [[int(mode) for mode in component] for component in result]
    if not all(members) or sorted(chain(*members)) != list(range(modes)):
        raise BadResult(f"it returned {members}, not each of {modes} modes in one component")
    return members


def groups(result: Sequence[str], components: int, allowed: Sequence[str]) -> list[str]:
    names = [str(group) for group in result]
    if len(names) != components or not set(names) <= set(allowed):
        raise BadResult(f"it returned {names}, not {' or '.join(allowed)} for each of {components} components")
    return names


def fused(result: Window, given: Window, delay: int) -> Window:
    """The fused window without its first `delay` rows."""
    periods = len(given.target)
    shapes = [(group.ndim, len(group)) for group in result.groups.values()]
    if set(shapes) != {(2, periods)} or any(signal.shape != (periods,) for signal in result.signals.values()):
        raise BadResult(f"it returned groups or signals whose shape is not that of {periods} periods")
    # The effect of a value known ahead is measured from its present one, so no fusion takes that away.
    signals = {**result.signals, **{name: given.signals[name] for name in given.ahead if name in given.signals}}
    window = replace(given, dates=result.dates, target=result.target, groups=result.groups, signals=signals)
    window = window.last(periods - delay)
    if not all(np.isfinite(part).all() for part in (*window.groups.values(), *window.signals.values())):
        raise BadResult("it returned NaN or infinity")
    return window
