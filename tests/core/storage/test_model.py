from pathlib import Path

import numpy as np
import pytest

from freight.core import InputError
from freight.core.storage.model import load_part, save_part

STATE = {"a": np.arange(6.0).reshape(2, 3).T, "b": [{"c": np.array(2), "d": None}, "文", 1.5], "e": np.zeros((0, 2))}


def test_a_state_comes_back_as_it_was():
    save_part(Path(), "model", STATE)
    np.testing.assert_equal(load_part(Path(), "model"), STATE)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.json", lambda content: content.replace(b'"format": 1', b'"format": 2'), "newer freight"),
        ("model.json", lambda content: content[:-9], "damaged"),
        ("model.safetensors", lambda content: content[:-1] + b"\x01", "damaged"),
    ],
)
def test_a_damaged_or_newer_model_gives_a_clear_message(file, change, message):
    save_part(Path(), "model", STATE)
    Path("model", file).write_bytes(change(Path("model", file).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_part(Path(), "model")
