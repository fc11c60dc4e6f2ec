# A paper's results section from one command: freight ablate examples/paper.yaml --jobs 2
# Three series and two horizons, on the years for which public shipping headlines exist.
data:
  targets:
    BDI: {path: "${FREIGHT_DATA}/prices/bdi.csv", start: 2010-01-01, end: 2016-08-15, calendar: baltic}
    Tankers: {path: "${FREIGHT_DATA}/prices/dirty_tanker_index.csv", start: 2010-01-01, end: 2016-08-15}
    Iron ore: {path: "${FREIGHT_DATA}/prices/iron_ore_daily.csv", start: 2010-01-01, end: 2016-08-15}
  news: "${FREIGHT_DATA}/news/shipping.csv"
model:                             # the base: the default forecaster, with the news
  scorer: lexicon
  aggregators: [csi]
  forecaster: auto
backtest:
  start: 2014-01-01
ablation:
  horizons: [5, 14]
  seeds: [0, 1]
  variants:
    no news: &no-news {model.scorer: null, model.aggregators: []}
    BDI paper:
      model.decomposer: vmd
      model.regrouper: fcm
      model.splitter: sample-entropy
      model.fusion: gate
      # The paper has batches of 16, a rate of 0.001 and 50 epochs, which takes several times as long.
      model.forecaster: {use: dual-gated, batch_size: 64, learning_rate: 0.003, epochs: 20, patience: 5}
    iron ore paper:
      model.aggregators: [hfwa, count]
      model.forecaster: {use: wmvfts, partitions: {target: 40, hfwa: 10, count: 15}}
    random forest:
      model.forecaster:
        use: sklearn
        estimator: RandomForestRegressor
        params: {n_estimators: 50, min_samples_leaf: 20, max_features: 0.3}
    VMD + ridge:
      <<: *no-news
      model.decomposer: vmd
      model.forecaster: {use: per-component, forecaster: {use: sklearn, estimator: RidgeCV}}
