# The iron ore paper's system, on its authors' prices and scored tweets, trained on the first 71 months.
data:
  target: {path: "${FREIGHT_DATA}/iron-ore/prices.csv", label: iron ore}
  news: {path: "${FREIGHT_DATA}/iron-ore/tweets.csv", score: score, score_range: [0, 1]}
model:
  aggregators:
    - {use: hfwa, exponent: texts}   # as in the authors' data; their text has `days`
    - count
  forecaster:
    use: wmvfts
    partitions: {target: 40, hfwa: 10, count: 15}
backtest:
  horizon: 1
  test: 0.1   # The model is fitted in May 2021,
  skip: 1     # and Table 6 scores its seven forecasts from June on.
ablation:                          # for `freight ablate`: the base is the paper's P + S + C
  variants:
    P + S: {model.aggregators: [{use: hfwa, exponent: texts}], model.forecaster.partitions: {target: 40, hfwa: 10}}
    P + C: {model.aggregators: [count], model.forecaster.partitions: {target: 40, count: 15}}
    id3: {model.forecaster.use: fuzzy-tree, model.forecaster.method: id3}
    cart: {model.forecaster.use: fuzzy-tree, model.forecaster.method: cart}
    forest: {model.forecaster.use: fuzzy-tree, model.forecaster.method: forest}
    pyfts: {model.forecaster.use: pyfts, model.forecaster.method: wmvfts}
