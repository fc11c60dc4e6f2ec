import os
from pathlib import Path

import numpy as np
import pytest

from freight.core import InputError
from freight.core.store import cache
from freight.core.store.saved_states import load_state, save_state

PATH = Path("model/model.json")
STATE = {"a": np.arange(6.0).reshape(2, 3).T, "b": [{"c": np.array(2), "d": None}, "文", 1.5], "e": np.zeros((0, 2))}


def test_a_state_comes_back_as_it_was():
    save_state(PATH, STATE, 7)
    np.testing.assert_equal(load_state(PATH), (STATE, 7))


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.json", lambda content: content[:-9], "damaged"),
        ("model.safetensors", lambda content: content[:-1] + b"\x01", "damaged"),
    ],
)
def test_a_damaged_model_gives_a_clear_message(file, change, message):
    save_state(PATH, STATE, 7)
    Path("model", file).write_bytes(change(Path("model", file).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_state(PATH)


@pytest.mark.parametrize(("umask", "mode"), [(0o002, 0o664), (0o077, 0o600)])
def test_saved_tensors_follow_the_umask(umask, mode):
    before = os.umask(umask)
    try:
        save_state(PATH, STATE, 7)
        cache.store(cache.entry("modes", 1), STATE)
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in Path().rglob("*.safetensors")] == [mode, mode]


@pytest.mark.parametrize("file", ["model.json", "model.safetensors"])
def test_a_model_that_may_not_be_read_is_not_called_damaged(monkeypatch, file):
    def guarded(path, *arguments, **options):  # Modes do not stop root, who may be running the tests.
        if path.name == file:
            raise PermissionError(13, "Permission denied", str(path))
        return open_path(path, *arguments, **options)

    save_state(PATH, STATE, 7)
    open_path = Path.open
    monkeypatch.setattr(Path, "open", guarded)
    with pytest.raises(InputError, match=f"no permission to read model/{file}"):
        load_state(PATH)
