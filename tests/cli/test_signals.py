import signal
from contextlib import suppress
from pathlib import Path

import pytest
from markets import walk, write_prices, write_spec

from freight.core import InputError
from freight.core.report.page import Report


@pytest.fixture
def run_with(freight, monkeypatch):
    """Runs a spec, and calls the function while the run folder is being written."""

    def run(function):
        write_prices(walk())
        write_spec({"forecaster": "naive"})
        monkeypatch.setattr(Report, "save", lambda *_: function())
        return freight("run", "spec.yaml", "--out", "out")

    return run


@pytest.mark.parametrize(("name", "code"), [("SIGTERM", 143), ("SIGINT", 130), ("SIGHUP", 129)])
def test_a_signal_gives_the_usual_code_and_leaves_no_draft(run_with, name, code):
    number = getattr(signal, name)
    before = signal.signal(number, signal.default_int_handler)  # The tests themselves may run under nohup.
    try:
        assert run_with(lambda: signal.raise_signal(number)).exit_code == code
    finally:
        signal.signal(number, before)
    assert [path.name for path in Path().glob("*out*") if path.is_dir()] == []


def test_a_signal_that_a_library_turns_into_an_error_still_gives_its_code(run_with):
    def swallow():
        with suppress(BaseException):
            signal.raise_signal(signal.SIGTERM)
        raise InputError("misleading")

    result = run_with(swallow)
    assert (result.exit_code, "misleading" in result.output) == (143, False)


def test_under_nohup_a_hangup_does_not_stop_a_run(run_with):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert run_with(lambda: signal.raise_signal(signal.SIGHUP)).exit_code == 0
    finally:
        signal.signal(signal.SIGHUP, before)
