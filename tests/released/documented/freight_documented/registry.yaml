forecaster:
  drift: {class: "freight_documented:Drift", summary: The last value and a drift.}
  thorough: {class: "freight_documented:Thorough", summary: A straight line.}
  linear: {class: "freight_documented:Linear", summary: One dense layer.}
scorer:
  words: {class: "freight_documented:Words", summary: Two words.}
aggregator:
  fresh: {class: "freight_documented:Fresh", summary: The period's scores.}
decomposer:
  level: {class: "freight_documented:Level", summary: The mean and the rest.}
regrouper:
  apart: {class: "freight_documented:Apart", summary: Each mode alone.}
splitter:
  first-low: {class: "freight_documented:FirstLow", summary: Only the first is low.}
fusion:
  beside: {class: "freight_documented:Beside", summary: Signals as channels.}
