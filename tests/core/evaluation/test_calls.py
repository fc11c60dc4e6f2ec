import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from freight.core.evaluation.calls import record_of

DAYS = pd.bdate_range("2020-01-01", "2022-12-31")
MONTHS = DAYS.to_period("M")
ENDS = pd.Series(range(len(DAYS))).groupby(MONTHS).transform("max").to_numpy()


def calls(moves, gaps):
    """On each month's last value, for a random walk that is quoted at its latest."""
    prices = moves.cumsum()
    rows = {"origin": DAYS, "tenor": "M+0", "contract": MONTHS.astype(str), "step": ENDS - np.arange(len(DAYS))}
    return pd.DataFrame(rows | {"forecast": prices + gaps, "quote": prices, "actual": prices[ENDS]}).query("step > 0")


def ships(random, count=3):
    """(count, days) of noise, most of which they share."""
    return 2 * random.normal(size=len(DAYS)) + random.normal(size=(count, len(DAYS)))


def test_a_desk_without_skill_seldom_proves_a_tenor_though_its_calls_overlap_and_its_ships_err_together():
    random, proven = np.random.default_rng(0), 0
    for _ in range(80):
        gaps = lfilter([1], [1, -0.97], ships(random))
        proven += record_of(dict(zip("abc", map(calls, ships(random), gaps), strict=True)))["proven"].item()
    assert proven <= 4


@pytest.mark.parametrize(("sign", "proven"), [(1, True), (-1, False)])
def test_only_calls_that_are_right_prove_a_tenor_and_copies_of_a_ship_add_no_evidence(sign, proven):
    moves, noise = ships(np.random.default_rng(1), 2)
    one = calls(moves, sign * (moves.cumsum()[ENDS] - moves.cumsum()) + 4 * np.roll(noise, 99))
    alone, copied = record_of({"a": one}), record_of({"a": pd.concat([one, one]), "b": one})
    assert (alone["p_side"].item() < 0.001, alone["proven"].item()) == (True, proven)
    assert copied["p_side"].item() == pytest.approx(alone["p_side"].item())
    assert copied["calls"].item() == 2 * alone["calls"].item()


def test_always_calling_the_side_on_which_each_ship_mostly_settles_proves_nothing():
    rising = 3 + ships(np.random.default_rng(2), 1)[0]
    (row,) = record_of({"up": calls(rising, 50), "down": calls(-rising, -50)}).to_dict("records")
    assert row["right_side"] == pytest.approx(row["right_by_chance"])
    assert (row["right_side"] > 0.95, row["proven"]) == (True, False)
