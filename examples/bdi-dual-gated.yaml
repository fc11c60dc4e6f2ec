# The BDI paper's system, on the years for which public shipping headlines exist.
data:
  target: {path: "${FREIGHT_DATA}/prices/bdi.csv", start: 2007-01-01, end: 2016-08-15, calendar: baltic}
  news: "${FREIGHT_DATA}/news/shipping.csv"
model:
  scorer: lexicon
  aggregators: [{use: csi, window: 7, decay: 0.1}]
  decomposer: {use: vmd, modes: 6, alpha: 1000, window: 256}
  regrouper: {use: fcm, clusters: 4}
  splitter: sample-entropy
  fusion: gate
  forecaster: {use: dual-gated, low: bigru, high: bilstm, lookback: 14}
backtest:
  horizon: 14
  test: 0.2
seed: 0
ablation:                      # for `freight ablate`: do the news, the gate and the decomposition help?
  seeds: [0, 1, 2]
  placebo: true
  variants:
    no-news: {model.scorer: null, model.aggregators: [], model.fusion: null}
    no-gate: {model.fusion: direct}
    no-decomposition: {model.decomposer: null, model.regrouper: null, model.splitter: null}
