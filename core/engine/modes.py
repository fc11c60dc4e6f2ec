"""Decomposes the window that ends at each origin, each on its own."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np
from loky import cpu_count

from freight.core.contract.checks import blaming, finite
from freight.core.contract.events import send, timed, tracked
from freight.core.contract.stages import Decomposer
from freight.core.contract.views import Floats, sealed
from freight.core.history.series import Series
from freight.core.store import cache

SAMPLE = 128  # Medians over this many evenly spread windows stand for those over all: neighbours are alike.
BATCH = 256  # windows in one entry of the cache
PER_TASK = 16  # windows that a thread takes at a time


def even_sample(origins: range) -> range:
    """Up to `SAMPLE` evenly spread origins, ending with the last."""
    return origins[:: -len(origins) // SAMPLE][::-1]


@timed("decompose")
def with_chosen_settings(decomposer: Decomposer, target: Series, origins: range) -> Decomposer:
    """The decomposer with the settings that it chooses from the windows at these training origins."""
    windows = np.array([_window(decomposer, target, origin) for origin in even_sample(origins)])
    with blaming(decomposer, f"on the windows up to {target.dates[origins[-1]]}"):
        return decomposer.model_validate(decomposer.model_dump() | decomposer.fit(sealed(windows)))


@timed("decompose")
def rolling_modes(decomposer: Decomposer, target: Series, first: int = 0) -> Floats:
    """(origins, modes, periods), from row `first` on. A window that was decomposed before comes from the cache."""
    origins = range(max(decomposer.window - 1, first), len(target))
    windows = [_window(decomposer, target, origin) for origin in origins]

    def decompose(place: int, count: int | None) -> Floats:
        with blaming(decomposer, f"at the origin {target.dates[origins[place]]}"):
            found = decomposer.decompose(windows[place])
            return finite(found, (count or len(found), decomposer.window))

    def batches(places: list[int]) -> Iterator[tuple[Sequence[int], Floats]]:
        count = decomposer.count or len(decompose(0, None))
        context = copy_context()  # so that the threads' events reach this command's listeners

        def fill(modes: Floats, part: Sequence[int]) -> None:
            for row, place in enumerate(part):
                modes[row] = decompose(place, count)

        with ThreadPoolExecutor(cpu_count()) as pool:
            each = pool.map if decomposer.threadsafe else map
            for start in tracked("Decomposing", range(0, len(places), BATCH)):
                batch = places[start : start + BATCH]
                modes = np.empty((len(batch), count, decomposer.window))
                parts = [
                    (modes[at : at + PER_TASK], batch[at : at + PER_TASK]) for at in range(0, len(batch), PER_TASK)
                ]
                list(each(lambda part: context.copy().run(fill, *part), parts))
                yield batch, modes

    folder = cache.entry("modes", cache.fingerprint(decomposer)).with_suffix("")
    modes, new = cache.each_remembered(folder, [cache.short_key(window.tobytes()) for window in windows], batches)
    send("freight_decomposed", windows=new)
    return modes


def _window(decomposer: Decomposer, target: Series, origin: int) -> Floats:
    return sealed(target.as_of(target.known_at[origin]).without_leaps[-decomposer.window :])
