# Follows the order of XGBoost's parameter reference. probes/bank.py explains the keys.
small:
  xgboost: {n_estimators: 8, max_depth: 4}
# A model with one of these values leaves that setting's feature off.
defaults:
  {tree_method: hist, grow_policy: depthwise, max_leaves: 0, max_bin: 256, max_depth: 6,
   num_parallel_tree: 1, subsample: 1, colsample_bytree: 1, colsample_bylevel: 1, colsample_bynode: 1,
   gamma: 0, min_child_weight: 1, max_delta_step: 0, reg_alpha: 0, reg_lambda: 1, scale_pos_weight: 1,
   max_cat_to_onehot: 4, feature_selector: cyclic, updater: shotgun}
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
      squared error: {objective: "reg:squarederror"}
      squared log error: {objective: "reg:squaredlogerror"}
      pseudo-Huber: {objective: "reg:pseudohubererror", huber_slope: 5}
      MAE: {objective: "reg:absoluteerror"}
      quantile: {objective: "reg:quantileerror", quantile_alpha: 0.8}
      several quantiles: {objective: "reg:quantileerror", quantile_alpha: [0.1, 0.5, 0.9]}
      expectile: {objective: "reg:expectileerror", expectile_alpha: 0.8}
      Poisson: {objective: "count:poisson"}
      gamma: {objective: "reg:gamma"}
      Tweedie: {objective: "reg:tweedie", tweedie_variance_power: 1.3}
      Cox: {objective: "survival:cox"}
  - {feature: objective, tasks: [share], weights: *both, named: {logistic: {objective: "reg:logistic"}}}
  - feature: objective
    tasks: [binary]
    weights: *both
    named:
      logistic: {objective: "binary:logistic"}
      raw logit: {objective: "binary:logitraw"}
      hinge: {objective: "binary:hinge"}
  - {feature: class weights, tasks: [binary], weights: *both, each: {scale_pos_weight: [3]}}
  - feature: objective
    tasks: [multiclass]
    weights: *both
    named: {softprob: {objective: "multi:softprob"}, softmax: {objective: "multi:softmax"}}
  - feature: objective
    tasks: [ranking]
    weights: *both
    named: {NDCG: {objective: "rank:ndcg"}, pairwise: {objective: "rank:pairwise"}}
  - feature: ranking
    tasks: [ranking]
    params: {objective: "rank:ndcg"}
    each: {lambdarank_pair_method: [mean], lambdarank_num_pair_per_sample: [3], ndcg_exp_gain: [false]}
  - feature: tree method
    each: {tree_method: [exact, approx, hist]}
    tasks: [regression, binary]
    shapes: [plain, gaps, ties]
    weights: *both
  - feature: tree growth
    named:
      lossguide: {grow_policy: lossguide, max_leaves: 9, max_depth: 0}
      max_leaves: {max_leaves: 6}
      few bins: {max_bin: 16}
      many bins: {max_bin: 1024}
      deep: {max_depth: 12}
    cross: &binned {tree_method: [hist, approx]}
  - feature: vector leaves
    each: {multi_strategy: [multi_output_tree]}
    params: {tree_method: hist}
    tasks: [multiclass]
    shapes: [plain, gaps]
    weights: *both
  - feature: vector leaves
    params: &vectors {tree_method: hist, multi_strategy: multi_output_tree}
    needs: &vector [multi_strategy]
    tasks: [multiclass]
    each: {reg_alpha: [5], gamma: [5], max_delta_step: [0.5], min_child_weight: [20], subsample: [0.6], colsample_bynode: [0.5]}
    named: {monotone: {monotone_constraints: "(1,-1,0,1)"}, dart: {booster: dart, rate_drop: 0.3}}
  - {feature: vector leaves, params: *vectors, needs: *vector, tasks: [multiclass], named: {categories: {}}, shapes: [many categories]}
  - {feature: vector leaves, params: *vectors, needs: *vector, named: {several quantiles: &quantiles {objective: "reg:quantileerror", quantile_alpha: [0.1, 0.9]}}}
  - {feature: vector leaves, params: *vectors, needs: *vector, tasks: [multiclass], observe: importances}
  - {feature: vector leaves, params: *vectors, needs: *vector, tasks: [multiclass], observe: shap}
  - feature: dropout
    tasks: [regression, multiclass]
    named:
      dart: {booster: dart, rate_drop: 0.3, skip_drop: 0.2}
      dart weighted: {booster: dart, rate_drop: 0.3, sample_type: weighted, normalize_type: forest, one_drop: 1}
  - feature: random forest mode
    tasks: [regression, multiclass]
    named: {forest: {num_parallel_tree: 3, subsample: 0.7, colsample_bynode: 0.7}}
  - feature: linear booster
    bare: true
    params: {booster: gblinear, n_estimators: 8, updater: coord_descent, reg_alpha: 0.01}
    needs: [booster]
    each: {feature_selector: [cyclic, shuffle, random, greedy, thrifty], updater: [shotgun]}
    tasks: [regression, binary]
  - {feature: row sampling, each: {subsample: [0.6]}, cross: &methods {tree_method: [exact, approx, hist]}}
  - feature: row sampling
    params: {tree_method: hist}
    named:
      gradient based: {sampling_method: gradient_based, subsample: 0.4}
      MAE with subsample: {subsample: 0.6, objective: "reg:absoluteerror"}
  - {feature: column sampling, each: {colsample_bytree: [0.5], colsample_bylevel: [0.5]}, cross: *methods}
  - {feature: column sampling, each: {colsample_bynode: [0.5]}, cross: *binned}
  - feature: column sampling
    params: {tree_method: hist}
    named: {feature weights: {feature_weights: [1, 2, 3, 4], colsample_bynode: 0.5}}
  - feature: regularisation
    each: {gamma: [20], min_child_weight: [0, 20], max_delta_step: [0.5], reg_alpha: [5], reg_lambda: [0, 20]}
    cross: {tree_method: [exact, hist]}
  - {feature: starting score, each: {base_score: [0.5]}, cross: {tree_method: [exact, hist]}}
  - feature: regularisation
    named:
      min_child_weight above all rows: {min_child_weight: 1000, base_score: 0.5}
      heavy and capped: {min_child_weight: 20, max_delta_step: 0.5}
  - feature: constraints
    named:
      monotone: {monotone_constraints: "(1,-1,0,1)"}
      interaction: {interaction_constraints: "[[0,1],[2,3]]"}
    cross: *methods
  - {feature: missing values, named: {zero is missing: {missing: 0}}, shapes: [ties]}
  - feature: categories
    named: {default: {}, one-hot: {max_cat_to_onehot: 100}, partition: {max_cat_to_onehot: 1, max_cat_threshold: 4}}
    cross: *binned
    shapes: [few categories, many categories]
  - {feature: categories, named: {default: {}}, params: &hist {tree_method: hist}, shapes: [text categories, accented categories], tasks: [regression, binary]}
  - {feature: categories, observe: plain call, named: {enable_categorical unset: {}}, shapes: [few categories]}
  - {feature: categories, named: {unseen: {}}, recode: unseen, params: *hist, shapes: [many categories, text categories]}
  - {feature: categories, named: {reordered: {}}, recode: reordered, params: *hist, shapes: [many categories, text categories, accented categories]}
  - feature: early stopping
    named: {default metric: {}}
    patience: 3
    params: &fast {n_estimators: 40, learning_rate: 0.7}
    tasks: *all
    weights: *both
    saved: true
  - {feature: early stopping, named: {default metric: {}}, patience: 3, params: *fast, tasks: [ranking]}
  - {feature: early stopping, each: {eval_metric: [mae, mape, rmsle, mphe]}, patience: 3, params: *fast}
  - {feature: early stopping, named: {several quantiles: *quantiles}, patience: 3, params: *fast}
  - {feature: early stopping, each: {eval_metric: [auc, aucpr, error]}, patience: 3, params: *fast, tasks: [binary]}
  - {feature: importances and SHAP values, observe: importances, tasks: [regression, multiclass]}
  - {feature: importances and SHAP values, observe: shap, tasks: [regression, multiclass], shapes: [plain, gaps, few categories]}
  - {feature: scikit-learn tools, observe: pipeline, tasks: [regression, binary]}
  - {feature: scikit-learn tools, named: {grid search: {}}, search: grid, space: {max_depth: [2, 3]}, tasks: [regression, binary]}
  - {feature: long tables, named: {small model: {}}, shapes: [many rows], weights: *both}
  - {feature: unusual data, named: {small model: {}}, shapes: [constant columns, an empty column]}
  - {feature: unusual data, named: {small model: {}}, shapes: [zero weights], weights: [true]}
