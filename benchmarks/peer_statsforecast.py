"""Run by leaderboard.py in the peers' environment: MODEL TASK OUT. It works in logs while prices are positive."""

import sys
import warnings
from time import process_time

import numpy as np
from statsforecast import models

COLUMNS = ("lo-95", "lo-80", "mean", "hi-80", "hi-95")

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, task, out = sys.argv[1], np.load(sys.argv[2]), sys.argv[3]
    values, origins, horizon = task["values"], task["origins"], int(task["horizon"])
    start, quantiles, fitted_in_logs = process_time(), [], None
    for place, origin in enumerate(origins):
        logs = bool((values[: origin + 1] > 0).all())
        known = np.log(values[: origin + 1]) if logs else values[: origin + 1]
        if place % task["refit"] == 0 or logs != fitted_in_logs:
            model, fitted_in_logs = getattr(models, name)(season_length=int(task["season"])).fit(known), logs
        found = model.forward(known[-1024:], horizon, level=[80, 95])
        columns = np.column_stack([found[column] for column in COLUMNS])
        quantiles.append(np.exp(columns) if logs else columns)
    np.savez(out, quantiles=quantiles, seconds=process_time() - start)
