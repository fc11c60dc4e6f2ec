"""Every command on a simulated desk, and on two that are ten times its size. Each calls its Python function."""

import json
import shlex
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
from common import ONE_THREAD, command, forget, measured, show

from freight.core.sources.simulated import simulate
from freight.core.sources.simulated_desk import CLASSES, simulate_desk

SIZES = {"usual": (1000, 1), "ten times the days": (10_000, 1), "ten times the targets": (1000, 10)}  # days and desks
UNTIL = "2024-12-06"  # The run ends a week before the files do.
MORNING = "forecast run --as-of 2024-12-13 --set data.targets.ships.end=null"
COMMANDS = {
    "--help": "--help",
    "inspect": "inspect spot.csv --set 'where={ship: large0}'",
    "init": "init spot.csv --series ship --curve quotes.csv --news news.csv --out new.yaml",
    "collect": "collect spec.yaml",
    "run": "run spec.yaml --out run --jobs 1",
    "load": None,
    "forecast --dry-run": f"{MORNING} --dry-run",
    "forecast": MORNING,
    "chance": "chance run --of Q+1 --above quote --series large0",
    "ablate": "ablate spec.yaml --out ablation --jobs 1",
    "compare": "compare run theirs.csv --out comparison",
    "audit": "audit spec.yaml --set ablation=null --origins 2",
    "text score": "text score spec.yaml",
    "text check": "text check spec.yaml --published 13:00",
    "text compare": "text compare labels.csv --scorer tfidf --out scorers",
}
SPEC = {
    "data": {
        "targets": {"ships": {"path": "spot.csv", "series": "ship", "curve": "quotes.csv", "end": UNTIL}},
        "news": {"path": "news.csv", "feeds": ["feed.xml"]},
    },
    "model": {"scorer": "lexicon", "aggregators": "csi"},
    "backtest": {"refit": 250, "contracts": ["M+0", "M+1", "Q+1"]},
    "ablation": {"variants": {"ridge": {"model.forecaster": "ar"}}},
}


def commands() -> None:
    """Processor time on one thread. They run in this order with one cache, so `run` is the first to score."""
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    for days, desks in SIZES.values():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            forget()
            _write_inputs(days, desks)
            for name, seconds in times.items():
                seconds.append(_timed(name))
    rows = [
        [name, f"{usual:.1f}", *(f"{time / usual:.1f}" for time in large)] for name, (usual, *large) in times.items()
    ]
    show("Commands", ["", "seconds", *(f"× with {size}" for size in list(SIZES)[1:])], rows)


def _timed(name: str) -> float:
    if name == "load":
        return measured(sys.executable, "-c", "import freight; freight.load('run').metrics", **ONE_THREAD).processor
    if name == "compare":
        ours = pd.read_csv("run/forecasts.csv").query("model == 'ar'")
        ours[["series", "origin", "date", "forecast"]].to_csv("theirs.csv", index=False)
    return command(*shlex.split(COMMANDS[name]), **ONE_THREAD).processor


def _write_inputs(days: int, desks: int) -> None:
    """Three ships to a desk, each with five quotes a day, and eight different headlines a day."""
    spots, quotes = [], []
    for seed in range(desks):
        spot, curves = simulate_desk(days, seed=seed)
        spots += [spot[["date"]].assign(ship=f"{ship}{seed}", value=spot[ship]) for ship in CLASSES]
        quotes += [curve.assign(ship=f"{ship}{seed}") for ship, curve in curves.items()]
    pd.concat(spots).to_csv("spot.csv", index=False)
    pd.concat(quotes).to_csv("quotes.csv", index=False)
    news = simulate(days)[1].query("published < '2024-12-13'")
    news = news.assign(text=news["text"] + " " + news.index.astype(str))
    news.to_csv("news.csv", index=False)
    labelled = news[::8].assign(
        label=news["text"].str.contains("rise|climbing|strengthen|rally").map({True: 1, False: -1})
    )
    labelled.to_csv("labels.csv", index=False)
    item = "<item><title>Capesize rates rise</title><pubDate>Fri, 13 Dec 2024 08:00:00 GMT</pubDate></item>"
    Path("feed.xml").write_text(f'<rss version="2.0"><channel><title>A wire</title>{item}</channel></rss>')
    Path("spec.yaml").write_text(json.dumps(SPEC))
