from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import series_in

from freight.core import InputError
from freight.core.contract.frequency import Frequency
from freight.core.history.contracts import Contract
from freight.core.history.cutoff import Cutoff
from freight.core.history.series import Series
from freight.core.sources.curves import layout
from freight.core.sources.curves.read import curve_table, read_curve
from freight.core.sources.read import reading_once
from freight.core.spec.keys import Spec
from freight.core.spec.sources import CurveSource

TODAY = np.datetime64("2026-05-29")
DAYS = pd.bdate_range("2024-01-02", "2025-02-14").drop(pd.to_datetime(["2024-03-29", "2024-12-25", "2024-12-26"]))
SPOT_DAYS = DAYS.drop(pd.to_datetime(["2024-12-27", "2024-12-30", "2024-12-31"]))
SPOT = pd.Series(15_000 * np.exp(np.random.default_rng(0).normal(0, 0.02, len(SPOT_DAYS)).cumsum()), SPOT_DAYS)
STEADY = pd.Series(15_000.0, pd.bdate_range("2026-01-01", "2026-05-29"))


def series(spot, frequency=Frequency.DAILY):
    return Series.of("spot.csv", frequency, spot.index.to_numpy("datetime64[D]"), spot.to_numpy())


def read_with_habits(content, spot=STEADY, frequency=Frequency.DAILY, habits=None, **settings):
    Path("curve.csv").write_text(content if isinstance(content, str) else content.to_csv(index=False))
    source = CurveSource(**{"path": "curve.csv", **settings})
    table = replace(curve_table(source), earlier_habits=habits or {})
    return read_curve(table, source, series(spot, frequency), Cutoff(), TODAY), table.habits


def read(*arguments, **settings):
    return listed(read_with_habits(*arguments, **settings)[0])


def checked(quotes, spot=STEADY, **settings):
    """The curve as a run takes it."""
    Path("curve.csv").write_text(quotes if isinstance(quotes, str) else quotes.to_csv(index=False))
    spot.rename("value").to_csv("spot.csv", index_label="date")
    spec = Spec(data={"target": {"path": "spot.csv", "curve": {"path": "curve.csv", **settings}}})
    return listed(reading_once(TODAY)(spec)["target"].curve)


def listed(curve):
    contracts = (str(Contract(*period)) for period in zip(curve.first_months, curve.months, strict=True))
    return dict(zip(zip(map(str, curve.dates), contracts, strict=True), curve.values, strict=True))


def one_day(*contracts):
    return "date,contract,price\n" + "".join(f"2026-05-14,{contract},15000\n" for contract in contracts)


def quoted(*prices, contract="Jul-26"):
    """One contract on each working day from 2026-05-04 on."""
    return pd.DataFrame(
        {"date": pd.bdate_range("2026-05-04", periods=len(prices)), "contract": contract, "price": prices}
    )


def expectations(spot):
    """The curve of a random walk: this month's average, as far as it is known, and the next month's."""
    months = spot.index.to_period("M")
    by_month = spot.groupby(months)
    average = (by_month.cumsum() + spot * by_month.cumcount(ascending=False)) / by_month.transform("size")
    frames = ({"contract": months, "price": average.to_numpy()}, {"contract": months + 1, "price": spot.to_numpy()})
    return pd.concat(pd.DataFrame({"date": spot.index, **frame}) for frame in frames)


def rolling(early, codes=("M+0", "M+1", "M+2", "Q+1", "Q+2", "Cal+1", "Cal+2")):
    """A seasonal curve under rolling codes, and its quotes by day and contract."""
    last_spot = SPOT.index.to_series().groupby(SPOT.index.to_period("M")).max()
    rows, truth = [], {}
    for day, drift in zip(DAYS, np.random.default_rng(1).normal(0, 40, len(DAYS)).cumsum(), strict=True):
        month = day.to_period("M")
        month += int(early and day >= last_spot[month] and day.day > 20)
        periods = [month, month + 1, month + 2, *(month.asfreq(unit) + ahead for unit in "QY" for ahead in (1, 2))]
        prices = [round(14_000 + 1_100 * (period.ordinal % 4) + drift) for period in periods]
        rows.append([day, *prices])
        truth |= {
            (str(day.date()), str(period).replace("Q", "-Q")): price
            for period, price in zip(periods, prices, strict=True)
        }
    return pd.DataFrame(rows, columns=["Date", *codes]), truth


BALTIC = [f"5TC_C{code}" for code in ("CURMON", "+1MON", "+2MON", "+1Q", "+2Q", "+1CAL", "+2CAL")]
EARLY, EARLY_TRUTH = rolling(early=True)
CALENDAR, CALENDAR_TRUTH = rolling(early=False)
SPELLINGS = {
    "2026-06": "2026-06|Jun-26|Jun 2026|June 26|JUN26|26-Jun|2026_M6|06/2026|202606|Jun'26|juin-26|2026-06-01|"
    "01/06/2026|6/1/2026|01-Jun-26|2026-06-30|46174|M+1|+1MON|Cape Jun-26",
    "2026-Q3": "2026-Q3|Q3 26|q3-2026|3Q26|Q326|2026_Q3|Q+1|5TC_C+1Q",
    "2027": "Cal 27|Cal27|CAL-2027|2027|2027.0|2027_Y|CY27|Y+1|Cal+1|+1CAL",
}


@pytest.mark.parametrize(
    ("name", "cell"), [(name, cell) for name, cells in SPELLINGS.items() for cell in cells.split("|")]
)
def test_a_contract_is_read_as_brokers_and_spreadsheets_write_it(name, cell):
    assert read(one_day(cell)) == {("2026-05-14", name): 15_000}


@pytest.mark.parametrize("cell", ["Jnu 2026", "Q5 26", "2026-13", "2026.1", "Jun", "06/26", "M1", ""])
def test_an_unreadable_contract_is_refused_with_its_line(cell):
    with pytest.raises(InputError, match=r"curve.csv:3: (cannot read|the contract is missing)"):
        read(one_day("Jul-26", cell, "Aug-26"))


@pytest.mark.parametrize("cells", [("2026-06-26", "2026-07-26"), ("2026-07-01", "2026-10-01", "2027-01-01")])
def test_dates_that_need_not_be_months_are_refused_as_contracts(cells):
    for content in (one_day(*cells), f"Date,{','.join(cells)}\n2026-05-14,15000,15000\n"):
        with pytest.raises(InputError, match="cannot tell which contract"):
            read(content)


@pytest.mark.parametrize(
    "strip", ["Q3+Q4", "Q3+Q4 26", "Q3/4 26", "Q34 26", "H1 27", "Jun/Jul", "Jun-Dec 26", "Cal 27-28", "Bal Cal 26"]
)
def test_a_strip_is_left_out_with_a_notice(strip, notices):
    assert list(read(one_day("Jul-26", strip))) == [("2026-05-14", "2026-07")]
    assert f'left out "{strip}"' in notices[0]


@pytest.mark.parametrize(
    "content",
    [
        "Period,Settle,Trade Date\n2026-06,15000,2026-05-14\n2027,16000,2026-05-14\n",
        "a;b;c\n01.06.2026;14.05.2026;15.000,00\nCal 27;14.05.2026;16.000,00\n",
        "2026-05-14,Jun-26,15000\n2026-05-14,Cal 27,16000\n",
        "Month,Date,Bid,Mid,Ask\nJun-26,2026-05-14,1,15000,2\nCal 27,2026-05-14,1,16000,2\n",
        'Capesize FFA\n\nDate,2027,Jun-26,Note\n14 May 2026,"$16,000","$15,000",firm\n',
        "Date,Jun-26,Cal 27\n-,-,\n2026-05-14,15000,16000\n",
        ",Months,Years\nDate,Jun-26,Cal 27\n2026-05-14,15000,16000\n",
        "Date,01/06/2026,2027.0\n14/05/2026,15000,16000\n",
        "Date,Jun-26,2027\n46156,15000,16000\n",
    ],
)
def test_the_layout_is_found_by_itself(content):
    assert read(content) == {("2026-05-14", "2026-06"): 15_000, ("2026-05-14", "2027"): 16_000}


def test_a_contract_may_take_two_rows_of_the_header():
    quotes = read("Date,Jun,Q3,Cal\n,2026,2026,2027\n2026-05-14,15000,15500,16000\n")
    assert [contract for _, contract in quotes] == ["2026-06", "2026-Q3", "2027"]


def test_a_workbook_with_real_dates_for_months_is_read():
    header = [pd.Timestamp("2026-06-01"), 2027]
    pd.DataFrame([[15_000, 16_000]], pd.to_datetime(["2026-05-14"]), header).to_excel("curve.xlsx")
    assert read("", path="curve.xlsx") == {("2026-05-14", "2026-06"): 15_000, ("2026-05-14", "2027"): 16_000}


@pytest.mark.parametrize(
    "content",
    [
        "Date,5TC_C+1MON,5TC_P+1MON\n2026-05-14,15000,16000\n",
        ",5TC_C,5TC_P\nDate,Jun-26,Jun-26\n2026-05-14,15000,16000\n",
        "date,contract,price\n2026-05-14,5TC_C+1MON,15000\n2026-05-14,5TC_P+1MON,16000\n",
    ],
)
def test_several_ships_are_never_mixed(content):
    with pytest.raises(InputError, match='Set `value` to one of: "5TC_C", "5TC_P"'):
        read(content)
    assert read(content, value="5tc_p") == {("2026-05-14", "2026-06"): 16_000}


def test_what_is_no_quote_is_left_out(notices):
    content = "Date,Spot,Apr-26,Jun-26,Jul-26\n2026-05-12,9,,,\n2026-05-13,9,,n/a,0\n2026-05-14,9,14000,15000,\n"
    assert read(content) == {("2026-05-14", "2026-06"): 15_000}
    assert [word in told for word, told in zip(('"Spot"', "zeros", "ended"), notices, strict=True)] == [True] * 3


@pytest.mark.parametrize(
    ("stamp", "zone", "instant"),
    [
        ("2026-05-14", None, "2026-05-14T23:59:59.999999"),
        ("2026-05-14", "Asia/Singapore", "2026-05-14T15:59:59.999999"),
        ("2026-05-14 17:30", "Europe/London", "2026-05-14T16:30"),
    ],
)
def test_a_quote_is_known_at_its_stamp_or_at_the_end_of_its_day(stamp, zone, instant):
    curve, _ = read_with_habits(f"Date,Jun-26\n{stamp},15000\n", timezone=zone)
    assert curve.known_at == [np.datetime64(instant)]


def test_two_quotes_for_one_day_are_refused_with_the_column_that_tells_them_apart():
    content = "date,contract,ship,price\n2026-05-14,Jun-26,Cape,15000\n2026-05-14,2026-06,Pmx,16000\n"
    with pytest.raises(InputError, match=r"curve.csv:3: .* on line 2.*where: \{ship: Cape\}"):
        read(content)
    assert list(read(content, where={"ship": "Pmx"}).values()) == [16_000]


def test_a_trade_date_that_is_still_to_come_is_refused():
    with pytest.raises(InputError, match=r"curve.csv:3: the trade date 2026-06-01 is still to come"):
        read("Date,Jul-26\n2026-05-29,15000\n2026-06-01,15000\n")


def test_too_many_quotes_are_refused(monkeypatch):
    monkeypatch.setattr(layout, "MAX_QUOTES", 2)
    with pytest.raises(InputError, match="limit of 2 quotes"):
        read(quoted(15_000, 15_000, 15_000))


@pytest.mark.parametrize(
    ("factors", "day"),
    [
        ({8: 0.1}, "2026-05-14"),
        ({15: 10}, "2026-05-25"),
        ({0: 0.1}, "2026-05-04"),
        ({14: 1e-3, 15: 1e-3}, "2026-05-22"),
    ],
)
def test_a_slipped_decimal_mark_is_refused_unless_it_is_accepted(factors, day):
    prices = tuple((15_000 + 100 * row) * factors.get(row, 1) for row in range(16))
    with pytest.raises(InputError, match=rf"curve.csv: {day} has the value .* for 2026-07.*\n.*accept: \[{day}\]"):
        checked(quoted(*prices))
    assert tuple(checked(quoted(*prices), accept=day).values()) == pytest.approx(prices)


def test_quotes_that_no_origin_reads_stop_nothing():
    quotes = expectations(SPOT)
    quotes["price"] *= np.where(quotes["date"].isin(SPOT_DAYS[[20, -3]]), 10, 1)
    quotes = pd.concat([quotes, quotes[10:11].assign(price=9_000)])
    assert len(checked(quotes, SPOT[60:-5])) == 2 * len(SPOT)
    with pytest.raises(InputError, match=f"{SPOT_DAYS[-3].date()} has the value"):
        checked(quotes, SPOT[60:])


@pytest.mark.parametrize("factor", [0.6, 1.4])
@pytest.mark.parametrize("days", [slice(-1, None), slice(-4, None), slice(-4, -2)])
def test_a_jump_is_a_market_move_only_if_spot_and_curve_share_it(factor, days):
    jumped = SPOT * np.where(SPOT_DAYS.isin(SPOT_DAYS[days]), factor, 1)
    assert len(checked(expectations(jumped), jumped)) == 2 * len(SPOT)
    for name, spot, expected in (("spot", jumped, SPOT), ("curve", SPOT, jumped)):
        with pytest.raises(InputError, match=f"^{name}.csv: {SPOT_DAYS[days][0].date()} has the value"):
            checked(expectations(expected), spot)


@pytest.mark.parametrize("days", [1, 5])
def test_a_weekly_spot_and_a_daily_curve_share_a_move_within_the_week(days):
    risen = SPOT * 1.6 ** ((np.arange(len(SPOT)) - len(SPOT) + 6) / days).clip(0, 1)
    assert len(checked(expectations(risen), risen.resample("W-FRI").last())) == 2 * len(SPOT)


def test_a_slip_in_a_contracts_only_quote_is_refused_unless_it_is_dropped():
    content = one_day("Jun-26", "Jul-26") + "2026-05-14,Aug-26,1500\n2026-05-13,Jun-26,15100\n"
    with pytest.raises(InputError, match=r"2026-05-14 has the value 1,500, for 2026-08"):
        checked(content)
    assert checked(content, drop="2026-05-14") == {("2026-05-13", "2026-06"): 15_100}


def test_a_market_around_zero_is_not_refused():
    prices = (900, 400, 20, -450, -30, 500, 60, -300)
    spot = pd.Series(prices, pd.bdate_range("2026-05-04", periods=8), float)
    assert tuple(checked(quoted(*prices), spot).values()) == prices


def test_the_repeats_of_a_frozen_curve_are_left_out_after_the_first(notices):
    moving = list(range(15_000, 15_800, 100))
    assert list(read(quoted(*moving, *[15_700] * 5, 15_900)).values()) == [*moving, 15_700, 15_900]
    assert "left out 4 trade dates" in notices[0]


def test_a_curve_that_never_moved_is_kept_whole_unless_an_earlier_file_moved():
    assert len(read(quoted(*[15_000] * 15))) == 15
    _, habits = read_with_habits(quoted(*range(15_000, 15_800, 100)))
    assert len(read(quoted(*[15_000] * 15), habits=habits)) == 2


@pytest.mark.parametrize("codes", [BALTIC, EARLY.columns[1:]])
@pytest.mark.parametrize(("frame", "truth"), [(EARLY, EARLY_TRUTH), (CALENDAR, CALENDAR_TRUTH)])
def test_the_quotes_tell_when_rolling_codes_roll(frame, truth, codes):
    assert read(frame.set_axis(["Date", *codes], axis=1), SPOT) == truth


def test_codes_without_neighbours_tell_when_they_roll_by_their_jumps():
    assert read(EARLY[["Date", "M+1"]], SPOT).items() < EARLY_TRUTH.items()
    assert read(CALENDAR[["Date", "M+1"]], SPOT).items() < CALENDAR_TRUTH.items()


@pytest.mark.parametrize(
    ("day", "lag"),
    [("2024-03-27", 0), ("2024-03-28", 0), ("2024-03-28", 2), ("2024-05-30", -1), ("2024-12-23", 2), ("2024-12-24", 0)],
)
def test_a_rolling_file_that_is_cut_reads_as_the_whole_does(day, lag):
    spot = SPOT[: pd.Timestamp(day) - pd.Timedelta(days=lag)]
    assert read(EARLY[EARLY["Date"] <= day].tail(45), spot).items() < EARLY_TRUTH.items()


def test_rolling_codes_work_with_a_weekly_target():
    assert read(EARLY, SPOT.resample("W-FRI").last(), Frequency.WEEKLY) == EARLY_TRUTH


@pytest.mark.parametrize(("frame", "truth"), [(EARLY, EARLY_TRUTH), (CALENDAR, CALENDAR_TRUTH)])
def test_one_row_at_a_months_end_is_refused_unless_an_earlier_file_shows_the_roll(frame, truth):
    morning = frame[frame["Date"] == "2025-01-31"]
    with pytest.raises(InputError, match=r"do not show whether.*drop: \[2025-01-31\]"):
        read(morning, SPOT)
    _, habits = read_with_habits(frame.head(70), SPOT)
    assert read(morning, SPOT, habits=habits).items() < truth.items()


def test_a_long_file_that_does_not_show_its_roll_loses_only_its_months_last_days(notices):
    ramp = pd.DataFrame({"Date": DAYS[:140], "M+1": 15_000 + 10 * np.arange(140)})
    ramp.loc[ramp["Date"] >= "2024-01-31", "M+1"] += 5
    last_days = {"2024-01-31", "2024-02-29", "2024-03-28", "2024-04-30", "2024-05-31", "2024-06-28"}
    assert {day for day, _ in read(ramp, SPOT)} == set(ramp["Date"].astype(str)) - last_days
    assert "6 days at the ends of months" in notices[0]


def test_codes_that_change_their_way_of_rolling_are_refused():
    with pytest.raises(InputError, match="each happens in several months"):
        read(pd.concat([EARLY[:140], CALENDAR[140:]]), SPOT)


def test_a_curve_of_other_years_is_refused():
    with pytest.raises(InputError, match=r"but spot.csv runs from 2024-01-02"):
        read(one_day("Jun-26"), SPOT)


@pytest.mark.parametrize(("price", "factor"), [(15, "1/1,000.0 of"), (1_875, "1/8.0 of"), (1_500_000, "100.0 times")])
def test_a_curve_in_other_units_is_refused_with_the_factor(price, factor):
    with pytest.raises(InputError, match=f"other units.*{factor}"):
        read(quoted(price, price))


@pytest.mark.parametrize("rule", ["B", "W-FRI", "MS"])
def test_a_curve_that_converges_elsewhere_is_another_ships(rule):
    spot = SPOT.resample(rule).mean().dropna()
    assert len(checked(expectations(SPOT), spot)) == 2 * len(SPOT)
    with pytest.raises(InputError, match=r"(19|20|21)% away, which looks like the curve of another ship"):
        checked(expectations(1.2 * SPOT), spot)


@pytest.mark.parametrize("until", ["2024-07-31", "2024-09-10", "2025-02-14"])
@pytest.mark.parametrize("factor", [0.92, 1.2])
def test_a_spot_that_changes_its_ship_is_refused_from_its_first_months_end_on(until, factor):
    changed = SPOT * np.where(SPOT.index >= "2024-07-01", factor, 1)
    with pytest.raises(InputError, match=r"last quote for 2024-0[78].*another ship") as refused:
        checked(expectations(SPOT), changed[:until])
    assert "2024-06" not in str(refused.value)


@pytest.mark.parametrize(("days", "cause"), [(1, "its last value"), (7, "the mean of its last seven days")])
def test_quotes_that_settle_on_a_months_last_days_are_refused_with_that_cause(days, cause):
    months = SPOT.index.to_period("M")
    to_come = SPOT.groupby(months).cumcount(ascending=False)
    prices = [SPOT.iloc[np.minimum(row + left - np.arange(days), row)].mean() for row, left in enumerate(to_come)]
    with pytest.raises(InputError, match=f"do not settle on the month's average.*{cause}"):
        read(pd.DataFrame({"date": SPOT.index, "contract": months, "price": prices}), SPOT)


@pytest.mark.parametrize("days_early", [10, 31])
def test_futures_that_expire_before_their_month_are_refused_with_that_cause(days_early):
    front = (SPOT.index + pd.Timedelta(days=days_early - 1)).to_period("M") + 1
    futures = pd.DataFrame({"date": SPOT.index, "contract": front, "price": SPOT.to_numpy()})
    with pytest.raises(InputError, match=r"do not settle on the month's average.*expire about \d+ days before"):
        read(futures, SPOT)
    assert len(read(futures.assign(price=1.1 * futures["price"]), SPOT)) == len(SPOT)  # a file of far months alone


@pytest.mark.parametrize(("noise", "memory"), [(0, 1), (0.05, 30), (0.4, 1), (0.4, 30)])
def test_a_useless_curve_around_the_right_level_passes(noise, memory):
    frame = expectations(SPOT)
    shocks = np.convolve(np.random.default_rng(2).normal(size=len(frame)), np.ones(memory) / np.sqrt(memory), "same")
    for level in (np.tile(SPOT, 2) + 1_500, SPOT.mean()):
        assert checked(frame.assign(price=level * np.exp(noise * shocks)), SPOT[:"2025-01-31"])


def read_real(real_data, name, ship, **settings):
    target = series_in(real_data / f"prices/{ship}_rate.csv")
    source = CurveSource(path=real_data / f"curves/{name}.csv", **settings)
    return read_curve(curve_table(source), source, target, Cutoff(), TODAY)


def test_the_baltics_rolling_codes_give_the_quotes_by_contract(real_data):
    rolled, named = (read_real(real_data, f"capesize_{layout}", "capesize") for layout in ("rolling", "by_contract"))
    assert len(named.dates) == 10_076
    assert listed(rolled) == listed(named)


def real_history(real_data, spot, curve, **settings):
    target = {
        "path": real_data / f"prices/{spot}.csv",
        "curve": {"path": real_data / f"curves/{curve}.csv", **settings},
    }
    return reading_once(TODAY)(Spec(data={"target": target}))["target"]


@pytest.mark.parametrize("ship", ["capesize", "panamax", "supramax", "handysize", "iron_ore"])
def test_every_real_curve_passes_with_its_spot(real_data, ship):
    assert real_history(real_data, f"{ship}_{'index' if ship == 'iron_ore' else 'rate'}", ship).curve


def test_a_real_curve_of_a_similar_ship_is_refused(real_data):
    with pytest.raises(InputError, match="another ship"):
        real_history(real_data, "panamax_rate", "supramax", start="2021-01-01", end="2021-12-31")
