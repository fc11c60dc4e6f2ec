"""Files that say when each value and each revision came out."""

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, series_in, walk, write_prices

from freight import InputError
from freight.core.commands.inspect import inspect_file

DATES = pd.bdate_range("2020-01-01", periods=200)


def released(dates=DATES, days_later=0):
    return pd.DataFrame({"date": dates, "value": walk(len(dates), 1), "out": dates + pd.Timedelta(days=days_later)})


@pytest.mark.parametrize(
    ("out", "cause"),
    [("2002-06-17", "before its day begins"), ("2020-06-16", "before its day begins"), ("2021-06-17", "half a year")],
)
def test_a_wrong_release_date_is_refused_with_its_line(out, cause):
    write_prices(walk())
    rows = released()
    rows.loc[120, "out"] = pd.Timestamp(out)
    rows.to_csv("other.csv", index=False)
    with pytest.raises(InputError, match=f"other.csv:122: the value for 2020-06-17 .*{cause}"):
        run_spec({}, {"covariates": {"other": {"path": "other.csv", "released": "out"}}})


def test_a_flash_estimate_and_history_that_was_added_later_are_no_mistakes():
    rows = released(pd.date_range("2010-01-01", periods=40, freq="ME"), days_later=-20)
    rows.loc[:9, "out"] = pd.Timestamp("2015-01-01")
    assert list(series_in(rows, released="out").dates) == list(rows["date"][10:])
