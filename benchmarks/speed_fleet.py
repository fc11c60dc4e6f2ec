"""Many series in one spec, beside mlforecast."""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
from common import ONE_THREAD, ROOT, command, measured, peer_python, show

from freight.core.sources.simulated import simulate

SERIES, PERIODS, HORIZON, REFIT = 50, 2610, 14, 250
WAYS = {
    "plain": "mlforecast, with names, dates and its default options",
    "tuned": "mlforecast, tuned: whole numbers for both, and `as_numpy`",
}


def fleet() -> None:
    """Ten years of simulated days. Each side starts, and reads them from one long table, on one thread."""
    peer = [peer_python(), ROOT / "benchmarks/peer_mlforecast.py"]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        routes = (simulate(PERIODS, 0, seed)[0].assign(route=f"route {seed}") for seed in range(SERIES))
        pd.concat(routes).to_csv("routes.csv", index=False)
        data = {"target": {"path": "routes.csv", "series": "route"}}
        Path("fleet.yaml").write_text(json.dumps({"data": data, "backtest": {"horizon": HORIZON, "refit": REFIT}}))
        ours = command("run", "fleet.yaml", "--jobs", 1, "--out", "run", **ONE_THREAD)
        origins = json.loads(Path("run/run.json").read_bytes())["origins"]["count"]
        size = sum(path.stat().st_size for path in Path("run").rglob("*")) / 10**6
        rows = [
            [
                f"freight, with a folder of {size:.0f} MB and a peak of {ours.megabytes / 1000:.1f} GB",
                f"{ours.processor:.1f}",
                "",
            ]
        ]
        for way, name in WAYS.items():
            theirs = measured(*peer, way, "routes.csv", origins, HORIZON, REFIT, **ONE_THREAD)
            rows.append([name, f"{theirs.processor:.1f}", f"{theirs.processor / ours.processor:.2f}"])
    show(f"{SERIES} series from {origins} origins each", ["", "processor seconds", "over freight's"], rows)
