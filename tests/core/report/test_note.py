import re
from html import unescape

import pandas as pd
import pytest
from markets import run_spec, walk, write_curve, write_prices


@pytest.mark.charts("svg")
def test_the_note_leads_with_the_contracts_and_has_no_jargon_above_the_fold():
    prices = (100 * walk(250)).round()
    dates = write_prices(prices[:245])
    write_curve(pd.bdate_range(dates[0], periods=250), lambda row, _: round(1.2 * prices[row]))
    target = {"path": "prices.csv", "curve": "curve.csv", "label": "Capesize", "unit": "$/day"}
    backtest = {"horizon": 3, "contracts": ["M+1"], "test": 0.4}
    run = run_spec({"forecaster": "naive"}, {"target": target}, backtest=backtest, report={"title": "Dry bulk"})
    days = write_prices(prices)
    run.forecast(days[247])
    html = run.forecast(days[248]).report.html
    text = unescape(re.sub(r"<style.*?</style>|<[^>]+>", " ", html.partition("<details>")[0], flags=re.DOTALL))
    change = f"{prices[248] - prices[247]:+,.0f}"
    wanted = ["Dry bulk", "Capesize", "$/day", "Jan 2021", f"{prices[248]:,.0f}", change, f"{1.2 * prices[248]:,.0f}"]
    wanted += [
        "to settle lower",
        f"spot {change}",
        "market's curve",
        "less than the market's own quotes",
        "chat",
    ]
    assert re.search(".*".join(map(re.escape, wanted)), text, re.DOTALL)
    assert not re.search(r"origin|RMSE|\bp [=<]|naive|M\+1", text)
