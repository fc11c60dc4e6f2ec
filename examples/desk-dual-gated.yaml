# The BDI paper's network on the desk benchmark's classes. The quotes' changes take the place of the news in its gates.
data:
  targets:
    capesize:
      path: ${FREIGHT_DATA}/prices/capesize_rate.csv
      curve: ${FREIGHT_DATA}/curves/capesize.csv
    panamax:
      path: ${FREIGHT_DATA}/prices/panamax_rate.csv
      curve: ${FREIGHT_DATA}/curves/panamax.csv
    supramax:
      path: ${FREIGHT_DATA}/prices/supramax_rate.csv
      curve: ${FREIGHT_DATA}/curves/supramax.csv
model:
  decomposer: {use: vmd, modes: 6, alpha: 1000, window: 256}
  regrouper: {use: fcm, clusters: 4}
  splitter: sample-entropy
  fusion: gate
  forecaster: {use: dual-gated, low: bigru, high: bilstm, lookback: 14}
backtest:
  start: 2020-01-01
  horizon: 14
ablation:
  seeds: [0, 1, 2]
  variants:
    no-curve:
      data.targets.capesize.curve: null
      data.targets.panamax.curve: null
      data.targets.supramax.curve: null
      model.fusion: null
    learning-across: {model.forecaster.learn_across: true}
