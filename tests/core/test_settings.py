import ntpath
from types import SimpleNamespace

import pytest

from freight.core.contract import settings


@pytest.mark.parametrize(("path", "expected"), [(r"C:\desk\a.csv", r"..\a.csv"), (r"D:\data\a.csv", r"D:\data\a.csv")])
def test_a_path_on_another_windows_drive_stays_whole(monkeypatch, path, expected):
    monkeypatch.setattr(settings, "os", SimpleNamespace(path=ntpath))
    assert settings.relative_path(path, r"C:\desk\runs") == expected
