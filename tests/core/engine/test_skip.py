import pandas as pd
import pytest
from markets import forecasts_of, run_spec, walk, write_prices

from freight.core import InputError


def test_skipped_origins_go_unscored_and_leave_the_fit_where_it_was():
    write_prices(walk(300))
    backtest = {"horizon": 2, "contracts": ["M+0"]}
    whole, rest = (run_spec({"forecaster": "ar"}, backtest=backtest | {"skip": skip}) for skip in (0, 5))
    pd.testing.assert_frame_equal(forecasts_of(rest), forecasts_of(whole).iloc[5:])
    assert rest.contracts["origin"].min() == rest.forecasts["origin"].min()
    assert "The first 5 origins are left out" in rest.report.html
    with pytest.raises(InputError, match="has 59 origins, so none is left to score"):
        run_spec({"forecaster": "ar"}, backtest=backtest | {"skip": 59})
