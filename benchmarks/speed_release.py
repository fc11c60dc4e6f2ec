"""Whole runs beside those of the first release, which is unpacked from git and runs on the same libraries."""

import compileall
import io
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import EXAMPLES, OUT, ROOT, Measured, command, data, measured, show

RELEASE = "8f325a4"
NEEDED_THEN = "beautifulsoup4"  # by the release, and no longer by freight
BDI = EXAMPLES / "bdi-benchmark.yaml"
DESK_SERIES = ("capesize_rate", "panamax_rate", "supramax_rate", "bdi")


@contextmanager
def _released() -> Iterator[str]:
    """The folder that holds it as the package `freight`."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(Path(folder, "freight"), filter="data")
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, NEEDED_THEN], check=True)
        compileall.compile_dir(Path(folder, "freight"), quiet=1)
        yield folder


def _released_run(folder: str, series: str) -> Measured:
    prices, out = f"data.target={data(f'prices/{series}.csv')}", Path(folder, "run")
    # Another freight could come first on the path, and would then be measured against itself.
    program = "import os, freight; assert freight.__file__.startswith(os.environ['PYTHONPATH'])\n"
    program += "from freight.cli.app import app; app()"
    return measured(sys.executable, "-Pc", program, "run", BDI, "--set", prices, "--out", out, PYTHONPATH=folder)


def bdi() -> None:
    """The release had another `auto`, so the task is the same and the forecasts are not."""
    with _released() as folder:
        pairs = [(_released_run(folder, "bdi"), command("run", BDI, "--out", OUT / "bdi")) for _ in range(3)]
    _show("The BDI benchmark", *(min(runs) for runs in zip(*pairs, strict=True)))


def desk() -> None:
    """The release knew no contracts, curves or desks, so it makes a run of 14 days for each series."""
    with _released() as folder:
        each = [_released_run(folder, series) for series in DESK_SERIES]
    together = Measured(*map(sum, zip(*each, strict=True)))
    _show("The desk benchmark", together, command("run", EXAMPLES / "desk.yaml", "--out", OUT / "desk"))


def _show(title: str, then: Measured, now: Measured) -> None:
    times = {"by the clock": (then.seconds, now.seconds), "of processor time": (then.processor, now.processor)}
    rows = [[kind, f"{old:.1f}", f"{new:.1f}", f"{new / old:.2f}"] for kind, (old, new) in times.items()]
    show(title, ["seconds", RELEASE, "now", "ratio"], rows)
