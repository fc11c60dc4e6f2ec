"""Output folders. One appears whole or not at all, and never at the cost of a file that is not ours."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from freight.core.errors import InputError

GUARDED = r"^'(?=\s*[-=+@])"
MANIFEST = ".freight.json"  # which command made the folder from which file, and which files are its own


def output_folder(out: Path | None, name: str, command: str, source: Path) -> Path:
    """`out`, or else runs/NAME unless that holds the results of another file of the same name."""
    folder = out or Path("runs", name)
    if check_free(folder, command) and not out:
        earlier = json.loads((folder / MANIFEST).read_bytes()).get("source", "")
        if (other := (folder / earlier).resolve()).is_file() and other != source.resolve():
            raise InputError(f"{folder} holds the results of {other}. Give this one another `name`, or use --out.")
    return folder


def check_free(folder: Path, command: str) -> set[str]:
    """Refuse a folder that this command may not replace. Returns the files that it made there before."""
    folder = folder.resolve()
    if Path.cwd().is_relative_to(folder):
        raise InputError(f"{folder} would be replaced as a whole, and you are in it. Name another folder with --out.")
    try:
        if _previous(folder).exists() and not folder.exists():  # Killed between the two renames below.
            _previous(folder).rename(folder)
        parent = next(parent for parent in folder.parents if parent.exists())
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise InputError(f"Cannot write in {parent}. Name another folder with --out.")
        if not folder.exists() or not any(folder.iterdir()):
            return set()
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["command"] == command:
            return {MANIFEST, *manifest["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{folder} exists, and `freight {command}` did not make it. Name another folder with --out.")


@contextmanager
def writing(folder: Path, command: str, source: Path = Path()) -> Iterator[Path]:
    """A draft that takes the folder's place if the block ends well. Files added to the old one stay."""
    folder = folder.resolve()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.draft-") as scratch:
            draft = Path(scratch, folder.name)
            draft.mkdir()
            yield draft
            files = sorted(_files(draft))
            manifest = {"command": command, "source": os.path.relpath(source.resolve(), folder), "files": files}
            (draft / MANIFEST).write_text(json.dumps(manifest), "utf-8")
            for name in _files(folder) - check_free(folder, command):
                kept = draft / (f"{name}.kept" if name in files else name)
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(folder / name, kept, follow_symlinks=False)
            shutil.rmtree(_previous(folder), ignore_errors=True)
            if folder.exists():
                folder.rename(_previous(folder))
            draft.rename(folder)
            shutil.rmtree(_previous(folder), ignore_errors=True)
    except OSError as error:
        raise InputError(f"Could not write {folder}: {error.strerror}. What was there is unchanged.") from error


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV in which text stays text: a spreadsheet would run a cell such as "=1+1"."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    texts = {name: table[name].map(inert) for name in table.select_dtypes(["object", "string"])}
    return table.assign(**texts).rename(columns=inert).to_csv(index=False, lineterminator="\n")  # type: ignore[arg-type]


def write_csv(path: Path, table: pd.DataFrame) -> None:
    path.write_text(csv_text(table), "utf-8", newline="")


def read_csv(path: Path) -> pd.DataFrame:
    """A table as `write_csv` was given it."""
    table = pd.read_csv(
        path, float_precision="round_trip", keep_default_na=False, na_values="", dtype={"model": str, "modes": str}
    )
    texts = {name: table[name].str.replace(GUARDED, "", regex=True) for name in table.select_dtypes("string")}
    days = {name: pd.to_datetime(table[name]) for name in ("origin", "date") if name in table}
    return table.assign(**texts | days).rename(columns=partial(re.compile(GUARDED).sub, ""))


def _previous(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.previous")


def _files(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in paths}
