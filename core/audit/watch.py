"""Sees which files and addresses plugins reach for. It changes the interpreter for good, so only a trial starts it."""

import os
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

from freight.core.contract.stages import Plugin

WRITING = os.O_WRONLY | os.O_RDWR
# Python's own `open` raises an audit event. These functions take a path and raise none, so they are intercepted.
LOOKING = {"os": ("stat", "access"), "os.path": ("exists", "isfile")}
READING_IN_C = {
    "pyarrow": ("memory_map", "input_stream"),
    "pyarrow.csv": ("read_csv", "open_csv"),
    "pyarrow.feather": ("read_table", "read_feather"),
    "pyarrow.parquet": ("read_table", "read_pandas"),
    "safetensors.numpy": ("load_file",),
}

# Files that no plugin would keep a fit in.
LIBRARIES = {"site-packages", "dist-packages"}
KNOWN_CACHES = {"__pycache__", "huggingface", "matplotlib", "zoneinfo"}
CODE = {".so", ".dll", ".dylib", ".pyd"}
SYSTEM = (str(Path(os.__file__).parent), "/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")


@dataclass
class Watch:
    files: Mapping[str, str]  # what messages call each of the spec's files, by its real path
    addresses: Mapping[str, str]  # what messages call each of the spec's URLs, by its path and query
    modules: Mapping[str, str]  # the module of each plugin to watch, by the plugin's name
    # What has been reached for, each with the name of the plugin that did it, or "" where that is not known.
    sources: dict[str, str] = field(default_factory=dict)  # the spec's own files and addresses
    others: dict[str, str] = field(default_factory=dict)  # files that were there before, by whole path
    loading: str = ""  # the plugin that is being imported
    met: set[str] = field(default_factory=set)  # the paths that have been noted, or written during the trial

    def start(self) -> None:
        for module in READING_IN_C:
            with suppress(ImportError):
                import_module(module)
        intercept(LOOKING, self._looking)
        intercept(READING_IN_C, self._reading)
        sys.addaudithook(self._on_audit_event)

    def plugin_in(self, frames: Iterable[tuple[FrameType, int]]) -> str:
        """The plugin whose code runs in these frames, which are listed from the innermost."""
        by_module = ""
        for frame, _ in frames:
            code, module = frame.f_code, frame.f_globals.get("__name__")
            instance = frame.f_locals.get("self") if "self" in code.co_varnames + code.co_freevars else None
            if Plugin in type(instance).__mro__ and (name := vars(instance).get("use")) in self.modules:
                return str(name)
            by_module = by_module or next((name for name, home in self.modules.items() if home == module), "")
        return self.loading or by_module

    def plugins_own_files(self, scratch: Path) -> dict[str, str]:
        """Of the other files, those that are not the system's, a library's or a well-known cache's."""
        tops = [sys.modules.get(name.partition(".")[0]) for name in self.modules.values()]
        packages = [folder for top in tops for folder in getattr(top, "__path__", ())]
        folders = [Path(file).parent for top in tops if (file := getattr(top, "__file__", None))]

        def is_own(path: Path) -> bool:
            if CODE & set(path.suffixes) or KNOWN_CACHES & set(path.parts) or path.parent.suffix.endswith("-info"):
                return False
            if path.parent in folders or any(map(path.is_relative_to, packages)):
                return True
            if str(path.parent) in os.get_exec_path():  # Libraries look for programs, such as LaTeX.
                return False
            return not (LIBRARIES & set(path.parts) or any(map(path.is_relative_to, (*SYSTEM, str(scratch)))))

        return {path: plugin for path, plugin in list(self.others.items()) if is_own(Path(path))}

    def _caller(self) -> str:
        return self.plugin_in(traceback.walk_stack(sys._getframe()))

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (path := path_of(arguments[0])):
            if arguments[2] & os.O_WRONLY or arguments[2] & os.O_TRUNC:
                self.met.add(path)
            else:
                self._read(path)
        elif event == "sqlite3.connect" and (path := path_of(arguments[0])):
            self._read(path)
        elif event == "http.client.send" and isinstance(arguments[1], bytes):
            for asked, name in self.addresses.items():
                if f"{asked} HTTP/".encode() in arguments[1].partition(b"\n")[0]:
                    self.sources.setdefault(name, self._caller())

    def _looking(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        if arguments and (path := path_of(arguments[0])):
            self._meet(path)
        return function(*arguments, **named)

    def _reading(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        for path in filter(None, map(path_of, (*arguments[:1], *named.values()))):
            self._read(path)
        return function(*arguments, **named)

    def _read(self, path: str) -> None:
        if not path.endswith((".py", ".pyc")) and (name := self.files.get(os.path.realpath(path))):
            self.sources.setdefault(name, self._caller())
        self._meet(path)

    def _meet(self, path: str) -> None:
        if path not in self.met and not path.endswith((".py", ".pyc")) and (plugin := self._caller()):
            self.met.add(path)
            if os.path.isfile(path) and os.path.realpath(path) not in self.files:  # noqa: PTH113
                self.others[path] = plugin


def path_of(given: object) -> str | None:
    """The whole path, unless it is something else, such as an open file."""
    return os.path.abspath(os.fsdecode(given)) if isinstance(given, str | bytes | os.PathLike) else None  # noqa: PTH100


class _Intercepted:
    """An object and not a function, since a function would become a method where a class keeps it."""

    def __init__(self, function: Callable[..., Any], handler: Callable[..., Any]) -> None:
        self.__wrapped__, self.handler = function, handler

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.handler(self.__wrapped__, *arguments, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


def intercept(functions: Mapping[str, Iterable[str]], handler: Callable[..., Any]) -> None:
    """Hand calls of these functions, of the modules that are loaded, to `handler(function, *arguments, **named)`."""
    for module, names in functions.items():
        for name in names:
            if function := getattr(sys.modules.get(module), name, None):
                stand_in = _Intercepted(function, handler)
                setattr(sys.modules[module], name, stand_in)
                # shutil looks a function up in these sets to learn what it can do.
                for supporting in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                    if function in supporting:
                        supporting.add(stand_in)
