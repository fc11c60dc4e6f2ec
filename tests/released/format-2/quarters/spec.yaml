data:
  target:
    path: spot.csv
    value: large
    curve: quarters.csv
backtest:
  horizon: 3
  test: 0.2
  contracts:
  - Q+0
