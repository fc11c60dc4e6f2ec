"""States on disk: arrays in safetensors, estimators as arrays of their archives' bytes, and all else in JSON."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from freight.core.contract.views import State
from freight.core.store.estimators import archive_of, estimator_in, is_estimator

Arrays = dict[str, NDArray[Any]]


def take_apart(state: State) -> tuple[Any, Arrays]:
    """The state as JSON values, with {"$array": name} in each array's place, and the arrays by name."""
    arrays: Arrays = {}

    def visit(value: Any) -> Any:
        if type(value) is str:  # It comes first, since the cache's entries have thousands of keys.
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            name = str(len(arrays))
            arrays[name] = np.asarray(value, order="C")
            return {"$array": name}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {key: visit(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [visit(item) for item in value]
        if is_estimator(value):
            return {"$estimator": visit(np.frombuffer(archive_of(value), np.uint8))}
        plain = value.item() if isinstance(value, np.generic) else value
        if plain is None or isinstance(plain, str | int | float):
            return plain
        raise TypeError(
            f"a state holds numeric arrays, JSON values and scikit-learn estimators only, not {value!r:.60}"
        )

    return visit(state), arrays


def put_together(outline: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    """The inverse of `take_apart`, but for the estimators. They stay archives, with the same digest, until `opened`."""
    return _filled_in(outline, "$array", arrays.__getitem__)


def opened(state: State) -> State:
    """With each estimator in the place of its archive. Raises ValueError for one that may not be loaded."""
    whole: State = _filled_in(state, "$estimator", lambda archive: estimator_in(np.asarray(archive).tobytes()))
    return whole


def _filled_in(value: Any, mark: str, make: Callable[[Any], Any]) -> Any:
    """A copy in which each {mark: something} has given way to what is made of it."""
    if isinstance(value, dict):
        return (
            make(value[mark]) if mark in value else {key: _filled_in(item, mark, make) for key, item in value.items()}
        )
    return [_filled_in(item, mark, make) for item in value] if isinstance(value, list) else value


def as_saved(state: State) -> State:
    """The state as it would come back from disk. Raises TypeError if it could not be saved."""
    return opened(put_together(*take_apart(state)))
