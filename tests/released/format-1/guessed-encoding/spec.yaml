data:
  target: prices.csv
  news: news-gbk.csv
model:
  scorer: lexicon
  aggregators:
  - use: csi
    window: 2
backtest:
  horizon: 3
  test: 0.05
