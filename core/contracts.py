"""Holds plugins to their stage's contract, so that a fault never becomes a forecast."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from freight.core.errors import InputError, PluginError
from freight.core.stages import Plugin
from freight.core.views import Floats


@contextmanager
def blaming(plugin: Plugin, when: str) -> Iterator[None]:
    """Name the plugin and the moment in whatever goes wrong inside."""
    try:
        yield
    except (InputError, PluginError):
        raise
    except Exception as error:
        raise PluginError(f'The {plugin.kind} "{plugin.use}" failed {when}: {type(error).__name__}: {error}') from error


def finite(result: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """A plugin's result as an array, if it has the shape and holds only finite numbers."""
    values = np.array(result, dtype=np.float64)
    if values.shape != shape:
        raise ValueError(f"it returned the shape {values.shape} instead of {shape}")
    if not np.isfinite(values).all():
        raise ValueError("it returned NaN or infinity")
    return values
