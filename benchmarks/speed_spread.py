"""Commands whose work is spread over several processes."""

import json
import sys
import tempfile
from pathlib import Path

from common import OUT, ROOT, command, measured, show
from speed_commands import BDI, forget

from freight.core.api import write_demo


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


def whole_run() -> None:
    """The BDI example, cold, beside a plain script. Early stopping is off in both, so the epochs are the same."""
    epochs = 10
    settings = ["--set", f"model.forecaster.epochs={epochs}", "--set", f"model.forecaster.patience={epochs}"]
    with tempfile.TemporaryDirectory() as compiled:  # Cold for numba too.
        ours = command("run", BDI, *settings, "--out", OUT / "whole", NUMBA_CACHE_DIR=compiled).seconds
        plain = measured(
            sys.executable, ROOT / "benchmarks/plain_script.py", (OUT / "whole").resolve(), epochs, compiled
        ).seconds
    cold = json.loads((OUT / "whole/run.json").read_bytes())
    command("run", BDI, "--set", "model.forecaster=ar", "--set", "model.fusion=null", "--out", OUT / "whole")
    again = json.loads((OUT / "whole/run.json").read_bytes())
    scored = any(notice.startswith("Scored") for notice in again["notices"])
    row = [
        f"{ours:.0f}",
        f"{cold['timings']['fit']:.0f}",
        f"{plain:.0f}",
        f"{plain / ours:.2f}",
        again["windows"],
        scored,
    ]
    show(
        "The BDI example",
        ["seconds", "of them fitting", "plain script", "ratio", "windows in a rerun", "scores again"],
        [row],
    )
