# Sentiment by topic from two sources: four topics, learned from the headlines known at the first origin.
data:
  target: {path: "${FREIGHT_DATA}/prices/wti.csv", average: weekly, start: 2011-04-01, end: 2016-08-12}
  news:
    - {name: markets, path: "${FREIGHT_DATA}/news/commodities.csv", include: [oil, crude]}
    - {name: shipping, path: "${FREIGHT_DATA}/news/shipping.csv"}
model:
  scorers: [lexicon, {use: topics, count: 4}]
  aggregators:
    - {use: csi, window: 7, decay: 0.4, score: lexicon, weight: topics}
backtest:
  horizon: 1
  start: 2014-01-01
  refit: 26
ablation:
  placebo: true
  variants:
    markets-only: {model.aggregators.0.news: markets}
    shipping-only: {model.aggregators.0.news: shipping}
    no-topics: {model.aggregators.0.weight: null}
    no-news: {model.scorers: [], model.aggregators: []}
