data:
  targets:
    large:
      path: spot.csv
      value: large
      curve: curve.csv
    small:
      path: spot.csv
      value: small
    basket:
      path: spot.csv
      value: basket
      tracks:
        large: 0.04
        small: 0.03
backtest:
  horizon: 3
  test: 0.16
  contracts:
  - M+0
  - M+1
