"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from freight.core.reading.prices import read_prices
from freight.core.reading.series import Series
from freight.core.spec.sources import SeriesSource

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PEERS = ("statsforecast==2.1.1", "fast-vmdpy==0.1.0", "numba")
OUT = Path("runs/benchmarks")


def data(name: str) -> Path:
    if not os.environ.get("FREIGHT_DATA"):
        raise SystemExit("Set FREIGHT_DATA to the folder of real data; see docs/data.md.")
    return Path(os.environ["FREIGHT_DATA"], name)


def prices(name: str) -> Series:
    return read_prices(SeriesSource(path=data(f"prices/{name}.csv"))).series


def peer_python() -> Path:
    """The interpreter of the peers' own environment, which is made on first use."""
    home = ROOT / "benchmarks/.peers"
    if not (home / "ready").exists():
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *PEERS], check=True)
        (home / "ready").touch()
    return home / "bin/python"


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


def measured(*arguments: object, **environment: str) -> Measured:
    start = perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            list(map(str, arguments)), stdout=output, stderr=output, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            raise SystemExit(output.read().decode()[-2000:])
    return Measured(perf_counter() - start, usage.ru_maxrss / 1024)


def command(*arguments: object, **environment: str) -> Measured:
    return measured(Path(sys.executable).with_name("freight"), *arguments, **environment)


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table."""
    print(f"\n### {title}\n")
    for row in (header, [":--", *["--:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
