from dataclasses import replace

import numpy as np
import pytest
from markets import examples_of, forecasts_of, mean_u, run_spec, walk, write_news, write_prices, write_spec
from scipy.signal import lfilter
from strangers import Spy

import freight
from freight.core import Forecaster, InputError
from freight.plugins.forecasters.corrected import Corrected

DECOMPOSED = {
    "scorer": "lexicon",
    "aggregators": "csi",
    "decomposer": {"use": "vmd", "modes": 2, "window": 16},
    "forecaster": {"use": "corrected", "forecaster": {"use": "per-component", "forecaster": "ar"}},
}


class Follower(Forecaster):
    """The next change is the signal's last value."""

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + window.signals["push"][-1])


class MeanChange(Forecaster):
    def fit(self, examples):
        return {"change": (examples.targets - examples.latest).mean(axis=0)}

    def predict(self, state, window):
        return window.target[-1] + state["change"]


@pytest.fixture(autouse=True)
def offered(scratch, offer):
    for name, plugin in {"follower": Follower, "mean": MeanChange, "spy": Spy}.items():
        offer(name, plugin)
    Spy.fits.clear()
    Spy.windows.clear()


def planted(persistence, periods=700):
    """Prices that move by a large signal, and by an error that only `follower`'s own record shows."""
    push, shocks = np.random.default_rng(0).normal(size=(2, periods)) * [[5], [1]]
    errors = lfilter([1], [1, -persistence], shocks)
    write_prices(push, "push.csv")
    write_prices(2000 + (np.append(0, push[:-1]) + errors).cumsum())
    return errors


def run_on_planted(**settings):
    model = {"forecaster": {"use": "corrected", "forecaster": "follower", **settings}}
    return run_spec(model, {"covariates": {"push": "push.csv"}}, backtest={"horizon": 1, "test": 0.4})


@pytest.mark.parametrize("persistence", [0.8, 0])
def test_it_leaves_only_the_shocks_of_an_autocorrelated_error_and_does_no_harm_without_one(persistence):
    errors, result = planted(persistence), run_on_planted(corrector={"use": "ar", "lags": 2, "penalty": 0.01})
    left = (forecasts_of(result, column="actual") - forecasts_of(result)).to_numpy().ravel()
    shocks = (errors[1:] - persistence * errors[:-1])[-len(left) :]
    assert np.sqrt(np.mean(left**2)) == pytest.approx(shocks.std(), rel=0.03)


def test_the_correctors_windows_move_by_the_errors_in_training_and_afterwards():
    errors = planted(0.8, 100)
    run_on_planted(corrector="spy")
    np.testing.assert_allclose(np.diff(Spy.windows[-1].target), errors[-4:])
    examples = Spy.fits[-1]
    np.testing.assert_allclose(np.diff(examples.windows[-1].target), errors[-5:-1])
    np.testing.assert_allclose((examples.targets - examples.latest)[-10:, 0], errors[-10:])
    np.testing.assert_allclose(np.diff(examples.span.target)[-10:], errors[-10:])


def test_the_errors_are_those_of_a_fit_that_had_not_seen_them():
    prices = np.append(np.zeros(32), np.arange(1.0, 29))  # It begins to rise by 1 in the newer half of the examples.
    model, examples = Corrected(forecaster="mean", corrector="spy", folds=1), examples_of(prices, history=5)
    state = model.fit(examples)
    np.testing.assert_allclose(Spy.fits[0].targets - Spy.fits[0].latest, 1)
    model.predict(state, replace(examples.windows[-1], earlier=tuple(examples.windows[-5:-1])))
    np.testing.assert_allclose(np.diff(Spy.windows[-1].target), 1)  # The final fit's own errors are about a half.


def test_on_a_decomposed_random_walk_it_gains_nothing_and_passes_the_audit():
    write_news(write_prices(walk(300)))
    assert mean_u(run_spec(DECOMPOSED)) > 0.95
    assert freight.audit(write_spec(DECOMPOSED)).passed


def test_the_morning_recalls_the_errors_from_before_the_fit():
    dates = write_prices(walk(130))
    write_news(dates)
    whole = run_spec(DECOMPOSED, backtest={"horizon": 3, "start": str(dates[119].date())})
    write_prices(walk(130)[:120])
    run_spec(DECOMPOSED)
    write_prices(walk(130)[:123])
    morning = freight.load("out").forecast(str(dates[123].date()), dry_run=True)
    np.testing.assert_allclose(morning.next["forecast"], forecasts_of(whole).iloc[3], rtol=1e-9)


def test_errors_from_before_a_change_of_units_are_forgotten():
    dates = write_prices(walk(100) * np.where(np.arange(100) < 97, 20, 1))
    model = {"forecaster": {"use": "corrected", "forecaster": "naive", "corrector": "spy"}}
    run_spec(model, {"target": {"path": "prices.csv", "accept": [dates[97].date()]}})
    np.testing.assert_allclose(np.diff(Spy.windows[-1].target), [0, 0, *np.diff(walk(100)[-3:])])


def test_a_corrector_that_needs_components_is_refused():
    with pytest.raises(InputError, match=r"model.forecaster.corrector: .* needs more than a series of errors"):
        run_spec({"forecaster": {"use": "corrected", "corrector": "per-component"}})
