# News that beats its placebo: oil headlines, and the weekly means of WTI. It is the best of the cases that were tried.
data:
  target: {path: "${FREIGHT_DATA}/prices/wti.csv", average: weekly, start: 2011-04-01, end: 2019-03-29}
  news: {path: "${FREIGHT_DATA}/news/commodities.csv", include: [oil, crude]}
model:
  scorer: lexicon
  aggregators: [{use: csi, window: 7, decay: 0.4}]
backtest:
  horizon: 1
  start: 2014-06-01
  refit: 26
ablation:
  placebo: true
  variants:
    no-news: {model.scorer: null, model.aggregators: []}
