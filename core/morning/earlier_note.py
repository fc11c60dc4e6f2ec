"""What the last note has told its readers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from freight.core.runs.standing import summary_in


@dataclass(frozen=True)
class EarlierNote:
    """What a note has told its readers. By target, it lists only those that were sound."""

    origins: Mapping[str, str] = field(default_factory=dict)
    quotes_until: Mapping[str, str | None] = field(default_factory=dict)
    remarks: Collection[str] = ()


def note_before(run: Path, origin: np.datetime64) -> EarlierNote:
    """The last that was written from the newest origin before this one."""
    earlier = [path for path in run.glob("live/[0-9]*/forecast.json") if path.parent.name[:10] < str(origin)]
    newest = max(earlier, key=lambda path: (path.parent.name[:10], path.stat().st_mtime), default=None)
    if not (newest and (said := summary_in(newest.parent))):
        return EarlierNote()
    sound = [row for row in said["series"] if row.get("sound", row["status"] == "ok")]  # Earlier ones lack the key.
    origins, quotes_until = ({row["series"]: row.get(key) for row in sound} for key in ("origin", "quotes_until"))
    return EarlierNote(origins, quotes_until, said["remarks"])
