# The iron ore paper's system from the raw tweets: cleaned as the paper says, and scored by a BERT classifier.
data:
  target: {path: "${FREIGHT_DATA}/iron-ore/prices.csv", label: iron ore}
  news: {path: "${FREIGHT_DATA}/iron-ore/tweets.csv", clean: [links, numbers, special, stopwords]}
model:
  scorer: {use: transformer, model: distilbert/distilbert-base-uncased-finetuned-sst-2-english}
  aggregators: [hfwa, count]
  forecaster:
    use: wmvfts
    partitions: {target: 40, hfwa: 10, count: 15}
backtest:
  horizon: 1
  test: 0.1
  skip: 1
