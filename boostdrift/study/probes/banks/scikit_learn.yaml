# Follows scikit-learn's API reference for each estimator. probes/bank.py explains the keys.
small:
  tree: {max_depth: 6}
  forest: {n_estimators: 4, max_depth: 6}
  gradient_boosting: {n_estimators: 6, learning_rate: 0.3}
  hist: {max_iter: 8, max_leaf_nodes: 10, learning_rate: 0.3}
  mlp: {hidden_layer_sizes: [8], max_iter: 5}
# A model with one of these values leaves that setting's feature off.
defaults:
  {loss: squared_error, criterion: squared_error, subsample: 1, max_features: 1, min_samples_leaf: 1,
   min_samples_split: 2, min_impurity_decrease: 0, ccp_alpha: 0, min_weight_fraction_leaf: 0,
   l2_regularization: 0, max_bins: 255, alpha: 0.0001}
families:
  - {feature: defaults, models: [tree, forest, hist], named: {no settings: {}}, bare: true, tasks: [regression, binary]}
  # In tiny leaves two columns can split alike, and then the last bit of a gradient picks one.
  - {feature: defaults, models: [gradient_boosting], named: {no tiny leaves: {min_samples_leaf: 20}}, bare: true, tasks: [regression, binary]}
  - feature: small models
    models: [tree, forest, gradient_boosting, hist, mlp]
    named: {small model: {}}
    tasks: &all [regression, binary, multiclass]
    saved: true
  # With weights, finding 255 bins takes far longer than the fit. Other probes keep that default.
  - feature: objective
    models: [hist]
    params: &few_bins {max_bins: 16}
    weights: &both [false, true]
    named:
      squared error: {loss: squared_error}
      MAE: {loss: absolute_error}
      quantile: {loss: quantile, quantile: 0.8}
      Poisson: {loss: poisson}
      gamma: {loss: gamma}
  - feature: objective
    models: [gradient_boosting]
    weights: *both
    named:
      squared error: {loss: squared_error}
      MAE: {loss: absolute_error}
      Huber: {loss: huber}
      quantile: {loss: quantile, alpha: 0.8}
  - {feature: objective, models: [gradient_boosting], tasks: [binary, multiclass], weights: [true], named: {log loss: {}}}
  - {feature: objective, models: [hist], params: *few_bins, tasks: [binary, multiclass], weights: [true], named: {log loss: {}}}
  - {feature: objective, models: [gradient_boosting], tasks: [binary], weights: *both, each: {loss: [exponential]}}
  - {feature: objective, models: [tree, forest], weights: *both, each: {criterion: [squared_error, absolute_error, friedman_mse, poisson]}, params: {max_depth: 3}}
  - {feature: objective, models: [tree, forest], tasks: [multiclass], weights: *both, each: {criterion: [gini, entropy]}}
  - {feature: class weights, models: [tree, forest], tasks: [binary, multiclass], each: {class_weight: [balanced]}}
  - {feature: class weights, models: [hist], params: *few_bins, tasks: [binary, multiclass], each: {class_weight: [balanced]}}
  - {feature: class weights, models: [forest], tasks: [binary], each: {class_weight: [balanced_subsample]}}
  - {feature: row sampling, models: [forest], weights: *both, each: {bootstrap: [false], max_samples: [0.5]}}
  - {feature: row sampling, models: [gradient_boosting], weights: *both, each: {subsample: [0.6]}}
  - {feature: column sampling, models: [forest], weights: *both, each: {max_features: [sqrt]}}
  - {feature: column sampling, models: [gradient_boosting], weights: *both, each: {max_features: [0.5]}}
  - {feature: column sampling, models: [hist], each: {max_features: [0.5]}}
  - {feature: column sampling, models: [tree], each: {splitter: [random], max_features: [0.5]}}
  - feature: regularisation
    models: [tree, gradient_boosting]
    each: {min_samples_leaf: [30], min_samples_split: [100], max_leaf_nodes: [6], min_impurity_decrease: [0.3], ccp_alpha: [0.2], min_weight_fraction_leaf: [0.1]}
  - {feature: regularisation, models: [gradient_boosting], each: {init: [zero]}}
  - {feature: regularisation, models: [hist], each: {l2_regularization: [20], max_depth: [2], min_samples_leaf: [2], max_bins: [16]}}
  - {feature: constraints, models: [tree, forest, hist], named: {monotone: {monotonic_cst: [1, -1, 0, 1]}}, tasks: [regression, binary]}
  - {feature: constraints, models: [hist], each: {interaction_cst: [no_interactions, pairwise]}}
  - {feature: tied values, models: [tree, forest, gradient_boosting, hist], named: {small model: {}}, shapes: [ties], weights: *both}
  - {feature: tied values, models: [forest], named: {full depth: {}}, bare: true, params: {n_estimators: 15}, shapes: [few values], weights: *both}
  - {feature: missing values, models: [hist], named: {small model: {}}, shapes: [gaps], tasks: [regression, binary], weights: *both}
  - {feature: missing values, models: [tree, forest], observe: plain call, shapes: [gaps, constant columns], tasks: [regression, binary]}
  - feature: missing values
    models: [tree]
    observe: plain call
    shapes: [gaps]
    each: {criterion: [poisson, absolute_error], max_depth: [null]}
    named: {monotone: {monotonic_cst: [0, -1, 0, 1]}}
  - {feature: categories, models: [tree, forest], observe: plain call, named: {declared: {categorical_features: [4]}}, shapes: [few categories]}
  - feature: categories
    models: [hist]
    named: {default: {}, declared: {categorical_features: [4]}}
    shapes: [few categories, many categories, text categories]
    tasks: [regression, binary]
  - {feature: categories, models: [hist], named: {unseen: {}}, recode: unseen, shapes: &kinds [many categories, text categories]}
  - {feature: categories, models: [hist], named: {reordered: {}}, recode: reordered, shapes: *kinds}
  - feature: early stopping
    models: [hist]
    named: {own rows: {early_stopping: true, n_iter_no_change: 2}, by score: {early_stopping: true, n_iter_no_change: 2, scoring: null}}
    params: {max_iter: 30, learning_rate: 0.7}
    tasks: [regression, binary]
  - {feature: early stopping, models: [hist], named: {given rows: {}}, patience: 2, params: {max_iter: 30, learning_rate: 0.7, max_bins: 16}, weights: *both}
  - {feature: early stopping, models: [gradient_boosting], named: {own rows: {n_iter_no_change: 2, n_estimators: 30, learning_rate: 0.8}}, tasks: [regression, binary]}
  - {feature: early stopping, models: [mlp], named: {own rows: {early_stopping: true, n_iter_no_change: 2}}, tasks: [regression, binary]}
  - {feature: neural network, models: [mlp], each: {solver: [sgd, lbfgs], activation: [tanh], alpha: [1.0]}}
  - {feature: neural network, models: [mlp], named: {weighted: {}, Poisson: {loss: poisson, scale_target: false}}, weights: [true]}
  - {feature: importances and SHAP values, models: [tree, forest, gradient_boosting], observe: importances}
  - feature: folds
    observe: folds
    models: [baseline]
    tasks: [multiclass]
    each: {splitter: [KFold, StratifiedKFold, GroupKFold, StratifiedGroupKFold, TimeSeriesSplit]}
  - feature: shuffled folds
    observe: folds
    models: [baseline]
    tasks: [multiclass]
    params: {shuffle: true, random_state: 0}
    each: {splitter: [KFold, StratifiedKFold, GroupKFold, StratifiedGroupKFold]}
  - feature: random splits
    observe: folds
    models: [baseline]
    tasks: [multiclass]
    params: {n_splits: 2, random_state: 0}
    each: {splitter: [ShuffleSplit, StratifiedShuffleSplit, GroupShuffleSplit, RepeatedKFold, RepeatedStratifiedKFold]}
  - {feature: search, models: [tree], named: {grid: {}}, search: grid, space: {max_depth: [2, 4]}, tasks: [regression, binary], weights: *both}
  - feature: search
    models: [tree]
    named: {random: {}}
    search: random
    space: {max_depth: {low: 2, high: 8}, ccp_alpha: {low: 0.001, high: 1.0, log: true}, max_features: {low: 0.5, high: 1.0}}
  - {feature: search, models: [tree], observe: own scorer, weights: *both}
  - {feature: search, models: [hist], observe: pipeline}
  - {feature: long tables, models: [hist], named: {small model: {}}, shapes: [many rows], tasks: [regression, binary], weights: *both}
  - {feature: unusual data, models: [hist], named: {small model: {}}, shapes: [constant columns, an empty column]}
  - {feature: unusual data, models: [forest, gradient_boosting, hist], named: {small model: {}}, shapes: [zero weights], weights: [true]}
