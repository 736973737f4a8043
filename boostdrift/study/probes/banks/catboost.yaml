# Follows the order of CatBoost's parameter reference. probes/bank.py explains the keys.
small:
  catboost: {iterations: 10, depth: 4, learning_rate: 0.3}
# A model with one of these values leaves that setting's feature off.
defaults:
  {grow_policy: SymmetricTree, depth: 6, bootstrap_type: MVS, rsm: 1, l2_leaf_reg: 3, random_strength: 1,
   model_shrink_rate: 0, scale_pos_weight: 1, one_hot_max_size: 2, max_ctr_complexity: 4,
   feature_border_type: GreedyLogSum}
families:
  # The default of 1,000 trees would take most of the probes' time.
  - {feature: defaults, named: {thirty trees: {iterations: 30}}, bare: true, tasks: &all [regression, binary, multiclass]}
  - feature: small models
    named: {small model: {}}
    tasks: *all
    shapes: [plain, gaps, many categories]
    saved: true
  - feature: objective
    weights: &both [false, true]
    named:
      squared error: {loss_function: RMSE}
      MAE: {loss_function: MAE}
      MAPE: {loss_function: MAPE}
      quantile: {loss_function: "Quantile:alpha=0.8"}
      several quantiles: {loss_function: "MultiQuantile:alpha=0.1,0.5,0.9"}
      log-linear quantile: {loss_function: LogLinQuantile}
      Poisson: {loss_function: Poisson, learning_rate: 0.02}
      Tweedie: {loss_function: "Tweedie:variance_power=1.3"}
      Huber: {loss_function: "Huber:delta=3"}
      expectile: {loss_function: "Expectile:alpha=0.8"}
      Lq: {loss_function: "Lq:q=3"}
      log-cosh: {loss_function: LogCosh}
      uncertainty: {loss_function: RMSEWithUncertainty}
      Cox: {loss_function: Cox}
      from zero: {boost_from_average: false}
  - feature: objective
    tasks: [binary]
    weights: *both
    each:
      loss_function: [Logloss, CrossEntropy, "Focal:focal_alpha=0.3;focal_gamma=2"]
  - feature: objective
    tasks: [multiclass]
    weights: *both
    each: {loss_function: [MultiClass, MultiClassOneVsAll]}
  - feature: objective
    tasks: [ranking]
    weights: *both
    each: {loss_function: [YetiRank, PairLogit, QueryRMSE, QuerySoftMax, LambdaMart]}
  - {feature: class weights, tasks: [binary], weights: *both, each: {scale_pos_weight: [3], auto_class_weights: [Balanced, SqrtBalanced]}}
  - {feature: class weights, tasks: [multiclass], weights: *both, each: {class_weights: [[1, 2, 3]]}}
  - feature: tree growth
    each: {grow_policy: [SymmetricTree, Depthwise, Lossguide]}
    tasks: [regression, binary]
    shapes: [plain, gaps, ties]
  - feature: tree growth
    named:
      Lossguide with few leaves: {grow_policy: Lossguide, max_leaves: 6, min_data_in_leaf: 20}
      Depthwise with large leaves: {grow_policy: Depthwise, min_data_in_leaf: 50}
    each: {score_function: [L2], depth: [8]}
  - feature: boosting method
    tasks: [regression, binary]
    each: {boosting_type: [Ordered], langevin: [true], posterior_sampling: [true], model_shrink_rate: [0.1]}
    named:
      gradient leaves: {leaf_estimation_method: Gradient, leaf_estimation_iterations: 3}
      Newton leaves: {leaf_estimation_method: Newton, leaf_estimation_iterations: 3, leaf_estimation_backtracking: "No"}
      full history: {boosting_type: Ordered, approx_on_full_history: true, fold_len_multiplier: 1.5}
  - feature: row sampling
    weights: *both
    named:
      Bayesian: {bootstrap_type: Bayesian, bagging_temperature: 2}
      Bernoulli: {bootstrap_type: Bernoulli, subsample: 0.6}
      MVS: {bootstrap_type: MVS, subsample: 0.5, mvs_reg: 1}
      none: {bootstrap_type: "No"}
      by level: {sampling_frequency: PerTreeLevel}
  - {feature: column sampling, weights: *both, named: {columns: {rsm: 0.5}}}
  - feature: regularisation
    each:
      l2_leaf_reg: [0, 30]
      random_strength: [0, 10]
      feature_weights: [[1, 0.5, 0.2, 1]]
      first_feature_use_penalties: [[1, 5, 1, 5]]
      per_object_feature_penalties: [[0.01, 0.05, 0.01, 0.05]]
  - {feature: constraints, named: {monotone: {monotone_constraints: [1, -1, 0, 1]}}, tasks: [regression, binary]}
  - feature: binning
    params: {border_count: 16}
    each: {feature_border_type: [Median, Uniform, UniformAndQuantiles, MaxLogSum, MinEntropy, GreedyLogSum], nan_mode: [Max]}
    shapes: [gaps]
  - feature: categories
    named:
      default: {}
      one-hot: {one_hot_max_size: 100}
      in order: {has_time: true}
      combinations: {max_ctr_complexity: 2, model_size_reg: 0}
      other statistics: {simple_ctr: [Buckets, BinarizedTargetMeanValue, Counter], ctr_target_border_count: 3}
    shapes: [few categories, many categories]
  - {feature: categories, named: {default: {}}, shapes: [text categories], tasks: *all}
  - {feature: categories, named: {unseen: {}}, recode: unseen, shapes: [text categories]}
  - {feature: categories, named: {reordered: {}}, recode: reordered, shapes: [text categories]}
  - feature: early stopping
    named: {default metric: {}}
    patience: 2
    params: &fast {iterations: 40, learning_rate: 0.9}
    tasks: *all
    weights: *both
    saved: true
  - {feature: early stopping, named: {default metric: {}}, patience: 2, params: *fast, tasks: [ranking]}
  - {feature: early stopping, each: {eval_metric: [MAE, R2]}, patience: 2, params: *fast}
  - {feature: early stopping, each: {eval_metric: [AUC, F1]}, patience: 2, params: *fast, tasks: [binary]}
  - {feature: importances and SHAP values, observe: importances, tasks: [regression, multiclass], shapes: [plain, many categories]}
  - {feature: importances and SHAP values, observe: shap, tasks: [regression, multiclass], shapes: [plain, few categories]}
  - {feature: scikit-learn tools, observe: pipeline, tasks: [regression, binary]}
  - {feature: scikit-learn tools, named: {grid search: {}}, search: grid, space: {depth: [2, 3]}, tasks: [regression, binary]}
  - {feature: long tables, named: {small model: {}}, shapes: [many rows]}
  - {feature: unusual data, named: {small model: {}}, shapes: [constant columns, an empty column]}
  - {feature: unusual data, named: {small model: {}}, shapes: [zero weights], weights: [true]}
