"""Shows plugins a disk on which some files are missing, without touching one. What they write goes to a scratch folder.

It changes the interpreter for good, so only a trial starts it.
"""

import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from freight.core.audit import linux
from freight.core.audit.watch import LOOKING, READING_IN_C, WRITING, intercept, path_of
from freight.core.store.cache import short_key

# By the place of the path among their arguments.
WRITING_IN_C = {
    0: {"sqlite3": ("connect",)},
    1: {"torch": ("save",), "pyarrow.parquet": ("write_table",), "safetensors.numpy": ("save_file",)},
}
REACHING_OUT = ("socket.connect", "subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
WRITTEN_BY_PYTHON = (".json", ".npy", ".pkl", ".pickle", ".joblib")


def can_hide(file: str) -> bool:
    """A plugin that misses a file may write it anew, and only Linux can keep C code from writing over the real one.

    Elsewhere it must be of a kind that Python writes. Torch writes a ZIP archive in C, under any name.
    """
    return linux.can_confine() or file.endswith(".npz") or (file.endswith(WRITTEN_BY_PYTHON) and not is_zipfile(file))


@dataclass
class Hiding:
    hidden: Collection[str]
    scratch: Path
    missed: list[str] = field(default_factory=list)  # the hidden files that were asked for, in that order
    written: set[str] = field(default_factory=set)
    copying: bool = False  # While a file is copied to the scratch folder, no path is diverted.

    def start(self) -> None:
        if linux.can_confine():
            linux.forbid_writing(but_in=self.scratch)
        intercept(LOOKING | {"os": (*LOOKING["os"], "lstat")} | READING_IN_C, partial(self._diverted, 0, False))
        intercept({"builtins": ("open",), "io": ("open",)}, self._open)
        intercept({"os": ("open",)}, self._os_open)
        intercept({"os": ("remove", "unlink", "truncate", "chmod", "utime")}, partial(self._diverted, 0, True))
        intercept({"os": ("rename", "replace")}, self._rename)
        intercept({"os": ("listdir",)}, self._listdir)
        intercept({"os": ("scandir",)}, self._scandir)
        sys.addaudithook(_refuse_to_reach_out)

    def cover_libraries(self) -> None:
        """Divert what libraries write in C as well. Call it once the plugins have imported them."""
        for place, functions in WRITING_IN_C.items():
            intercept(functions, partial(self._diverted, place, True))

    def _place_of(self, given: Any, writing: bool) -> Any:
        """The path to use instead: a stand-in in the scratch folder, if the file is hidden or has been written."""
        path = path_of(given)
        if not path or self.copying or given in (os.devnull, ":memory:") or Path(path).is_relative_to(self.scratch):
            return given
        stand_in = self.scratch / f"{short_key(os.fsencode(path))}{Path(path).suffix}"
        if writing and path not in self.written:
            if path not in self.hidden:
                self._copy(path, stand_in)
            self.written.add(path)
        if path in self.hidden:
            self.missed.append(path)
        return str(stand_in) if path in self.hidden or path in self.written else given

    def _copy(self, path: str, stand_in: Path) -> None:
        self.copying = True
        try:
            if Path(path).is_file():
                shutil.copyfile(path, stand_in)
        finally:
            self.copying = False

    def _diverted(self, place: int, writing: bool, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        """A path that is given by keyword or within an open folder cannot be followed, so no write goes there."""
        if len(arguments) <= place or named.get("dir_fd") is not None:
            if writing:
                raise PermissionError("the audit lets no file be changed")
            return function(*arguments, **named)
        return function(*arguments[:place], self._place_of(arguments[place], writing), *arguments[place + 1 :], **named)

    def _open(self, function: Callable[..., Any], file: Any, mode: str = "r", *arguments: Any, **named: Any) -> Any:
        writing = bool(set(mode) & set("wax+")) and not named.get("opener")  # An opener calls `os.open` itself.
        return function(self._place_of(file, writing), mode, *arguments, **named)

    def _os_open(self, function: Callable[..., Any], path: Any, flags: int, *arguments: Any, **named: Any) -> Any:
        return self._diverted(0, bool(flags & WRITING), function, path, flags, *arguments, **named)

    def _rename(self, function: Callable[..., Any], src: Any, dst: Any, **named: Any) -> Any:
        return function(self._place_of(src, True), self._place_of(dst, True), **named)

    def _shown(self, folder: Any, name: Any) -> bool:
        return os.path.join(path_of(folder) or "", os.fsdecode(name)) not in self.hidden  # noqa: PTH118

    def _listdir(self, function: Callable[..., Any], path: Any = ".") -> list[Any]:
        return [name for name in function(path) if self._shown(path, name)]

    def _scandir(self, function: Callable[..., Any], path: Any = ".") -> "_Entries":
        with function(path) as entries:
            return _Entries(iter([entry for entry in entries if self._shown(path, entry.name)]))


@dataclass
class _Entries(Iterator[Any]):
    """As `os.scandir` returns them."""

    entries: Iterator[Any]

    def __next__(self) -> Any:
        return next(self.entries)

    def __enter__(self) -> "_Entries":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.entries = iter(())


def _refuse_to_reach_out(event: str, _arguments: tuple[Any, ...]) -> None:
    """Nothing that seems to be missing is downloaded again, or made by another program."""
    if event in REACHING_OUT:
        raise PermissionError("the audit allows no connection and no other program while it hides files")
