"""Run by speed.py in the peers' environment: prints fast-vmdpy's seconds for one of the windows in a file."""

import sys
from time import perf_counter

import numpy as np
from fast_vmdpy import NUMBA_AVAILABLE, VMD

if __name__ == "__main__":
    assert NUMBA_AVAILABLE, "Without numba it would be slower than it can be."
    windows = np.load(sys.argv[1])
    VMD(windows[0], 1000, 0, 6, False, 1, 0)  # Its compilation is not counted.
    start = perf_counter()
    for values in windows:
        VMD(values, 1000, 0, 6, False, 1, 0)
    print((perf_counter() - start) / len(windows))
