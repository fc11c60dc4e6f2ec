"""Run by speed_fleet.py in the peers' environment: WAY TABLE ORIGINS HORIZON REFIT.

A direct ridge on 20 lags, which is one model for each step and all the series. It gives points, and writes nothing.
"""

import sys

import pandas as pd
from mlforecast import MLForecast
from sklearn.linear_model import Ridge

if __name__ == "__main__":
    way, path = sys.argv[1:3]
    origins, horizon, refit = map(int, sys.argv[3:])
    table = pd.read_csv(path, parse_dates=["date"]).rename(columns={"route": "unique_id", "date": "ds", "value": "y"})
    frequency, options = "B", {}
    if way == "tuned":  # It sorts and joins by both columns at every origin, and hands each model a data frame.
        table = table.assign(unique_id=table["unique_id"].factorize()[0], ds=table.groupby("unique_id").cumcount())
        frequency, options = 1, {"as_numpy": True, "static_features": []}
    forecaster = MLForecast([Ridge()], frequency, lags=range(1, 21))
    found = forecaster.cross_validation(
        table, origins, horizon, step_size=1, refit=refit, max_horizon=horizon, **options
    )
    assert found["Ridge"].count() == table["unique_id"].nunique() * origins * horizon
