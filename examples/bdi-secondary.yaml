# A hybrid of the kind that many papers propose: CEEMDAN, a secondary VMD of its fastest mode, a model for each of three
# groups, and error correction. It runs on weekly means of the BDI, and is decomposed anew at each origin.
data:
  target: {path: "${FREIGHT_DATA}/prices/bdi.csv", average: weekly, start: 2009-01-01}
model:
  decomposer: {use: secondary, window: 104, first: ceemdan, then: {use: vmd, modes: 3}}
  splitter: {use: sample-entropy, groups: 3}
  forecaster:
    use: corrected
    forecaster: &groups
      use: per-component
      per: group
      low: ar
      mid: sklearn
      high: {use: recurrent, encoder: gru, units: 16, decoder_units: 16}
    corrector: ar
backtest:
  horizon: 4
  start: 2020-01-01
  refit: 130
  baselines: [ar, arima]
  metrics: [smape]
ablation:
  variants:
    no correction: {model.forecaster: *groups}
    no secondary: {model.decomposer: {use: ceemdan, window: 104}}
    no decomposition: {model.decomposer: null, model.splitter: null, model.forecaster.forecaster: ar}
