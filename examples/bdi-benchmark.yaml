# The BDI benchmark: five years of daily origins, with the default forecaster.
data:
  target: {path: "${FREIGHT_DATA}/prices/bdi.csv", calendar: baltic}
backtest:
  horizon: 14
  start: 2020-01-01
  refit: 250
