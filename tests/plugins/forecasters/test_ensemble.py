import numpy as np
from markets import examples_of, forecasts_of, run_spec, walk, write_prices
from strangers import Spy

from freight.plugins.forecasters.ensemble import Ensemble


def test_with_equal_weights_it_is_the_mean_of_its_members():
    write_prices(walk())
    result = run_spec({"forecaster": {"use": "ensemble", "members": ["naive", "ar"]}})
    np.testing.assert_allclose(forecasts_of(result), (forecasts_of(result, "naive") + forecasts_of(result, "ar")) / 2)


def test_error_weights_are_inverse_to_the_squared_errors():
    # On a ramp of 1 a period, naive errs by 1. With a penalty of 1, ar forecasts half of the move.
    model = Ensemble(members=["naive", {"use": "ar", "lags": 1, "penalty": 1}], weights="errors")
    state = model.fit(examples_of(np.arange(-100.0, 0), history=2))
    np.testing.assert_allclose(state["weights"], [[0.2], [0.8]])


def test_a_fold_knows_nothing_after_its_first_origin(offer):
    offer("spy", Spy)
    Spy.fits.clear()
    Spy.windows.clear()
    Ensemble(members=["spy", "naive"], weights="errors", folds=1).fit(
        examples_of(np.arange(90.0), history=5, horizon=3)
    )
    assert Spy.fits[0].targets.max() == Spy.fits[0].span.target[-1] == Spy.windows[0].target[-1]
