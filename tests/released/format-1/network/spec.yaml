data:
  target: prices.csv
  news: news.csv
  labels: labels.csv
model:
  scorer: tfidf
  aggregators:
  - csi
  decomposer:
    use: vmd
    modes: 4
    window: 32
  regrouper:
    use: fcm
    clusters: 3
  splitter: sample-entropy
  fusion: gate
  forecaster:
    use: dual-gated
    units: 3
    decoder_units: 3
    epochs: 2
    lookback: 6
    batch_size: 64
backtest:
  horizon: 3
  test: 0.05
