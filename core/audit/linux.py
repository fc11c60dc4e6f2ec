"""What Linux adds to the audit. It sees C code open a file, and a process can give up its own access to files.

Neither needs a privilege, and neither changes a file or its permissions.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

IN_OPEN = 0x20
NO_NEW_PRIVILEGES = 38
# Landlock's system calls and rights: https://docs.kernel.org/userspace-api/landlock.html
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION, PATH_BENEATH = 1, 1
WRITE_FILE, READ_FILE, REMOVE_FILE, MAKE_FILE = 1 << 1, 1 << 2, 1 << 5, 1 << 8


def watch_opening(files: Iterable[str]) -> Callable[[], set[str]] | None:
    """A function that says which of the files any program has opened since, or None where the system cannot tell."""
    if sys.platform != "linux" or (queue := _libc().inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
        return None
    watches = {_libc().inotify_add_watch(queue, os.fsencode(file), IN_OPEN): file for file in files}

    def opened() -> set[str]:
        events = b""
        with suppress(BlockingIOError):
            while True:
                events += os.read(queue, 1 << 16)
        return {watches[watch] for watch, mask, *_ in struct.iter_unpack("iIII", events) if mask & IN_OPEN}

    return None if -1 in watches else opened


def can_confine() -> bool:
    return sys.platform == "linux" and _call(CREATE_RULESET, None, 0, ASK_VERSION) > 0


def forbid_reading(files: Collection[str]) -> None:
    """For the rest of this process.

    Landlock takes a list of what is allowed. That is everything else in each folder from the root down to the files.
    """
    on_the_way = {part for file in map(Path, files) for part in (file, *file.parents)}
    neighbours = (path for folder in on_the_way if folder.is_dir() for path in _contents(folder))
    _restrict(READ_FILE, [path for path in neighbours if path not in on_the_way and not path.is_symlink()])


def forbid_writing(but_in: Path) -> None:
    """For the rest of this process. CUDA does not start unless it may write the names of its threads."""
    _restrict(WRITE_FILE | REMOVE_FILE | MAKE_FILE, [but_in, Path("/dev"), Path("/proc/self/task")])


def _contents(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _restrict(rights: int, allowed: Iterable[Path]) -> None:
    if sys.platform == "linux":
        rules = _call(CREATE_RULESET, struct.pack("Q", rights), 8, 0)
        for path in allowed:
            with suppress(OSError):
                descriptor = os.open(path, os.O_PATH)
                _call(ADD_RULE, rules, PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
                os.close(descriptor)
        _libc().prctl(NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        if _call(RESTRICT_SELF, rules, 0):
            raise OSError(ctypes.get_errno(), "the process could not give up its access to files")


def _call(*arguments: int | bytes | None) -> int:
    return int(
        _libc().syscall(*(ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments))
    )


def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
