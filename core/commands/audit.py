"""`freight audit`: tests a spec for look-ahead."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from freight.core.commands.clock import today
from freight.core.commands.experiments import tuned_desk
from freight.core.engine.audit import Finding, audit
from freight.core.engine.desk import Desk
from freight.core.engine.jobs import Workers
from freight.core.history.history import Histories
from freight.core.sources.fetch import matching
from freight.core.sources.read import reading_once
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec


def audit_spec(file: SpecFile, count: int = 4) -> list[Finding]:
    read = reading_once(today())

    def reopen(alter: Callable[[Histories], Histories]) -> Desk:
        return tuned_desk(file, lambda spec: alter(read(spec)), Workers())

    with file.locating():
        desk = tuned_desk(file, read, Workers())
        desk.point_out_outside_scores()
        with _watching(desk.spec) as opened:
            findings = audit(desk, read(desk.spec), reopen, count)
    return [Finding(findings[0].origin, findings[0].reason, f"a plugin that opens {opened[0]}")] if opened else findings


@contextmanager
def _watching(spec: Spec) -> Iterator[list[str]]:
    """The spec's own files that get opened once the engine has read them. Altered data would not reach those."""
    watched = {os.path.realpath(file.written) for own in spec.data.by_key().values() for file in matching(own.path)}
    opened: list[str] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        named = watched and event == "open" and isinstance(arguments[0], str | Path)
        if named and os.path.realpath(arguments[0]) in watched:
            opened.append(Path(arguments[0]).name)

    sys.addaudithook(hook)  # It cannot be removed, but it does nothing once `watched` is empty.
    try:
        yield opened
    finally:
        watched.clear()
