import json
import os
from pathlib import Path

import numpy as np
import pytest

from freight.core.runs.live import note_before


def write_note(name, written, sound="ab"):
    """Of the targets a and b. Its one remark is its folder's name, and `written` is its file's time in seconds."""
    series = [{"series": target, "origin": name[:10], "status": "", "sound": target in sound} for target in "ab"]
    (path := Path("live", name, "forecast.json")).parent.mkdir(parents=True)
    path.write_text(json.dumps({"title": "", "series": series, "remarks": [name]}))
    os.utime(path, (written, written))


@pytest.mark.parametrize(
    ("written", "last", "told"), [(1000, "2020-06-17", ["a", "b"]), (3000, "2020-06-17-unsound", ["a"])]
)
def test_of_a_days_sound_and_unsound_notes_the_last_written_is_the_note_before(written, last, told):
    write_note("2020-06-17", 2000)
    write_note("2020-06-17-unsound", written, sound="a")
    before = note_before(Path(), np.datetime64("2020-06-18"))
    assert (before.remarks, [name for name, status in before.statuses.items() if status.sound]) == ([last], told)


def test_neither_a_replay_of_an_older_day_nor_todays_own_note_is_the_note_before():
    for written, name in enumerate(["2020-06-17", "2020-06-16", "2020-06-18", "2020-06-18-unsound"]):
        write_note(name, 1000 + written)
    assert note_before(Path(), np.datetime64("2020-06-18")).remarks == ["2020-06-17"]
    assert note_before(Path(), np.datetime64("2020-06-16")) is None
