data:
  target:
    path: spot.csv
    value: large
model:
  forecaster: sklearn
backtest:
  horizon: 2
  test: 0.1
ablation:
  variants:
    ridge:
      model.forecaster: ar
