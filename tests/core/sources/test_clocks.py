import pytest

from freight.core.sources.clocks import split_stamp


@pytest.mark.parametrize("between", "T ")
@pytest.mark.parametrize("clock", ["09:05", "23:59:58", "09:05Z", "23:59:58.5Z", "09:05+08:00", "09:05 CET"])
def test_an_iso_stamp_splits_into_its_date_and_its_time(between, clock):
    assert split_stamp(f"2024-02-29{between}{clock}") == ("2024-02-29", clock)
