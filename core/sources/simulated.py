"""A simulated freight market with a trend, a season, and headlines that truly lead the price."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

LEAD = 14  # periods between the pressure that headlines report and the price's answer

SUBJECTS = ("Capesize rates", "Panamax rates", "Freight rates", "Charter rates", "Dry bulk earnings")
ROUTES = ("in the Atlantic", "in the Pacific", "on Brazil routes", "out of Australia", "in the US Gulf")
MOVES = (
    ("set to fall", "seen sliding", "expected to weaken", "unlikely to recover"),
    ("under review", "discussed at forum", "in focus"),
    ("set to rise", "seen climbing", "expected to strengthen", "poised to rally"),
)
CHINESE = ("干散货运价预计下跌", "航运论坛讨论干散货运价", "干散货运价有望上涨")


def simulate(periods: int = 2400, headlines_a_day: float = 8, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Prices on weekdays, and headlines."""
    random = np.random.default_rng(seed)
    days = pd.bdate_range(end="2024-12-20", periods=periods)
    pressure = lfilter([np.sqrt(1 - 0.8**2)], [1, -0.8], random.normal(size=periods + LEAD))
    shocks = 0.0035 * pressure[:-LEAD] + random.normal(0, 0.0025, periods)
    trend, season = np.linspace(0, 0.3, periods), 0.03 * np.sin(2 * np.pi * days.day_of_year / 365.25)
    price = 1500 * np.exp(trend + season + lfilter([1], [1, -0.995], shocks))

    day = np.repeat(np.arange(periods), random.poisson(headlines_a_day, periods))
    mood = np.digitize(pressure[LEAD:][day] + random.normal(0, 0.8, len(day)), [-0.4, 0.4])
    published = days[day] + pd.to_timedelta(random.integers(0, 24 * 60, len(day)), unit="min")
    texts = [
        CHINESE[way]
        if pick < 20
        else f"{SUBJECTS[pick % 5]} {MOVES[way][pick % len(MOVES[way])]} {ROUTES[pick // 5 % 5]}"
        for way, pick in zip(mood, random.integers(0, 300, len(day)), strict=True)
    ]
    news = pd.DataFrame({"published": published.strftime("%Y-%m-%dT%H:%MZ"), "text": texts})
    return pd.DataFrame({"date": days, "value": np.round(price, 1)}), news.sort_values("published", kind="stable")
