forecaster:
  wary: {class: "freight_documented_2:Wary", summary: A line with its own quantiles.}
  market: {class: "freight_documented_2:Market", summary: The curve.}
  shares: {class: "freight_documented_2:Shares", summary: Each component's drift.}
aggregator:
  period: {class: "freight_documented_2:Period", summary: The mean of recent scores.}
