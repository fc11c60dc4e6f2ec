data:
  target: prices.csv
  news: news.csv
model:
  scorer: lexicon
  aggregators:
  - hfwa
  - count
  forecaster:
    use: wmvfts
    partitions:
      target: 12
      hfwa: 3
      count: 3
backtest:
  horizon: 3
  test: 0.05
