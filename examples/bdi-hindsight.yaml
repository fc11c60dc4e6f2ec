# The BDI paper's own window and protocol, without its news, which is not public.
# THIS USES THE FUTURE. It shows where the published accuracy comes from, and forecasts nothing.
data:
  target: {path: "${FREIGHT_DATA}/prices/bdi.csv", start: 2019-11-04, end: 2025-01-03}
model:
  decomposer: {use: vmd, modes: 6, alpha: 1000, window: 128}
  regrouper: {use: fcm, clusters: 4}
  splitter: sample-entropy
  forecaster: dual-gated
backtest:
  horizon: 14
  test: 0.2
  hindsight: [interpolate, decompose]
