"""The commands that settle an alarm, ready to paste."""

import datetime as dt
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from freight.core.sources.checks import dated
from freight.core.spec.file import written_settings
from freight.core.store.folder import source_of


@dataclass(frozen=True)
class Remedies:
    run: Path
    as_of: dt.date | None
    changes: Mapping[str, Any]  # of this morning
    run_settings: Sequence[str]  # by which the run changed its spec
    series: str | None = None  # of a long table, which alone the dates are for

    def again(self, key: str | None = None, dates: Iterable[object] = ()) -> str:
        """This morning's command, with these dates added to that key."""
        return self.adding({key: [dated(day, self.series) for day in dates]} if key else {})

    def adding(self, entries_by_key: Mapping[str, Iterable[str]]) -> str:
        changes = dict(self.changes)
        for key, entries in entries_by_key.items():
            given = changes.get(key) or []
            earlier = (_written(entry) for entry in (given if isinstance(given, list | tuple) else [given]))
            changes[key] = f"[{', '.join([*earlier, *entries])}]"
        return _command(
            ["forecast", self.run, *(["--as-of", self.as_of] if self.as_of else [])], written_settings(changes)
        )

    def of(self, series: str | None) -> "Remedies":
        return replace(self, series=series)

    def without(self, keys: Iterable[str]) -> str:
        """This morning's command, with those keys unset."""
        return replace(self, changes={**self.changes, **dict.fromkeys(keys)}).again()

    @property
    def update(self) -> str:
        return f"Update the file, and then run: {self.again()}"

    @property
    def update_news(self) -> str:
        return (
            f"Update the news, from feeds with `{_command(['collect', self._spec], ())}`, and then run: {self.again()}"
        )

    @property
    def refit(self) -> str:
        return _command(["run", self._spec, "--out", self.run], self.run_settings)

    @property
    def _spec(self) -> Path:
        """A run from Python has no file of its spec."""
        spec = source_of(self.run)
        if spec and spec.is_relative_to(Path.cwd()):
            spec = spec.relative_to(Path.cwd())
        return spec or Path("SPEC")


def _written(entry: object) -> str:
    return ", ".join(dated(day, name) for name, day in entry.items()) if isinstance(entry, dict) else str(entry)


def set_option(key: str, value: object) -> str:
    """Ready to paste, also where a target's name in the key has a space."""
    return shlex.join(["--set", *written_settings({key: value})])


def _command(words: Sequence[object], settings: Sequence[str]) -> str:
    return shlex.join(["freight", *map(str, words), *(word for setting in settings for word in ("--set", setting))])
