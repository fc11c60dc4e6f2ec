import json
from pathlib import Path

import numpy as np
import pytest
from markets import forecasts_of, run_desk, run_spec, walk, write_prices
from scipy.signal import lfilter

from freight.core import Forecaster, InputError

TUNING = {"grid": {"model.forecaster.lags": [1, 4]}}


def echo(periods, seed=0):
    """Each change repeats most of the one four periods before."""
    return 500 + lfilter([1], [1, 0, 0, 0, -0.9], np.random.default_rng(seed).normal(size=periods)).cumsum()


def test_the_best_candidate_is_chosen_recorded_and_used():
    write_prices(echo(400))
    tuned = run_spec({"forecaster": "ar"}, tuning=TUNING)
    assert list(tuned.tuning["chosen"]) == [False, True]
    assert json.loads(Path("out/run.json").read_text())["spec"]["model"]["forecaster"]["lags"] == 4
    assert forecasts_of(tuned).equals(forecasts_of(run_spec({"forecaster": {"use": "ar", "lags": 4}})))


def test_the_test_span_has_no_say():
    write_prices(echo(400))
    before = run_spec({"forecaster": "ar"}, tuning=TUNING).tuning
    write_prices(np.append(echo(400)[:320], echo(80, seed=1)))
    assert run_spec({"forecaster": "ar"}, tuning=TUNING).tuning.equals(before)


@pytest.mark.parametrize(
    ("grid", "message"),
    [({"model.forecaster.lag": [1]}, 'Did you mean "lags"'), ({"backtest.horizon": [1, 2]}, "cannot be tuned")],
)
def test_a_wrong_key_is_refused(grid, message):
    write_prices(echo(400))
    with pytest.raises(InputError, match=message):
        run_spec({"forecaster": "ar"}, tuning={"grid": grid})


class Holding(Forecaster):
    lookback: int = 1

    @property
    def history(self):
        return self.lookback

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1])


def test_candidates_with_the_same_forecasts_have_the_same_error_on_a_short_target(offer):
    offer("holding", Holding)
    dates = write_prices(walk(700), "a.csv")
    write_prices(walk(440, seed=1), "b.csv", start=dates[260])
    tuning = {"grid": {"model.forecaster.lookback": [1, 256]}}
    table = run_desk({"a": "a.csv", "b": "b.csv"}, {"forecaster": "holding"}, tuning=tuning).tuning
    assert table.groupby("series")["rmse"].nunique().to_dict() == {"a": 1, "b": 1}


def test_a_spreads_part_that_began_late_has_no_say_and_is_no_obstacle():
    dates = write_prices(echo(400), "a.csv")
    write_prices(echo(130, seed=1), "b.csv", start=dates[270])
    targets = {"a": "a.csv", "b": "b.csv", "spread": {"tracks": {"a": 1, "b": -1}}}
    assert set(run_desk(targets, {"forecaster": "ar"}, tuning=TUNING).tuning["series"]) == {"a"}
