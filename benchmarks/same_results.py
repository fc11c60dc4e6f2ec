"""Shows whether a change to the code has changed any result, to 1e-12.

    python benchmarks/same_results.py write BEFORE [CASE ...]
    python benchmarks/same_results.py write AFTER [CASE ...]
    python benchmarks/same_results.py compare BEFORE AFTER

The cases are the released folders, with their specs run anew, and the studies below. An example, such as
examples/desk.yaml, is a case too where it is named. The files and what each command prints are compared.
"""

import difflib
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file
from typer.testing import CliRunner

from freight.cli.app import app

ROOT = Path(__file__).resolve().parents[1]
RELEASED = ROOT / "tests" / "released"
TOLERANCE = 1e-12
NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")
# The clock, the machine, and hashes of files that hold either.
VARYING = re.compile(r'\d{4}-\d\d-\d\dT\d\d:\d\dZ|"(timings|threads)": \{[^}]*\}|"windows": \d+|\b[0-9a-f]{32,64}\b')
SHORT = ["--set", "backtest.contracts=[M+0]", "--set", "backtest.test=0.1"]
VARIANTS = "ablation={seeds: [0, 1], variants: {ridge: {model.forecaster: ar}}}"
STUDIES = {
    "desk-ablation": ("format-2/desk", [["ablate", "spec.yaml", *SHORT, "--set", VARIANTS]]),
    "desk-audit": ("format-2/desk", [["audit", "spec.yaml", *SHORT, "--set", "model.forecaster=ar"]]),
    "tuning": ("format-1/auto", [["run", "spec.yaml", "--set", "tuning.grid={model.forecaster: [auto, ar]}"]]),
    "hindsight": ("format-1/short-window", [["run", "spec.yaml", "--set", "backtest.hindsight=[decompose]"]]),
    "studies": ("format-2/studies", [["ablate", "spec.yaml"], ["compare", "run", "broker.csv"]]),
}


def cases() -> dict[str, tuple[str, list[list[str]]]]:
    """By name: the folder to start from, and the commands."""
    found = {}
    for folder in sorted(path.parent for path in RELEASED.glob("format-*/*/expected.json")):
        morning = ["forecast", "run", "--as-of", "2023-04-05"]
        commands = [morning, [*morning, "--shock", "large=+5%"]] if folder.name == "desk" else [morning]
        found[folder.name] = (str(folder.relative_to(RELEASED)), [*commands, ["run", "spec.yaml"]])
    return found | STUDIES


def write(out: Path, names: list[str]) -> None:
    for name in names or cases():
        folder = out / Path(name).stem
        shutil.rmtree(folder, ignore_errors=True)
        if name in cases():
            start, commands = cases()[name]
            shutil.copytree(RELEASED / start, folder)
        else:
            folder.mkdir(parents=True)
            commands = [["run", str(Path(name).resolve())]]
        with chdir(folder):
            results = [CliRunner().invoke(app, command, catch_exceptions=False) for command in commands]
            printed = "".join(f"{result.stdout}exit {result.exit_code}\n" for result in results)
            Path("printed.txt").write_text(printed, "utf-8")


def content(path: Path, top: Path) -> tuple[list[str], np.ndarray]:
    """A file's words, and its numbers."""
    if path.suffix == ".safetensors":
        arrays = dict(sorted(load_file(path).items()))
        return list(arrays), np.concatenate([[0], *(array.ravel() for array in arrays.values())])
    if path.suffix == ".xlsx":
        sheets = pd.read_excel(path, sheet_name=None, engine="calamine").values()
        text = "".join(sheet.drop(columns="checked_utc", errors="ignore").to_csv() for sheet in sheets)
    else:
        text = "" if path.suffix == ".pdf" else path.read_text("utf-8", errors="replace")
    pieces = NUMBER.split(VARYING.sub("", text.replace(str(top), "")))
    return "#".join(pieces[::2]).splitlines(), np.array(pieces[1::2], float)


def difference(name: Path, before: Path, after: Path) -> str:
    if not ((before / name).exists() and (after / name).exists()):
        return "is new" if (after / name).exists() else "is gone"
    (old_words, old), (new_words, new) = (content(top / name, top) for top in (before, after))
    if old_words != new_words:
        changes = list(difflib.unified_diff(old_words, new_words, n=0, lineterm=""))[2:9]
        return "reads differently:" + "".join(f"\n    {line:.200}" for line in changes)
    if old.shape != new.shape:
        return "has other shapes"
    if not np.allclose(old, new, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True):
        return f"differs by up to {np.nanmax(np.abs(old - new)):.1e}"
    return ""


def compare(before: Path, after: Path) -> int:
    """Of the cases that both have."""
    shared = {path.name for path in before.iterdir()} & {path.name for path in after.iterdir()}
    files = {path.relative_to(top) for top in (before, after) for case in shared for path in (top / case).rglob("*.*")}
    names = sorted(name for name in files if not name.name.startswith("."))
    differences = [f"{name} {found}" for name in names if (found := difference(name, before, after))]
    print(*differences, f"{len(differences)} of {len(names)} files differ, in {len(shared)} cases.", sep="\n")
    return 1 if differences or not names else 0


if __name__ == "__main__":
    action, first, *rest = sys.argv[1:]
    if action == "write":
        write(Path(first).resolve(), rest)
    else:
        sys.exit(compare(Path(first).resolve(), Path(rest[0]).resolve()))
