"""Commands whose work is spread over several processes."""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

from common import EXAMPLES, OUT, ROOT, command, forget, measured, show

from freight.core.api import write_demo

BDI = EXAMPLES / "bdi-dual-gated.yaml"


def jobs() -> None:
    """The demo's ablation: three variants of its network, here with four seeds."""
    with tempfile.TemporaryDirectory() as folder:
        spec, times, tables = write_demo(Path(folder)), [], set()
        for count in (1, 2):
            forget()
            times.append(
                command(
                    "ablate", spec, "--set", "ablation.seeds=[0, 1, 2, 3]", "--jobs", count, "--out", OUT / "demo"
                ).seconds
            )
            tables.add((OUT / "demo/ablation.csv").read_text())
    row = [*(f"{time:.0f}" for time in times), f"{times[0] / times[1]:.2f}", len(tables) == 1]
    show("freight ablate", ["one job, seconds", "two jobs", "ratio", "the same table"], [row])


def whole_run(epochs: int = 10) -> None:
    """The BDI example, cold, beside a plain script. Early stopping is off in both, so the epochs are the same."""
    settings = ["--set", f"model.forecaster.epochs={epochs}", "--set", f"model.forecaster.patience={epochs}"]
    folder, times, results = (OUT / "whole").resolve(), [], []
    for options in ([], ["--jobs", 1]):
        forget()
        with tempfile.TemporaryDirectory() as compiled:  # Cold for numba too.
            times.append(command("run", BDI, *settings, *options, "--out", folder, NUMBA_CACHE_DIR=compiled).seconds)
        results.append(_hashes(folder))
    fitting = _record(folder)["timings"]["fit"]
    with tempfile.TemporaryDirectory() as scratch:
        plain = measured(sys.executable, ROOT / "benchmarks/plain_script.py", folder, epochs, scratch).seconds
    command("run", BDI, "--set", "model.forecaster=ar", "--set", "model.fusion=null", "--out", folder)
    again = _record(folder)
    rows = [
        ["plain script", f"{plain:.0f}", ""],
        ["freight run", f"{times[0]:.1f}", f"{plain / times[0]:.2f}"],
        [f"with --jobs 1, of which {fitting:.0f} seconds fit", f"{times[1]:.1f}", f"{plain / times[1]:.2f}"],
    ]
    show("The BDI example", ["", "seconds", "ratio"], rows)
    row = [results[0] == results[1], again["windows"], any(notice.startswith("Scored") for notice in again["notices"])]
    show("Its results", ["the same with one job", "windows in a rerun", "scores again"], [row])


def _record(folder: Path) -> dict:
    return json.loads((folder / "run.json").read_bytes())


def _hashes(folder: Path) -> dict[str, str]:
    """Of a run's tables, its saved model and its paths."""
    hashes = {}
    for path in (*folder.glob("*.csv"), *folder.glob("paths.*"), *folder.glob("model/*")):
        with path.open("rb") as file:
            hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes
