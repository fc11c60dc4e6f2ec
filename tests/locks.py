"""What Windows does to a file that Excel has open, simulated."""

import errno
import io
import os
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch


@contextmanager
def held_open(*paths):
    """These files can be read, but not written, renamed, replaced or deleted."""
    held = {Path(path).resolve() for path in paths}

    def refusing(function, changes=lambda *_, **__: True):
        def call(*arguments, **options):
            for path in arguments[:2]:
                if isinstance(path, str | Path) and Path(path).resolve() in held and changes(*arguments, **options):
                    raise PermissionError(errno.EACCES, "The file is being used by another process", str(path))
            return function(*arguments, **options)

        return call

    def writes(_path, mode="r", *_, **__):
        return bool(set(mode) & set("wax+"))

    with ExitStack() as patches:
        for name in ("rename", "replace", "unlink"):
            patches.enter_context(patch.object(os, name, refusing(getattr(os, name))))
        for name in ("io.open", "builtins.open"):
            patches.enter_context(patch(name, refusing(io.open, writes)))
        yield
