# Tables 6, 7 and 9 of the BDI paper as one ablation. Table 8 is this at other horizons.
data:
  target: {path: "${FREIGHT_DATA}/prices/bdi.csv", start: 2007-01-01, end: 2016-08-15, calendar: baltic}
  news: "${FREIGHT_DATA}/news/shipping.csv"
model:
  scorer: lexicon
  aggregators: [csi]
  decomposer: vmd
  regrouper: fcm
  splitter: sample-entropy
  fusion: gate
  # The paper has batches of 16, a rate of 0.001 and 50 epochs, which takes several times as long.
  forecaster: {use: dual-gated, batch_size: 64, learning_rate: 0.003, epochs: 20, patience: 5}
backtest:
  horizon: 14
  test: 0.2
ablation:
  variants:
    no-news: &no-news {model.scorer: null, model.aggregators: [], model.fusion: null}
    direct: {model.fusion: direct}
    lagged: {model.fusion: lagged}
    granger: {model.fusion: granger}
    rnn: &rnn {model.forecaster.use: recurrent, model.forecaster.encoder: rnn}
    bigru: &bigru {model.forecaster.use: recurrent, model.forecaster.encoder: bigru}
    bilstm: &bilstm {model.forecaster.use: recurrent, model.forecaster.encoder: bilstm}
    rnn-bigru: &rnn-bigru {model.forecaster.low: rnn, model.forecaster.high: bigru}
    rnn-bilstm: &rnn-bilstm {model.forecaster.low: rnn, model.forecaster.high: bilstm}
    rnn no-news: {<<: [*rnn, *no-news]}
    bigru no-news: {<<: [*bigru, *no-news]}
    bilstm no-news: {<<: [*bilstm, *no-news]}
    rnn-bigru no-news: {<<: [*rnn-bigru, *no-news]}
    rnn-bilstm no-news: {<<: [*rnn-bilstm, *no-news]}
  grid:
    model.aggregators.0.window: [3, 7, 14]
    model.aggregators.0.decay: [0.05, 0.1, 0.2]
