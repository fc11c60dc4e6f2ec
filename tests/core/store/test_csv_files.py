import numpy as np
import pandas as pd
import pytest

from freight.core.store.csv_files import csv_text, parse_csv


def test_any_table_is_written_as_pandas_writes_it_but_for_formulas():
    rows = [[1.0, -2.0, np.nan, "a,b", [1]], [0.1 + 0.2, 1e20, np.inf, None, None]]
    table = pd.DataFrame(rows, index=[7, 7], columns=["a", "a", 2014, "self", "list"])
    assert csv_text(table) == table.to_csv(index=False, lineterminator="\n")
    assert csv_text(pd.DataFrame({"=name": [" +1", "b"], "n": [-1.5, 2]})) == "'=name,n\n' +1,-1.5\nb,2.0\n"


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), ("\t", "."), ("|", ".")])
def test_random_tables_of_numbers_texts_and_dates_are_written_as_pandas_writes_them(separator, decimal):
    days = pd.to_datetime(["2024-02-29", "1999-12-31", None])
    kinds = [
        pd.Series([1.0, -2.5, 0.0, np.nan, 1234567.891, -np.inf]),
        pd.Series([1.1, 2, None], dtype="float32"),
        pd.Series([1.1, 2, None], dtype="Float64"),
        pd.Series([1, -2, 0]),
        pd.Series([1, None, -3], dtype="Int64"),
        pd.Series([True, False]),
        pd.Series(["plain", 'a "b"', "a,b", "a;b", "a\tb", "a|b", "two\nlines", " 运价 ", "", None], dtype="str"),
        pd.Series(["text", -1, 1, True, None, np.nan, pd.NaT, days[0].date()], dtype=object),
        pd.Series(days),
        pd.Series(days + pd.Timedelta("90min")),
        pd.Series(days.tz_localize("Asia/Singapore")),
    ]
    chance = np.random.default_rng(0)
    for _ in range(40):
        rows, chosen = chance.integers(6), chance.integers(len(kinds), size=chance.integers(1, 5))
        columns = [kinds[kind].sample(rows, replace=True, random_state=chance, ignore_index=True) for kind in chosen]
        table = pd.concat(columns, axis=1, keys=["a", 'b, "c"', 3, "d;e"][: len(columns)])
        expected = table.to_csv(index=False, sep=separator, decimal=decimal, lineterminator="\n")
        assert csv_text(table, separator, decimal) == expected


def test_a_table_is_read_back_to_its_last_digit_with_its_gaps():
    table = pd.DataFrame({"forecast": np.random.default_rng(0).normal(100, 5, 200), "step": 1, "quote": np.nan})
    table = table.assign(date=np.datetime64("2024-02-29", "s"), model="007", note=["=1+1", "two\nlines"] * 100)
    pd.testing.assert_frame_equal(parse_csv(csv_text(table).encode()), table, check_exact=True)
