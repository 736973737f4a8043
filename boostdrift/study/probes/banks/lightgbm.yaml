# Follows the order of LightGBM's parameter reference. probes/bank.py explains the keys.
small:
  lightgbm: {n_estimators: 12, num_leaves: 12, learning_rate: 0.2}
# A model with one of these values leaves that setting's feature off.
defaults:
  {subsample: 1, colsample_bytree: 1, feature_fraction_bynode: 1, pos_bagging_fraction: 1,
   max_depth: -1, num_leaves: 31, min_child_samples: 20, min_child_weight: 0.001, reg_alpha: 0,
   reg_lambda: 0, min_split_gain: 0, max_delta_step: 0, path_smooth: 0, cegb_penalty_split: 0,
   monotone_constraints_method: basic, monotone_penalty: 0, max_bin: 255, min_data_in_bin: 3,
   subsample_for_bin: 200000, max_cat_to_onehot: 4, scale_pos_weight: 1, sigmoid: 1,
   early_stopping_round: 0, lambdarank_truncation_level: 30}
families:
  - {feature: defaults, named: {no settings: {}}, bare: true, tasks: &all [regression, binary, multiclass]}
  - feature: small models
    named: {small model: {}}
    tasks: *all
    shapes: [plain, gaps, many categories]
    saved: true
  - feature: objective
    weights: &both [false, true]
    named:
      squared error: {objective: regression}
      square root: {reg_sqrt: true, objective: regression}
      MAE: {objective: regression_l1}
      Huber: {objective: huber}
      fair: {objective: fair}
      Poisson: {objective: poisson}
      quantile: {objective: quantile, alpha: 0.8}
      MAPE: {objective: mape}
      gamma: {objective: gamma}
      Tweedie: {objective: tweedie, tweedie_variance_power: 1.3}
      from zero: {boost_from_average: false}
  - {feature: objective, tasks: [share], weights: *both, each: {objective: [cross_entropy, cross_entropy_lambda]}}
  - feature: objective
    tasks: [binary]
    weights: *both
    named: {logistic: {objective: binary}}
    each: {sigmoid: [0.5]}
  - feature: objective
    tasks: [multiclass]
    weights: *both
    each: {objective: [multiclass, multiclassova]}
  - {feature: objective, tasks: [ranking], weights: *both, each: {objective: [lambdarank, rank_xendcg]}}
  - feature: ranking
    tasks: [ranking]
    each: {lambdarank_truncation_level: [3], lambdarank_norm: [false]}
    named: {bagging by query: {bagging_by_query: true, subsample: 0.6, subsample_freq: 1}}
  - {feature: class weights, tasks: [binary], weights: *both, each: {is_unbalance: [true], scale_pos_weight: [3]}}
  - {feature: class weights, tasks: [binary, multiclass], weights: *both, each: {class_weight: [balanced]}}
  - feature: dropout
    tasks: &two [regression, multiclass]
    named:
      dart: {boosting_type: dart, drop_rate: 0.3, skip_drop: 0.2}
      dart uniform: {boosting_type: dart, drop_rate: 0.3, uniform_drop: true, xgboost_dart_mode: true}
  - feature: random forest mode
    tasks: *two
    named: {forest: {boosting_type: rf, subsample: 0.7, subsample_freq: 1}, extra trees: {extra_trees: true}}
  - feature: histograms
    tasks: *two
    named:
      quantised gradients: {use_quantized_grad: true}
      quantised and renewed: {use_quantized_grad: true, quant_train_renew_leaf: true, stochastic_rounding: false}
      row-wise: {force_row_wise: true}
  - {feature: linear trees, named: {linear trees: {linear_tree: true, linear_lambda: 0.1}}, shapes: [plain, gaps, few categories], weights: *both}
  - feature: row sampling
    tasks: [regression, binary]
    weights: *both
    named:
      bagging: {subsample: 0.6, subsample_freq: 2}
      GOSS: {data_sample_strategy: goss}
      GOSS as booster: {boosting_type: goss, top_rate: 0.3}
  - feature: column sampling
    tasks: [regression, binary]
    weights: *both
    named:
      columns by tree: {colsample_bytree: 0.5}
      columns by node: {feature_fraction_bynode: 0.5}
  - {feature: row sampling, tasks: [binary], named: {balanced bagging: {pos_bagging_fraction: 0.8, neg_bagging_fraction: 0.4, subsample_freq: 1}}}
  - feature: tree growth
    each: {max_depth: [3], num_leaves: [100], min_child_samples: [1, 50], min_child_weight: [30]}
    named: {depth alone: {max_depth: 7, num_leaves: 31, min_child_samples: 2}}
  - feature: regularisation
    each:
      reg_alpha: [5]
      reg_lambda: [20]
      min_split_gain: [20]
      max_delta_step: [0.5]
      path_smooth: [10]
      cegb_penalty_split: [0.1]
      cegb_penalty_feature_lazy: [[0.1, 0.1, 0.1, 0.1]]
      cegb_penalty_feature_coupled: [[50, 500, 50, 500]]
      feature_contri: [[1, 0.5, 0.2, 1]]
  - feature: constraints
    params: {monotone_constraints: [1, -1, 0, 1]}
    needs: [monotone_constraints]
    each: {monotone_constraints_method: [basic, intermediate, advanced], monotone_penalty: [1]}
  - {feature: constraints, named: {interaction: {interaction_constraints: "[0,1],[2,3]"}}}
  - feature: binning
    named: {default: {}}
    each:
      max_bin: [15, 1023]
      min_data_in_bin: [20]
      subsample_for_bin: [200]
      max_bin_by_feature: [[4, 8, 16, 32]]
      enable_bundle: [false]
      use_missing: [false]
      zero_as_missing: [true]
    shapes: [gaps, ties]
  - feature: categories
    named:
      default: {}
      one-hot: {max_cat_to_onehot: 100}
      partition: {max_cat_to_onehot: 1, min_data_per_group: 5, cat_smooth: 2, cat_l2: 1, max_cat_threshold: 4}
    shapes: [few categories, many categories, text categories]
  - {feature: categories, named: {unseen: {}}, recode: unseen, shapes: &kinds [many categories, text categories]}
  - {feature: categories, named: {reordered: {}}, recode: reordered, shapes: *kinds}
  - feature: early stopping
    named: {default metric: {}}
    patience: 3
    params: &fast {n_estimators: 60, learning_rate: 0.6}
    tasks: *all
    weights: *both
    saved: true
  - {feature: early stopping, named: {default metric: {}}, patience: 3, params: *fast, tasks: [ranking]}
  - {feature: early stopping, each: {metric: [l1, mape, huber, poisson]}, patience: 3, params: *fast}
  - {feature: early stopping, each: {metric: [auc, average_precision, binary_error]}, patience: 3, params: *fast, tasks: [binary]}
  - feature: early stopping
    named:
      as a setting: {early_stopping_round: 2}
      least gain: {early_stopping_round: 2, early_stopping_min_delta: 0.05}
    patience: 10
    params: *fast
  - {feature: importances and SHAP values, observe: importances, tasks: [regression, multiclass]}
  - {feature: importances and SHAP values, observe: shap, tasks: [regression, multiclass], shapes: [plain, gaps, few categories]}
  - {feature: scikit-learn tools, observe: pipeline, tasks: [regression, binary]}
  - {feature: scikit-learn tools, named: {grid search: {}}, search: grid, space: {num_leaves: [3, 6]}, tasks: [regression, binary]}
  - {feature: long tables, named: {small model: {}}, shapes: [many rows], weights: *both}
  - {feature: unusual data, named: {small model: {}}, shapes: [constant columns, an empty column]}
  - {feature: unusual data, named: {small model: {}}, shapes: [zero weights], weights: [true]}
