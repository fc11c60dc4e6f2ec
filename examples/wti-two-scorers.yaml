# Two scorers side by side, with a signal from each: word lists, and a classifier that learns from headlines on gold.
data:
  target: {path: "${FREIGHT_DATA}/prices/wti.csv", average: weekly, start: 2011-04-01, end: 2019-03-29}
  news: {path: "${FREIGHT_DATA}/news/commodities.csv", include: [oil, crude]}
  labels: "${FREIGHT_DATA}/labelled/gold_en.csv"
model:
  scorers: [lexicon, {use: tfidf, name: learned}]
  aggregators: [{use: csi, window: 7, decay: 0.4}]
backtest:
  horizon: 1
  start: 2014-06-01
  refit: 26
ablation:
  placebo: true
  variants:
    lexicon-only: {model.aggregators.0.score: lexicon}
    learned-only: {model.aggregators.0.score: learned}
    no-news: {model.scorers: [], model.aggregators: []}
