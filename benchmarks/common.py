"""What the benchmarks share."""

import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from freight.core.history.cutoff import Cutoff
from freight.core.history.series import Series
from freight.core.sources.prices import price_table
from freight.core.sources.series import read_series
from freight.core.spec.sources import SeriesSource

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PEERS = ("statsforecast==2.1.1", "fast-vmdpy==0.1.0", "numba", "mlforecast==1.1.0")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
OUT = Path("runs/benchmarks")


def data(name: str) -> Path:
    if not os.environ.get("FREIGHT_DATA"):
        raise SystemExit("Set FREIGHT_DATA to the folder of real data; see docs/data.md.")
    return Path(os.environ["FREIGHT_DATA"], name)


def prices(name: str) -> Series:
    source = SeriesSource(path=data(f"prices/{name}.csv"))
    return read_series(price_table(source), source, Cutoff(), name)[0]


def peer_python() -> Path:
    """The interpreter of the peers' own environment, which is made on first use."""
    home = ROOT / "benchmarks/.peers"
    if not (ready := home / "ready").exists() or ready.read_text() != " ".join(PEERS):
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *PEERS], check=True)
        ready.write_text(" ".join(PEERS))
    return home / "bin/python"


def forget() -> None:
    """Empties the cache, which speed.py has put in a temporary folder."""
    shutil.rmtree(os.environ["FREIGHT_CACHE"], ignore_errors=True)
    Path(os.environ["FREIGHT_CACHE"]).mkdir()


def seconds(work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = perf_counter) -> float:
    """The shortest of some runs."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # at the peak
    processor: float  # seconds, of all its processes and threads


# A process inherits its parent's peak memory, so a small one in between starts the command and measures it.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime)
sys.exit(code)
"""


def measured(*arguments: object, **environment: str) -> Measured:
    line = [sys.executable, "-c", METER, *map(str, arguments)]
    result = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)
    if result.returncode:
        raise SystemExit(result.stderr[-2000:])
    return Measured(*map(float, result.stdout.split()))


def command(*arguments: object, **environment: str) -> Measured:
    return measured(Path(sys.executable).with_name("freight"), *arguments, **environment)


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table."""
    print(f"\n### {title}\n")
    for row in (header, [":--", *["--:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
