import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_desk, run_spec, walk, write_curve, write_prices, write_spec
from scipy.signal import lfilter

from freight import InputError
from freight.core.commands.inspect import inspect_file
from freight.core.contract.frequency import Frequency
from freight.core.history.series import Series

ROWS = np.arange(200)
DATES = pd.bdate_range("2020-01-01", periods=200)


def suspect_dates(path="prices.csv"):
    return [suspect["date"] for suspect in inspect_file({"path": path})["suspects"]]


@pytest.mark.parametrize("row", [0, 1, 7, 120, 199])
@pytest.mark.parametrize("factor", [0, 100, 10, 0.1, 0.01])
def test_one_wrong_value_is_named_wherever_it_stands(row, factor):
    write_prices(walk() * np.where(row == ROWS, factor, 1))
    assert suspect_dates() == [str(DATES[row].date())]


@pytest.mark.parametrize("factor", [1 / 15, 7.33])
def test_a_change_of_units_is_named_by_its_first_date(factor):
    write_prices(walk() * np.where(ROWS >= 160, factor, 1))
    assert suspect_dates() == ["2020-08-12"]


def test_a_smaller_shift_is_suspect_at_the_end_and_otherwise_named_and_not_learned_from():
    write_prices(walk() * np.where(ROWS >= 198, 2.2, 1))
    assert suspect_dates() == ["2020-10-05"]
    write_prices(walk())
    clean = run_spec({"forecaster": "ar"}).next
    write_prices(walk() * np.where(ROWS >= 100, 2.2, 1))
    shifted = run_spec({"forecaster": "ar"})
    assert "on 2020-05-20. Such a step is scored, but no model learns from it" in shifted.notices[0]
    np.testing.assert_allclose(shifted.next["upper_80"], 2.2 * clean["upper_80"], rtol=0.003)


def test_many_typos_do_not_hide_each_other():
    write_prices(walk() * np.where(ROWS % 40 == 30, 10, 1))
    assert len(suspect_dates()) == 5


@pytest.mark.parametrize("seed", range(5))
def test_flags_counts_noise_and_series_that_cross_zero_pass(seed):
    random = np.random.default_rng(seed)
    rare = random.random(200) < 0.05
    for values in (1.0 * rare, 1.0 * ~rare, random.poisson(3, 200), random.normal(size=200), (walk() - 100).round()):
        write_prices(values)
        assert suspect_dates() == []


def test_whether_a_step_is_a_leap_does_not_depend_on_later_values():
    values = walk() * np.random.default_rng(0).choice([1, 0, 10, -0.4], 200, p=[0.94, 0.02, 0.02, 0.02])
    whole = Series.of("", Frequency.DAILY, DATES.to_numpy("datetime64[D]"), values).with_leaps((), target=True)
    assert len(whole.leaps) > 3
    for instant in whole.known_at[13:]:
        assert whole.as_of(instant).with_leaps((), target=True).leaps == whole.as_of(instant).leaps


@pytest.mark.parametrize("key", ["target", "covariates.fuel"])
def test_inspect_lists_run_refuses_and_accept_or_drop_settles(freight, key):
    write_prices(walk())
    write_prices(walk(seed=1) * np.where(ROWS == 120, 0, 1), "wrong.csv")
    (listed,) = json.loads(freight("inspect", "wrong.csv", "--json").stdout)["suspects"]
    assert (listed["line"], listed["date"], listed["value"]) == (122, "2020-06-17", 0)
    run = ["run", write_spec({"forecaster": "ar"}), "--set", f"data.{key}.path=wrong.csv"]
    refused = freight(*run)
    assert refused.exit_code == 2
    assert "2020-06-17 has the value 0" in refused.stderr
    assert [freight(*run, "--set", f"data.{key}.{way}=2020-06-17").exit_code for way in ("accept", "drop")] == [0, 0]


@pytest.mark.parametrize(
    ("year", "reason"),
    [("2120", "is still to come"), ("2002", "lies years from every other"), ("2021", "stands alone")],
)
def test_a_mistyped_year_is_refused(year, reason):
    write_prices(walk())
    Path("prices.csv").write_text(Path("prices.csv").read_text().replace("2020-06-17", f"{year}-06-17"))
    with pytest.raises(InputError, match=f"{year}-06-17 has the value .* {reason}"):
        run_spec()


def test_every_real_series_passes(real_data):
    files = [path for path in (real_data / "prices").glob("*.csv") if "gdp" not in path.name]
    assert {path.name: suspect_dates(path) for path in files} == {path.name: [] for path in files}


@pytest.mark.parametrize("last", [0, 0.002, -999, -0.25])
def test_a_wrong_last_value_is_suspect_in_small_units_and_after_a_negative_past(last):
    for values in (walk() / 400, np.append(np.sin(np.arange(50)) / 20, walk(150) / 400)):
        write_prices(np.append(values[:-1], last))
        assert "2020-10-06" in suspect_dates()


def test_holidays_written_as_zero_are_suspect():
    write_prices(walk() * (ROWS % 25 != 12))
    assert len(suspect_dates()) == 8


@pytest.mark.parametrize(("name", "last_day"), [("capesize_rate", "2023-02-27"), ("suezmax_earnings", "2022-10-21")])
def test_a_cut_off_row_is_suspect_in_a_wild_real_series(real_data, name, last_day):
    rows = pd.read_csv(real_data / f"prices/{name}.csv").query("date <= @last_day")
    rows.iloc[-1, 1] //= 100
    assert suspect_dates(rows) == [last_day]


@pytest.mark.parametrize("row", [0, 120, 199])
def test_a_mark_for_a_missing_value_never_passes_in_a_covariate(row):
    write_prices(walk())
    write_prices(np.where(row == ROWS, -999, 10 * walk(seed=1)), "other.csv")
    with pytest.raises(InputError, match=f"{DATES[row].date()} has the value -999"):
        run_spec({}, {"covariates": {"other": "other.csv"}})


@pytest.mark.parametrize("seed", range(10))
def test_spreads_and_fading_indices_pass_and_have_no_leaps(seed):
    random = np.random.default_rng(seed)
    bursts = random.normal(size=1000) * (random.random(1000) < 0.3)
    spread = 20 + lfilter([1], [1, -0.99], random.normal(0, 2, 1000))
    for values in (spread, lfilter([1], [1, -0.9], bursts), lfilter([1], [1, -0.5], np.abs(bursts))):
        dates = write_prices(values).to_numpy("datetime64[D]")
        assert suspect_dates() == []
        assert Series.of("", Frequency.DAILY, dates, values).with_leaps((), target=True).leaps == ()


@pytest.mark.parametrize("seed", range(10))
def test_every_wrong_row_is_named_and_no_neighbour(seed):
    random = np.random.default_rng(seed)
    rows = np.array([0, 40, 42, 80, 81, 82, 130, 199])
    factors = np.ones(200)
    factors[rows] = random.choice([10, 0.1, 1.6, 0.6], 5)[[0, 1, 1, 2, 2, 2, 3, 4]]
    write_prices(walk(seed=seed) * factors)
    assert suspect_dates() == list(DATES[rows].astype(str))


def test_a_stretch_in_other_units_is_named_where_it_begins_and_not_where_it_ends():
    write_prices(walk() * np.where((ROWS >= 100) & (ROWS < 130), 100, 1))
    assert suspect_dates() == [str(DATES[100].date())]


def test_a_move_is_judged_by_the_series_own():
    for wildness, dates in ((1, ["2020-10-06"]), (10, [])):
        write_prices(100 * (walk() / 100) ** wildness * np.where(ROWS == 199, 1.2, 1))
        assert suspect_dates() == dates


def test_a_series_that_often_jumps_and_stays_may_do_so_again_but_not_further():
    for last, dates in ((1.2, []), (2, ["2020-10-06"])):
        write_prices(walk() * 1.2 ** (ROWS // 60) * np.where(ROWS == 199, last, 1))
        assert suspect_dates() == dates


def test_one_error_lists_the_repeated_dates_and_the_odd_rows_of_all_targets():
    for name, row in (("a", 50), ("b", 60), ("c", 70)):
        write_prices(walk() * np.where(row == ROWS, 10, 1), f"{name}.csv")
    with Path("a.csv").open("a") as file:
        file.write("2020-02-03,101\n2020-04-01,102\n")
    with pytest.raises(InputError) as refused:
        run_desk({name: f"{name}.csv" for name in "abc"})
    for date in ("2020-02-03", "2020-04-01", *DATES[[50, 60, 70]].date):
        assert f"{date} has the value" in str(refused.value)


def test_a_covariates_rows_that_no_origin_reads_stop_nothing():
    write_prices(walk()[50:190], start=DATES[50])
    write_prices(walk(seed=1) * np.where(np.isin(ROWS, [20, 195]), 100, 1), "fuel.csv")
    with Path("fuel.csv").open("a") as file:
        file.write("2020-01-06,77\n")
    assert len(run_spec({"forecaster": "ar"}, {"covariates": {"fuel": "fuel.csv"}}).next) == 3


def test_a_covariate_that_starts_again_and_again_passes():
    write_prices(walk())
    write_prices(30 - ROWS % 30, "expiry.csv")
    assert len(run_spec({"forecaster": "ar"}, {"covariates": {"expiry": "expiry.csv"}}).next) == 3


@pytest.mark.parametrize(("every", "factor"), [(12, 0), (7, 0), (10, 0.1)])
def test_a_fault_does_not_become_usual_by_being_frequent(every, factor):
    wrong = every - 2 == ROWS % every
    write_prices(walk() * np.where(wrong, factor, 1))
    assert suspect_dates() == list(DATES[wrong].astype(str))


def test_earnings_near_zero_that_go_on_in_thousands_are_named():
    earnings = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(300, 3000, 200))
    write_prices(earnings / np.where(np.abs(earnings[:130]).argmax() < ROWS, 1000, 1))
    assert suspect_dates() == [str(DATES[np.abs(earnings[:130]).argmax() + 1].date())]


@pytest.mark.parametrize("factor", [0.5, 0.1, 0])
def test_a_covariates_real_jumps_do_not_excuse_a_larger_one(factor):
    write_prices(walk())
    steps = np.cumprod(np.where(np.isin(ROWS, (50, 90, 130)), 1.3, 1))
    write_prices(walk(seed=1) * steps * np.where(ROWS == 199, factor, 1), "fuel.csv")
    with pytest.raises(InputError, match=f"fuel.csv: {DATES[199]:%F}"):
        run_spec({"forecaster": "ar"}, {"covariates": {"fuel": "fuel.csv"}})


def run_with_curve(**keys):
    return run_spec({"forecaster": "naive"}, {"target": {"path": "prices.csv", "curve": "curve.csv", **keys}})


def test_a_curve_that_stands_still_exposes_a_jump_that_would_pass_alone():
    prices = 100 + 6 * (ROWS % 2.0)  # Its usual move is 6%.
    write_curve(DATES, lambda row, _: 103 + row % 3 / 10)
    write_prices(np.append(prices[:-1], 130))
    assert suspect_dates() == []
    with pytest.raises(InputError, match=f"prices.csv: {DATES[199]:%F}"):
        run_with_curve()


def test_a_move_of_the_spot_excuses_no_quote_that_jumps_alone():
    prices = walk() * np.where(ROWS == 199, 1.08, 1)
    write_prices(prices)
    write_curve(DATES, lambda row, month: walk()[row] * (1.25 if (row, month.month) == (199, 12) else 1))
    with pytest.raises(InputError, match=f"curve.csv: {DATES[199]:%F} .* for 2020-12"):
        run_with_curve()


def test_a_targets_end_hides_the_later_quotes_too():
    write_curve(write_prices(walk()), lambda row, _: 100 + row / 100, months=(0, 1))
    averages = run_with_curve(end="2020-08-27").averages
    assert (averages["quoted"].item(), averages["gap"].notna().item()) == (pd.Timestamp("2020-08-27"), True)


def test_a_stray_minus_is_named_in_the_history_of_a_lively_market():
    prices = 20000 * np.exp(np.cumsum(np.random.default_rng(3).normal(0, 0.06, 200)))
    write_prices(prices * np.where(ROWS == 120, -1, 1))
    assert suspect_dates() == [str(DATES[120].date())]


def test_every_zero_of_a_long_row_of_them_is_named_at_once():
    zeros = (ROWS >= 100) & (ROWS < 110)
    write_prices(np.where(zeros, 0, walk()))
    assert suspect_dates() == list(DATES[zeros].astype(str))


def test_an_end_at_a_months_first_day_keeps_that_months_quotes():
    write_prices(walk(60), start="2019-01-01", frequency="MS")
    days = pd.bdate_range("2023-01-01", "2023-12-31")
    write_curve(days, lambda row, _: 100 + row / 100)
    target = {"path": "prices.csv", "curve": "curve.csv", "end": "2023-06-01"}
    run = run_spec({"forecaster": "naive"}, {"target": target}, backtest={"horizon": 2, "contracts": ["M+1"]})
    assert list(run.averages["quoted"].astype(str)) == ["2023-06-30"]
