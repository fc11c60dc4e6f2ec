"""Output folders. One appears whole or not at all, and never at the cost of a file that is not ours."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from freight.core.errors import InputError
from freight.core.settings import relative_path

MANIFEST = ".freight.json"  # which command made the folder from which file, and which files are its own


def output_folder(out: Path | None, name: str, command: str, source: Path) -> Path:
    """`out`, or else runs/NAME unless that holds the results of another file of the same name.

    It refuses, before any work, a folder that this command may not replace.
    """
    folder = out or Path("runs", name)
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} would be replaced as a whole, and you are in it. Name another folder with --out.")
    parent = next(parent for parent in folder.resolve().parents if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"Cannot write in {parent}. Name another folder with --out.")
    recover(folder)
    if _own_files(folder, command) and not out:
        other = (folder / json.loads((folder / MANIFEST).read_bytes()).get("source", "")).resolve()
        if other.is_file() and other != source.resolve():
            raise InputError(f"{folder} holds the results of {other}. Give this one another `name`, or use --out.")
    return folder


def _own_files(folder: Path, command: str) -> set[str]:
    """Those that the command made there before."""
    try:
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
    draft = folder.with_name(f".{folder.name}.draft")  # A fixed name: what a killed run left goes with the next.
    try:
        with locked(folder):
            try:
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                yield draft
                _replace(folder, draft, command, source)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Could not write {folder}: {error.strerror}. What was there is unchanged.") from error


def locked(folder: Path) -> BaseFileLock:
    """One writer at a time. The lock lies beside the folder, which may be replaced."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(folder.with_name(f".{folder.name}.lock"))


def recover(folder: Path) -> None:
    """Put back a folder whose replacement was killed between its two renames."""
    folder = folder.resolve()
    if folder.name and _previous(folder).exists() and not folder.exists():
        with locked(folder), suppress(FileNotFoundError):
            _previous(folder).rename(folder)


def _replace(folder: Path, draft: Path, command: str, source: Path) -> None:
    files = sorted(_files(draft))
    manifest = {"command": command, "source": relative_path(source.resolve(), folder), "files": files}
    (draft / MANIFEST).write_text(json.dumps(manifest), "utf-8")
    for name in _files(folder) - _own_files(folder, command):
        kept = draft / (f"{name}.kept" if name in files else name)
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / name, kept, follow_symlinks=False)
    if folder.exists():
        shutil.rmtree(_previous(folder), ignore_errors=True)
        folder.rename(_previous(folder))
    draft.rename(folder)
    shutil.rmtree(_previous(folder), ignore_errors=True)


def _previous(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.previous")


def _files(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in paths}
