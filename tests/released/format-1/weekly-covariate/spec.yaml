data:
  target: prices.csv
  covariates:
    weekly: weekly.csv
model: {}
backtest:
  horizon: 3
  test: 0.05
