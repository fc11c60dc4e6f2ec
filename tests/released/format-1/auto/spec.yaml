data:
  target: prices.csv
  news: news.csv
  covariates:
    ore: ore.csv
    fuel: fuel.csv
model:
  scorer: lexicon
  aggregators:
  - use: csi
    window: 2
backtest:
  horizon: 3
  test: 0.05
