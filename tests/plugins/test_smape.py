import pandas as pd
import pytest

from freight.plugins.metrics.smape import Smape


def test_smape_equals_a_sum_by_hand_with_a_wrong_sign_at_200_and_a_right_zero_at_0():
    rows = pd.DataFrame({"forecast": [150, 50, -3, 0], "actual": [100, 150, 1, 0]})
    assert Smape().measure(rows) == pytest.approx((40 + 100 + 200 + 0) / 4)
