data:
  target:
    path: spot.csv
    value: large
model:
  forecaster:
    use: ensemble
    members:
    - auto
    - ar
    weights: errors
backtest:
  horizon: 3
  test: 0.05
