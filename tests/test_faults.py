"""Commands are killed at seeded moments, and their disk fills. What was there stays whole."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from markets import BLANK_CHARTS, made_once, walk, write_curve, write_news, write_prices, write_spec

import freight as api

MODEL = {"scorer": "lexicon", "aggregators": ["csi"], "forecaster": "ar"}
COMMANDS = {
    "run": ["run", "spec.yaml", "--out", "out"],
    "ablate": ["ablate", "one.yaml", "--out", "ablation"],
    "forecast": ["forecast", "out", "--as-of", "2020-10-06"],
}
RESULTS = {"run": "out/forecasts.csv", "ablate": "ablation/ablation.csv", "forecast": "out/live/2020-10-06/next.csv"}
# Each child of this program runs the command. It is killed at its nth change to the disk, or may write n bytes a file.
# The program first rehearses the command in a copy of the folder, and prints how many changes that made.
VICTIMS = """
import contextlib, os, resource, shutil, signal, sys, tempfile
from freight.cli.app import app

def count(event, arguments):
    global changes
    if event in ("os.rename", "os.mkdir", "os.remove") or (event == "open" and arguments[2] & os.O_WRONLY):
        if (changes := changes + 1) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

os.environ["FREIGHT_CACHE"] = "cache"
changes, fatal = 0, None
with tempfile.TemporaryDirectory() as copy, contextlib.chdir(shutil.copytree(".", copy, dirs_exist_ok=True)):
    sys.addaudithook(count)
    with contextlib.redirect_stdout(sys.stderr):
        app(sys.argv[1:], standalone_mode=False)
    print(changes, flush=True)

for fault in sys.stdin:
    kind, limit = fault.split()[0], int(fault.split()[1])
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    sys.stdout = sys.stderr = open(os.devnull, "w")
    if kind == "kill":
        changes, fatal = 0, limit
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    os._exit(app(sys.argv[1:], standalone_mode=False) or 0)
"""


def write_desk(periods):
    dates = write_prices(walk()[:periods], "a.csv")
    write_prices(walk(seed=1)[:periods], "b.csv")
    write_curve(dates, lambda row, _: walk()[row] + 1, months=(0, 1))
    return dates


@made_once
def earlier_results():
    """A desk's run and ledger, and an ablation of one target, from before the last five prices."""
    write_news(write_desk(200))
    write_desk(195)
    data = {"target": None, "targets": {"a": {"path": "a.csv", "curve": "curve.csv"}, "b": "b.csv"}}
    backtest = {"horizon": 3, "contracts": ["M+0"], "start": "2020-08-24"}
    spec = write_spec(MODEL, data, backtest=backtest)
    assert api.run(spec, Path("out")).forecast("2020-09-29").exit_code == 0
    one = write_spec(MODEL, {"target": "b.csv"}, "one.yaml", ablation={"grid": {"model.forecaster.lags": [1, 2]}})
    api.ablate(one, Path("ablation"))
    write_desk(200)


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.sampled(every=2)
def test_after_kills_and_a_full_disk_nothing_is_lost_and_the_next_call_gives_the_same_numbers(freight, name):
    earlier_results()
    earlier = Path("out/ledger.csv").read_bytes()
    chance, command = random.Random(name), [sys.executable, "-c", BLANK_CHARTS + VICTIMS, *COMMANDS[name]]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as victims:

        def exit_code_after(*fault):
            print(*fault, file=victims.stdin, flush=True)
            code = int(victims.stdout.readline())
            assert len(api.load("out").next) == 2 * 3
            assert Path("out/ledger.csv").read_bytes().startswith(earlier)
            assert len(pd.read_csv("out/ledger.csv")) in (8, 16)  # Both targets' steps and contracts, or neither's.
            return code

        changes = int(victims.stdout.readline())
        assert [exit_code_after("full", size) for size in (300, 6000)] == [2, 2]
        for seventh in range(7):
            share = (seventh + chance.random()) / 7
            while (code := exit_code_after("kill", 1 + int(share * changes))) == 0 and changes:
                changes = changes * 2 // 3  # The kill came too late, since what is cached is not written again.
            assert code == -9

    assert freight(*COMMANDS[name]).exit_code == 0
    survived = Path(RESULTS[name]).read_text()
    assert not list(Path().rglob("*.draft"))
    freight("cache", "--clear")
    freight(*COMMANDS[name])
    assert Path(RESULTS[name]).read_text() == survived


def test_a_collection_that_is_killed_at_any_change_to_the_disk_loses_and_repeats_nothing(freight):
    def publish(count):
        articles = [{"title": f"Story {place}", "publishedAt": "2021-03-03T01:02:03Z"} for place in range(count)]
        Path("wire.json").write_text(json.dumps({"articles": articles}))

    write_spec(data={"news": {"path": "headlines.csv", "feeds": ["wire.json"]}})
    publish(1)
    freight("collect", "spec.yaml")
    publish(2)
    command = [sys.executable, "-c", VICTIMS, "collect", "spec.yaml"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as victims:
        changes = int(victims.stdout.readline())
        assert changes > 3
        for moment in range(1, changes + 1):
            earlier = Path("headlines.csv").read_bytes()
            publish(moment + 1)
            print("kill", moment, file=victims.stdin, flush=True)
            assert int(victims.stdout.readline()) == -9
            assert Path("headlines.csv").read_bytes().startswith(earlier)
            assert freight("collect", "spec.yaml").exit_code == 0
            assert list(pd.read_csv("headlines.csv")["text"]) == [f"Story {place}" for place in range(moment + 1)]
    assert not list(Path().glob("*.draft"))


@pytest.mark.slow
def test_two_runs_share_one_cache_with_no_writable_home_and_nowhere_to_keep_the_kernel():
    write_news(write_prices(walk()))
    write_spec({**MODEL, "decomposer": {"use": "vmd", "window": 32}})
    nowhere = {
        "HOME": "/dev/null/home",
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator",
        "XDG_CACHE_HOME": "/dev/null/cache",
    }
    command = [Path(sys.executable).with_name("freight"), "run", "spec.yaml", "--out"]
    runs = [subprocess.Popen([*command, out], env=os.environ | nowhere) for out in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert Path("a/forecasts.csv").read_text() == Path("b/forecasts.csv").read_text()
