# The BDI paper's system with a fine-tuned RoBERTa. The paper's labels are not public, so it learns price
# direction from gold headlines, and only from those dated up to the first origin.
data:
  target: {path: "${FREIGHT_DATA}/prices/bdi.csv", start: 2007-01-01, end: 2016-08-15, calendar: baltic}
  news: "${FREIGHT_DATA}/news/shipping.csv"
  labels: "${FREIGHT_DATA}/labelled/gold_en.csv"
model:
  scorer: {use: roberta, epochs: 1}
  aggregators: [csi]
  decomposer: vmd
  regrouper: fcm
  splitter: sample-entropy
  fusion: gate
  forecaster: dual-gated
