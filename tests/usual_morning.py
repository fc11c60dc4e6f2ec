"""A small run on simulated prices, and its mornings."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from markets import made_once, run_spec, walk, write_prices

PRICES = (150 * walk(130)).round()
DATES = pd.bdate_range("2020-01-01", periods=130)
FIT = 119  # 16 June 2020
NEXT_MONTH = {"horizon": 3, "contracts": ["M+0"], "test": 0.3}
LEDGER = Path("out/ledger.csv")


def fitted(*arguments, **keys):
    write_prices(PRICES[: FIT + 1])
    return run_spec(*arguments, **keys)


usual_run = made_once(fitted)


def morning(freight, row, *options, prices=PRICES):
    write_prices(prices[: row + 1])
    return freight("forecast", "out", "--as-of", DATES[row].date(), *options)


def with_change(row, change):
    return PRICES + change * (np.arange(len(PRICES)) == row)


def files():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def offered(result, words):
    """The command that an alarm gives after these words."""
    return shlex.split(result.stderr.partition(f"{words}, run: freight ")[2].partition("\n")[0])
