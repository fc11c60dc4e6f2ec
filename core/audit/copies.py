"""Recognises a target's later values in what a plugin holds or reads, such as a notebook's DataFrame."""

import io
import re
from contextlib import suppress
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd

from freight.core.contract.stages import Plugin
from freight.core.contract.views import Floats
from freight.core.engine.desk import Desk

MATCHING_VALUES = 8  # So many values in a row are no coincidence.
WIDEST_ROW = 64  # In a table that is read row by row, a column's values lie up to so many numbers apart.
LARGEST_FILE = 20_000_000  # bytes


def holds_later_values(numbers: Floats, desk: Desk) -> bool:
    """Whether the values that follow a first origin stand among the numbers, evenly spaced and in either order."""
    numbers = np.abs(numbers)
    for target in desk.targets.values():
        later = np.abs(target.series.first_release[target.task.origins[0] + 1 :][:MATCHING_VALUES])
        if len(set(np.diff(later).round(9))) < MATCHING_VALUES // 2:  # A flat stretch or a ramp could be anything.
            continue
        starts = np.flatnonzero(np.isclose(numbers, later[0], rtol=1e-6))
        for stride in (*range(-WIDEST_ROW, 0), *range(1, WIDEST_ROW + 1)):
            places = starts[:, np.newaxis] + stride * np.arange(len(later))
            places = places[(places[:, -1] >= 0) & (places[:, -1] < len(numbers))]
            if np.isclose(numbers[places], later, rtol=1e-6).all(axis=1).any():
                return True
    return False


def numbers_in_file(path: Path) -> Floats:
    """Of a text, NumPy or Parquet file."""
    with suppress(OSError, ValueError):
        if path.stat().st_size <= LARGEST_FILE:
            if path.suffix == ".npy":
                return np.asarray(np.load(path), np.float64).ravel()
            if path.suffix == ".parquet":
                return pd.read_parquet(path).select_dtypes("number").to_numpy(np.float64).T.ravel()
            return np.array(re.findall(rb"\d+(?:\.\d+)?(?:e[+-]?\d+)?", path.read_bytes()), np.float64)
    return np.empty(0)


def numbers_held_by(plugin: Plugin) -> Floats:
    """The numbers in a plugin's settings and, for a notebook's class, in the variables that its code names.

    Pickling the plugin visits them all. The pickle itself is thrown away.
    """
    found: list[Floats] = [np.empty(0)]
    loose: list[float] = []
    # Pydantic keeps the variables that stood around a class, whether its code names them or not.
    unnamed = [
        id(namespace)
        for parent in type(plugin).__mro__
        if (namespace := vars(parent).get("__pydantic_parent_namespace__"))
    ]

    class Collector(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, item: object) -> str | None:
            if isinstance(item, np.ndarray) and item.dtype.kind in "iuf":
                found.append(np.asarray(item, np.float64).ravel(order="K"))
            elif isinstance(item, int | float | np.integer | np.floating) and -1e30 < item < 1e30:
                loose.append(float(item))
            elif id(item) not in unnamed:
                return None
            return "seen"

    with suppress(Exception):  # What cannot be packed is reported when the trial is.
        Collector(io.BytesIO()).dump(plugin)
    return np.concatenate([*found, loose])
