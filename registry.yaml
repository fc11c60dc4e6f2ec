# The built-in plugins. Any package offers its own in a file like this one.
scorer:
  lexicon:
    class: freight.plugins.scorers.lexicon:Lexicon
    summary: Direction of rates and prices from English and Chinese word lists, offline.
  transformer:
    class: freight.plugins.scorers.transformer:Transformer
    summary: Tone, by any Hugging Face sentiment classifier; FinBERT by default.
  zero-shot:
    class: freight.plugins.scorers.zero_shot:ZeroShot
    summary: Direction without labels, by an entailment model and two hypotheses of yours.
  prompted:
    class: freight.plugins.scorers.prompted:Prompted
    summary: Your own question, put to an instruction-tuned model, which generates no text.
  topics:
    class: freight.plugins.scorers.topics:Topics
    summary: Each headline's share of each topic, learned without labels; an aggregator's `weight`.
  roberta:
    class: freight.plugins.scorers.encoder:Roberta
    summary: RoBERTa or another encoder, fine-tuned on your labels.
  bert:
    class: freight.plugins.scorers.encoder:Bert
    summary: BERT or another encoder, fine-tuned on your labels.
  word2vec-mlp:
    class: freight.plugins.scorers.word2vec_mlp:Word2vecMlp
    summary: Dense layers on mean word2vec vectors, trained on your labels.
  fasttext:
    class: freight.plugins.scorers.fasttext:FastText
    summary: A linear layer on mean word and word-pair vectors, trained on your labels.
  textcnn:
    class: freight.plugins.scorers.textcnn:TextCnn
    summary: Convolutions over word vectors, trained on your labels.
  bilstm:
    class: freight.plugins.scorers.bilstm:BiLstm
    summary: A bidirectional LSTM over word vectors, trained on your labels.
  tfidf:
    class: freight.plugins.scorers.tfidf:Tfidf
    summary: Logistic regression on TF-IDF, trained on your labels; the baseline to beat.
aggregator:
  csi:
    class: freight.plugins.aggregators.csi:CumulativeSentiment
    summary: Recent scores, summed, each fading with its age.
  hfwa:
    class: freight.plugins.aggregators.hfwa:HesitantFuzzyAverage
    summary: The hesitant fuzzy average of a period's scores, from 0 to 1.
  count:
    class: freight.plugins.aggregators.count:Count
    summary: The number of headlines in a period.
decomposer:
  vmd:
    class: freight.plugins.decomposers.vmd:Vmd
    summary: Variational mode decomposition, on a fast cosine-domain kernel.
  vmdpy:
    class: freight.plugins.decomposers.reference:Vmdpy
    summary: Variational mode decomposition by the vmdpy package; the slow reference.
  ceemdan:
    class: freight.plugins.decomposers.ceemdan:Ceemdan
    summary: Complete ensemble empirical mode decomposition with adaptive noise, by PyEMD.
  stl:
    class: freight.plugins.decomposers.stl:Stl
    summary: Trend, season and remainder, by loess.
  wavelet:
    class: freight.plugins.decomposers.wavelet:Wavelet
    summary: A smooth and its details, by the discrete wavelet transform.
  secondary:
    class: freight.plugins.decomposers.secondary:Secondary
    summary: One decomposer, and a second for the fastest mode of the first.
regrouper:
  fcm:
    class: freight.plugins.regroupers.fcm:FuzzyCMeans
    summary: Fuzzy C-means on each mode's frequency, amplitude and spread.
splitter:
  sample-entropy:
    class: freight.plugins.splitters.sample_entropy:SampleEntropy
    summary: Two or three groups, by the sample entropy of each component.
fusion:
  gate:
    class: freight.plugins.fusions.gate:Gate
    summary: Signals stay beside the groups and gate the network's encoders.
  direct:
    class: freight.plugins.fusions.lagged:Direct
    summary: Each signal joins each group as a channel.
  lagged:
    class: freight.plugins.fusions.lagged:Lagged
    summary: Each signal joins each group as a channel, 14 periods late.
  granger:
    class: freight.plugins.fusions.granger:Granger
    summary: Each component gets the lags of a signal that lead it, weighted by their p-values.
forecaster:
  auto:
    class: freight.plugins.forecasters.auto.forecaster:Auto
    summary: The default. The curve, momentum, mean reversion, the season and signals, each as far as it has helped.
  naive:
    class: freight.plugins.forecasters.naive:Naive
    summary: The last value, at every step.
  ar:
    class: freight.plugins.forecasters.ar:Autoregression
    summary: A ridge regression for each step on recent returns, components and signals.
  curve:
    class: freight.plugins.forecasters.curve:CurveForecaster
    summary: The forward market's own forecast, as the smooth path that its quotes imply.
  dual-gated:
    class: freight.plugins.forecasters.dual_gated:DualGated
    summary: The BDI paper's network, with a gated encoder for each group and one decoder.
  wmvfts:
    class: freight.plugins.forecasters.wmvfts:Wmvfts
    summary: The iron ore paper's weighted multivariate fuzzy time series.
  recurrent:
    class: freight.plugins.forecasters.recurrent:Recurrent
    summary: One RNN, GRU, LSTM, BiGRU or BiLSTM encoder for all components, gated if there are signals.
  pyfts:
    class: freight.plugins.forecasters.pyfts:Pyfts
    summary: Chen's, high-order, probabilistic or multivariate fuzzy time series, by pyFTS.
  fuzzy-tree:
    class: freight.plugins.forecasters.fuzzy_tree:FuzzyTree
    summary: An ID3 or CART tree, or a random forest, from memberships to the next fuzzy set.
  arima:
    class: freight.plugins.forecasters.arima:Arima
    summary: ARIMA of a given order with the signals as regressors, by statsmodels.
  chronos:
    class: freight.plugins.forecasters.chronos:Chronos
    summary: Amazon's pretrained Chronos-2, with signals as covariates. Needs the extra chronos.
  ensemble:
    class: freight.plugins.forecasters.ensemble:Ensemble
    summary: Any registered forecasters, with equal weights or weights from their errors.
  sklearn:
    class: freight.plugins.forecasters.regressor:Regressor
    summary: Any scikit-learn regressor, LightGBM or XGBoost by name, on lags of the target, the components and the signals.
  per-component:
    class: freight.plugins.forecasters.per_component:PerComponent
    summary: Decompose and ensemble, with any forecaster for each component or group, summed.
  corrected:
    class: freight.plugins.forecasters.corrected:Corrected
    summary: Error correction, in which a second forecaster learns the first one's walk-forward errors.
calibrator:
  adaptive:
    class: freight.plugins.calibrators.adaptive:Adaptive
    summary: The default. Recent volatility and the errors seen so far, corrected by the recent misses.
  conformal:
    class: freight.plugins.calibrators.conformal:Conformal
    summary: Split-conformal intervals, from the sizes of the errors seen so far.
metric:
  profit:
    class: freight.plugins.metrics.profit:Profit
    summary: The mean profit of trading each call at the quote, after a cost.
  smape:
    class: freight.plugins.metrics.smape:Smape
    summary: The symmetric mean absolute percentage error, from 0 to 200.
