data:
  target: prices.csv
model:
  decomposer:
    use: vmd
    modes: 3
    window: 32
backtest:
  horizon: 3
  test: 0.05
