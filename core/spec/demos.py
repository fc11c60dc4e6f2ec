"""The specs that `freight demo` writes beside its simulated files."""

SPEC = """\
# A simulated market. Its headlines lead its price by design, so its results say nothing about a real one.
name: demo
data:
  target: prices.csv
  news: headlines.csv
model:
  scorer: lexicon
  aggregators: [{use: csi, window: 3, decay: 0.3}]
  decomposer: {use: vmd, modes: 6, window: 128}
  regrouper: {use: fcm, clusters: 4}
  splitter: sample-entropy
  fusion: gate
  forecaster:                  # smaller than the paper's, to be done within a minute
    use: dual-gated
    relative: true
    units: 24
    decoder_units: 32
    epochs: 15
    batch_size: 64
    learning_rate: 0.01
backtest:
  horizon: 14
  test: 0.4
seed: 0
ablation:                      # for `freight ablate`
  seeds: [0, 1, 2]
  placebo: true
  variants:
    no-news: {model.scorer: null, model.aggregators: [], model.fusion: null}
"""

DESK_SPEC = """\
# A simulated desk of three invented ship classes. Its forward market lags the spot price by design, so that a model
# can beat the quotes, and the desk's own view is those quotes with noise. Its results say nothing about a real market.
name: demo-desk
data:
  targets:                     # each has a column of spot.csv, and each class has a file of forward quotes
    large: {path: spot.csv, value: large, unit: $/day, curve: large_ffa.csv, view: large_view.csv}
    medium: {path: spot.csv, value: medium, unit: $/day, curve: medium_ffa.csv}
    small: {path: spot.csv, value: small, unit: $/day, curve: small_ffa.csv}
    basket:                    # an index: only its changes follow the classes, since its offset jumps once
      path: spot.csv
      value: basket
      tracks: {large: 0.04, medium: 0.03, small: 0.03}
    spread: {tracks: {large: 1, medium: -1}, unit: $/day}  # without a file, it is that sum itself
model:
  forecaster: auto             # `curve` would give the market's own view
backtest:
  horizon: 14                  # in published days
  contracts: [M+0, M+1, Q+1, Q+2]  # the averages of these months and quarters, each set against its quote
  test: 0.4                    # the share of the history that is backtested
  refit: 500                   # origins between two fits; so many, to be done within a minute
seed: 0
"""
