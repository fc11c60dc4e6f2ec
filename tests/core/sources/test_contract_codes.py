import numpy as np
import pytest

from freight.core.sources.curves.layout import find_quotes
from freight.core.sources.curves.names import advice_on, read_name
from freight.core.sources.curves.read import curve_table
from freight.core.spec.sources import CurveSource


@pytest.mark.parametrize(
    ("code", "month"),
    [
        *zip(
            (f"FEF{letter}26" for letter in "FGHJKMNQUVXZ"), (f"2026-{month:02}" for month in range(1, 13)), strict=True
        ),
        *((code, "2023-12") for code in ("COZ23 Comdty", "C Z23 Comdty", "clz2023", "CLZ23.NYM", "NYMEX:CLZ2023")),
        *((code, "2025-01") for code in ("i2501", "I2501.DCE", "DCE.i2501", "rb2501", "CWFF25")),
        ("FEF H26", "2026-03"),
    ],
)
def test_an_exchanges_code_names_its_month(code, month):
    assert read_name(code)[:2] == (1, np.datetime64(month).astype(int))


@pytest.mark.parametrize("name", ["PMX82", "C5TC", "TD3", "S10", "BCI14", "i2513", "C5Jan25", "Wk25", "C5Mrz25"])
def test_a_ship_or_a_route_is_no_contract(name):
    assert read_name(name) is None


@pytest.mark.parametrize("code", ["CLZ3", "FEF1 Comdty"])
def test_a_code_with_one_digit_is_refused_for_that(code):
    assert read_name(code) is None
    assert "two digits" in advice_on(code)


@pytest.mark.parametrize(
    "content",
    [
        "Contract Year,Code,Date,PX_LAST\n2025,COF25 Comdty,2024-07-29,70\n2025,COG25 Comdty,2024-07-29,71\n",
        "Date,Year,Name,Price\n2024-07-29,2025,Jan-25,70\n2024-07-29,2025,Feb-25,71\n",
        "Date,i2501,i2502\n2024-07-29,70,71\n",
    ],
)
def test_the_contracts_are_found_beside_a_column_of_their_years(content, tmp_path):
    (tmp_path / "curve.csv").write_text(content)
    source = CurveSource(path="curve.csv")
    _, quotes = find_quotes(curve_table(source), source)
    assert list(quotes["place"].to_numpy().astype("datetime64[M]").astype(str)) == ["2025-01", "2025-02"]
    assert list(quotes["value"]) == [70, 71]


@pytest.mark.parametrize("name", ["WIN25", "win25", "Summer 26"])
def test_a_season_is_a_contract_that_cannot_be_used(name):
    assert read_name(name).months == 0
