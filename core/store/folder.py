"""Output folders. Results appear whole or not at all, and never at the cost of a file that is not ours.

A new folder is drafted beside its place and renamed. One that exists is never replaced, so it keeps its owner, its
permissions and the user's files, and may be a mount point. Its results are drafted inside it, and one rename marks
the draft as ready. The old results then leave before the new ones come, and if that is cut short, the next command
finishes it. A file that another program holds open, as Excel does on Windows, delays only itself: its new version
waits for a later command, and `current` finds it meanwhile.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.settings import relative_path
from freight.core.contract.work_names import LOGS

MANIFEST = ".freight.json"  # which command made the folder from which file, and which files are its own
LOCK, DRAFT, READY, WAITING = ".freight.lock", ".freight.draft", ".freight.ready", ".freight.waiting"
GONE = ".gone"  # ends the name of a waiting file which says that the new results have none of that name


def output_folder(out: Path | None, name: str, command: str, source: Path) -> Path:
    """`out`, or else runs/NAME unless that holds the results of another file of the same name.

    It refuses, before any work, a folder that this command may not write.
    """
    folder = out or Path("runs", name)
    nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if os.path.exists(path))  # noqa: PTH110
    _check_writable(nearest)
    recover(folder)
    results = _files_made_by(folder, command)
    for inner in {(folder / name).parent for name in results if (folder / name).exists()}:
        _check_writable(inner)
    if results and not out and (other := source_of(folder)) and other != source.resolve():
        raise InputError(f"{folder} holds the results of {other}. Give this one another `name`, or use --out.")
    return folder


def source_of(folder: Path) -> Path | None:
    """The file that the results were made from, if it is still there."""
    try:
        source: Path = (folder / json.loads((folder / MANIFEST).read_bytes())["source"]).resolve()
        return source if source.is_file() else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


@contextmanager
def writing(folder: Path, command: str, source: Path = Path()) -> Iterator[Path]:
    """A draft whose files take the place of the command's earlier ones if the block ends well."""
    folder = folder.resolve()
    try:
        with _empty_draft(folder) as draft:
            yield draft
            files = sorted(_files(draft))
            manifest = {"command": command, "source": relative_path(source.resolve(), folder), "files": files}
            (draft / MANIFEST).write_text(json.dumps(manifest), "utf-8")
            if draft.parent == folder:
                _files_made_by(folder, command)  # Another command may have written here in the meantime.
                draft.rename(folder / READY)
            else:
                draft.rename(folder)
    except OSError as error:
        raise InputError(f"Could not write {folder}: {error.strerror}. What was there is unchanged.") from error
    for name in sorted(_files(folder / WAITING)):
        notice(
            f"{name.removesuffix(GONE)} is out of date: another program holds it open, or it may not be written.",
            f"Close {folder / name.removesuffix(GONE)}, and the next command on this folder brings it up to date.",
        )


def current(path: Path) -> Path:
    """Where to read a result: in its place, unless its new version waits for that place."""
    for folder in path.parents[:2]:  # No result lies deeper.
        waiting = folder / WAITING / path.relative_to(folder)
        if os.path.lexists(waiting) or os.path.lexists(f"{waiting}{GONE}"):
            return waiting
    return path


def locked(folder: Path) -> BaseFileLock:
    """One writer at a time, in a folder that exists."""
    return _lock(folder / LOCK)


def locked_file(path: Path) -> BaseFileLock:
    """One writer at a time, for a file that need not exist yet."""
    return _lock(path.with_name(f".{path.name}.lock"))


def replace_content(path: Path, content: bytes) -> None:
    """Write a file whole or not at all. It keeps its mode, and its group and owner where this account may set them.

    A symbolic link stays one, and the file that it leads to is written.
    """
    path = path.resolve()
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists() and hasattr(os, "chown"):
            with suppress(OSError):  # Some network drives have no modes.
                shutil.copymode(path, draft)
                os.chown(draft, -1, path.stat().st_gid)
                os.chown(draft, path.stat().st_uid, -1)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def recover(folder: Path) -> None:
    """Finish the work of a command that was killed while it moved its results in, or that found a file held open."""
    if os.path.lexists(folder / READY) or os.path.lexists(folder / WAITING):
        try:
            with locked(folder):
                _finish(folder)
        except OSError as error:
            if os.path.lexists(folder / READY):  # What only waits can be read by an account that may not write.
                raise _unfinished(folder, error) from error


def _lock(path: Path) -> BaseFileLock:
    return FileLock(path, mode=0o666)  # It holds nothing, and every account that writes here must open it.


def _check_writable(folder: Path) -> None:
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"Cannot write in {folder}. Name another folder with --out.")


def _files_made_by(folder: Path, command: str) -> set[str]:
    """The files that the command made there before. A folder that it did not make is refused."""
    try:
        # A new volume comes with lost+found, and with `--out .` a training's logs come before the results.
        if not folder.exists() or {path.name for path in folder.iterdir()} <= {LOCK, DRAFT, LOGS, "lost+found"}:
            return set()
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["command"] == command:
            return {MANIFEST, *manifest["files"]}
    except PermissionError as error:
        raise InputError(f"This account has no permission to read {error.filename}. Use another --out.") from error
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{folder} exists, and `freight {command}` did not make it. Name another folder with --out.")


@contextmanager
def _empty_draft(folder: Path) -> Iterator[Path]:
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked_file(folder):
            if not folder.exists():  # Another command may have made it while this one waited.
                with _scratch(folder.with_name(f".{folder.name}.draft")) as draft:
                    yield draft
                return
    with locked(folder):
        _finish(folder)
        try:
            with _scratch(folder / DRAFT) as draft:
                yield draft
            _finish(folder)
        except BaseException:
            _finish(folder)  # A signal must not leave the results half moved in.
            raise


@contextmanager
def _scratch(path: Path) -> Iterator[Path]:
    """Its name is fixed, so what a killed command left goes with the next."""
    try:
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def _finish(folder: Path) -> None:
    """Move a ready draft's files in. This can be broken off and begun again at any point."""
    ready, waiting = folder / READY, folder / WAITING
    try:
        if (ready / MANIFEST).exists():
            _make_room(folder, ready)
            (ready / MANIFEST).replace(folder / MANIFEST)
        if ready.exists():
            shutil.rmtree(waiting, ignore_errors=True)
            ready.rename(waiting)
    except OSError as error:
        raise _unfinished(folder, error) from error
    for name in sorted(_files(waiting)):
        with suppress(OSError):  # It goes on waiting.
            if name.endswith(GONE):
                (folder / name.removesuffix(GONE)).unlink(missing_ok=True)
                (waiting / name).unlink()
            else:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (waiting / name).replace(folder / name)
    if not _files(waiting):
        shutil.rmtree(waiting, ignore_errors=True)


def _make_room(folder: Path, ready: Path) -> None:
    """Delete the earlier results, and rename whatever else has the name of a new one."""
    earlier = json.loads((folder / MANIFEST).read_bytes())["files"] if (folder / MANIFEST).exists() else ()
    new, held = _files(ready) - {MANIFEST}, set()
    for name in _files(folder).intersection(earlier):
        try:
            (folder / name).unlink()
        except OSError:
            held.add(name)
    for name in sorted(new - held):
        not_folders = [folder / parent for parent in Path(name).parents[:-1] if not _is_folder(folder / parent)]
        for path in filter(os.path.lexists, [*reversed(not_folders), folder / name]):
            kept = path
            while os.path.lexists(kept):
                kept = kept.with_name(f"{kept.name}.kept")
            path.rename(kept)
    if obsolete := held - new:  # They stay in the manifest, or a later command would take them for the user's.
        manifest = json.loads((ready / MANIFEST).read_bytes())
        replace_content(
            ready / MANIFEST, json.dumps(manifest | {"files": sorted({*manifest["files"], *held})}).encode()
        )
        for name in obsolete:
            (ready / name).parent.mkdir(parents=True, exist_ok=True)
            (ready / f"{name}{GONE}").touch()


def _unfinished(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"The new results wait in {folder / READY}, but could not be moved in ({error.filename}: {error.strerror}). "
        "Close the file or allow writing to it. The next command on this folder then finishes the move."
    )


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not _is_folder(path)}
