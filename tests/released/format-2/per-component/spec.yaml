data:
  target:
    path: spot.csv
    value: large
model:
  decomposer:
    use: vmd
    modes: 3
    window: 32
  forecaster: per-component
backtest:
  horizon: 3
  test: 0.05
