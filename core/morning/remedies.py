"""What settles an alarm, as a record and as a command that is ready to paste."""

import datetime as dt
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from freight.core.sources.checks import dated
from freight.core.spec.file import written_settings
from freight.core.store.folder import source_of


@dataclass(frozen=True)
class Remedy:
    """Advice that ends in a command."""

    advice: str
    command: Literal["forecast", "run", "collect"] = "forecast"
    dates: Mapping[str, Sequence[str]] = field(default_factory=dict)  # to add to this morning's settings, by key


UPDATE = Remedy("Update the file, and then run")
CORRECT = Remedy("No forecast was made from it. Correct the file, and then run")


class SourceKey(NamedTuple):
    """Where the spec lists a series' dates."""

    key: str
    series: str | None = None  # of a long table, which alone the dates are for

    def listing(self, advice: str, setting: str, days: Iterable[object]) -> Remedy:
        return Remedy(advice, dates={f"{self.key}.{setting}": [dated(day, self.series) for day in days]})


@dataclass(frozen=True)
class Commands:
    """Those of this morning."""

    run: Path
    as_of: dt.date | None
    changes: Mapping[str, Any]  # of this morning
    run_settings: Sequence[str]  # by which the run changed its spec

    def worded(self, remedy: Remedy | str) -> str:
        if isinstance(remedy, str):
            return remedy
        added = {key: _list_with(self.changes.get(key) or [], dates) for key, dates in remedy.dates.items()}
        commands = {"forecast": self.again(added), "run": self.refit, "collect": _command(["collect", self._spec], ())}
        return f"{remedy.advice}: {commands[remedy.command]}"

    def again(self, changes: Mapping[str, Any]) -> str:
        """This morning's command, with these changes too."""
        words = ["forecast", self.run, *(["--as-of", self.as_of] if self.as_of else [])]
        return _command(words, written_settings({**self.changes, **changes}))

    @property
    def refit(self) -> str:
        """Another file of this morning may hold only the latest rows, and so is nothing to fit on."""
        command = _command(["run", self._spec, "--out", self.run], self.run_settings)
        if any(key.endswith(".path") for key in self.changes):
            return f"{command}\nThat reads the spec's own files, so first bring those up to date."
        return command

    @property
    def _spec(self) -> Path:
        """A run from Python has no file of its spec."""
        spec = source_of(self.run)
        if spec and spec.is_relative_to(Path.cwd()):
            spec = spec.relative_to(Path.cwd())
        return spec or Path("SPEC")


def _list_with(given: object, dates: Sequence[str]) -> str:
    earlier = map(_written, given if isinstance(given, list | tuple) else [given])
    return f"[{', '.join([*earlier, *dates])}]"


def _written(entry: object) -> str:
    return ", ".join(dated(day, name) for name, day in entry.items()) if isinstance(entry, dict) else str(entry)


def set_option(key: str, value: object) -> str:
    """Ready to paste, also where a target's name in the key has a space."""
    return shlex.join(["--set", *written_settings({key: value})])


def _command(words: Sequence[object], settings: Sequence[str]) -> str:
    return shlex.join(["freight", *map(str, words), *(word for setting in settings for word in ("--set", setting))])
