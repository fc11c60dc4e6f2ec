data:
  target:
    path: spot.csv
    value: large
model:
  forecaster: sklearn
backtest:
  horizon: 3
  test: 0.05
