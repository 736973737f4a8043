# The reference study. docs/settings.md describes every key.
format: 1

fetch:
  california:
    source: snapshot  # or scikit-learn, which downloads it
    split: {seed: 0, validation_seed: 1, draw_seed: 2, noise_seed: 3}

generate:
  savanna: {generator: savanna, seed: 42, split: {seed: 42, validation_seed: 42}}
  savanna_words: {generator: savanna_words, seed: 42, split: {seed: 42, validation_seed: 42}}
  categorical: {generator: categorical, seed: 0}
  lions: {generator: lions, split: {method: none}}

read: {}

# An experiment's settings apply to each of its cases. A case's name is its model unless it
# names one.
experiments:
  stumps:
    data: lions
    metric: sae
    cases:
      scratch:
        params: {max_depth: 1, learning_rate: 1}
        sweep: {params: {n_estimators: [1, 2]}}

  boosting:
    data: california
    params: {max_depth: 3, learning_rate: 0.1}
    cases:
      scratch: {sweep: {params: {n_estimators: [0, 1, 10, 50, 200]}}}
      classic: {model: gradient_boosting, params: {n_estimators: 200}}

  families:
    data: california
    cases:
      tree: {params: {max_depth: 8}}
      forest: {params: {n_estimators: 300}, save_model: false}  # It would take 450 MB.
      classic: {model: gradient_boosting, params: {n_estimators: 300, max_depth: 4}}
      hist: {params: {max_iter: 300}}
      xgboost: {params: {n_estimators: 300, max_depth: 6, learning_rate: 0.1}}
      lightgbm: {params: {n_estimators: 300, num_leaves: 31, learning_rate: 0.1}}
      catboost: {params: {iterations: 300, depth: 6, learning_rate: 0.1}}
      mlp: {params: {hidden_layer_sizes: [64, 64], early_stopping: true, max_iter: 300}}

  mae:
    data: california
    cases:
      xgboost:
        params:
          objective: reg:absoluteerror
          n_estimators: 300
          max_depth: 6
          learning_rate: 0.1

  stopping:
    data: california
    early_stopping: {patience: 30, refit: true}
    params: {learning_rate: 0.05}
    cases:
      xgboost: {params: {n_estimators: 3000, max_depth: 6}, explain: [shap, permutation]}
      lightgbm: {params: {n_estimators: 3000, num_leaves: 31}}
      catboost: {params: {iterations: 3000, depth: 6}}
      hist: {params: {max_iter: 3000}}

  leaves:
    data: california
    save_model: false
    cases:
      lightgbm:
        params: {n_estimators: 300, min_child_samples: 5}
        sweep: {params: {num_leaves: [4, 15, 63, 255, 1023]}}

  size:
    data: california
    sweep: {train_rows: [300, 1000, 5000, null]}
    cases:
      lightgbm: {params: {n_estimators: 300, num_leaves: 15, learning_rate: 0.05}}
      mlp: {params: {hidden_layer_sizes: [128, 128], early_stopping: true, max_iter: 300}}

  noise:
    data: california
    sweep: {noise_columns: [0, 20]}
    cases:
      lightgbm: {params: {n_estimators: 300, num_leaves: 15, learning_rate: 0.05}}
      mlp: {params: {hidden_layer_sizes: [128, 128], early_stopping: true, max_iter: 300}}

  # One draw of 300 rows misleads, so these report a mean and a spread.
  few_rows:
    data: california
    train_rows: 300
    replicates: 10
    cases:
      lightgbm: {params: {n_estimators: 300, num_leaves: 15, learning_rate: 0.05}}
      mlp: {params: {hidden_layer_sizes: [128, 128], early_stopping: true, max_iter: 300}}
      mlp_unscaled:
        model: mlp
        params: {hidden_layer_sizes: [128, 128], early_stopping: true, max_iter: 300, scale_target: false}
        replicates: 1

  levels:
    data: categorical
    replicates: 3
    params: {learning_rate: 0.05}
    cases:
      lightgbm: {sweep: {params: {n_estimators: [100, 300]}}}
      codes: {model: lightgbm, categories: codes, sweep: {params: {n_estimators: [100, 300]}}}
      xgboost: {params: {n_estimators: 300}}
      catboost: {params: {iterations: 300}, replicates: 1}
      hist: {params: {max_iter: 100}, replicates: 1}

  savanna:
    data: savanna
    seed: 42
    params: {n_estimators: 100, max_depth: 6, learning_rate: 0.1}
    cases:
      xgboost: {params: {subsample: 0.8, colsample_bytree: 0.8}}
      lightgbm: {}
      early: {model: xgboost, params: {n_estimators: 500}, early_stopping: {patience: 10}}

  words:
    data: savanna_words
    seed: 42
    params: {n_estimators: 100, max_depth: 6, learning_rate: 0.1}
    cases:
      catboost: {}
      # Some XGBoost releases fail on text categories. That should fail a check, not the study.
      xgboost: {when: checks}

  search:
    data: savanna
    model: xgboost
    seed: 42
    search:
      folds: 3
      scoring: accuracy
      trials: 20
      space:
        max_depth: {low: 3, high: 9}
        learning_rate: {low: 0.01, high: 0.30}
        n_estimators: {low: 50, high: 299}
    cases:
      grid:
        search:
          method: grid
          space: {max_depth: [3, 6], learning_rate: [0.05, 0.1, 0.3], n_estimators: [50, 100]}
      random: {search: {method: random}}
      optuna: {search: {method: optuna}, early_stopping: {patience: 10}}

  # The winners of the searches below, fixed, so that drift here is not drift from retuning.
  tuned:
    data: california
    cases:
      xgboost:
        params:
          learning_rate: 0.020092308071260504
          max_depth: 7
          min_child_weight: 3.7501648651528123
          subsample: 0.893191142893214
          colsample_bynode: 0.5315749484261499
          reg_lambda: 0.7731997899793633
          n_estimators: 1489
      lightgbm:
        params:
          learning_rate: 0.020610894410867112
          num_leaves: 73
          min_child_samples: 3
          feature_fraction_bynode: 0.3635489966294451
          reg_lambda: 0.17838770304101495
          max_bin: 255
          n_estimators: 1467
      catboost:
        params:
          learning_rate: 0.03196073783789676
          depth: 9
          l2_leaf_reg: 5.378305989213465
          random_strength: 1.1693140671379805
          iterations: 2239
      hist:
        params:
          learning_rate: 0.022213346520980892
          max_leaf_nodes: 40
          min_samples_leaf: 2
          l2_regularization: 3.6536372986455103
          max_features: 0.25111774348941085
          early_stopping: false
          max_iter: 1460

  # The long searches, which `make tune` runs.
  tuning:
    data: california
    when: tune
    search: {method: optuna}
    cases:
      xgboost: {search: {trials: 50}}
      lightgbm: {search: {trials: 50}}
      catboost: {search: {trials: 25}}
      hist: {search: {trials: 30}}

run:
  probes: true

compare:
  margin: 0.01
  fail_on: [worse, broken, not-comparable]

# What two tutorials on gradient boosting printed, to set beside the results.
published:
  stumps/scratch_1: {test: 100}
  stumps/scratch_2: {test: 76}
  boosting/scratch_0: {test: 1.1421}
  boosting/scratch_1: {test: 1.0841}
  boosting/scratch_10: {test: 0.8075}
  boosting/scratch_50: {test: 0.5769}
  boosting/scratch_200: {test: 0.5053}
  boosting/classic: {test: 0.5053}
  families/tree: {test: 0.6679}
  families/forest: {test: 0.5112}
  families/classic: {test: 0.4669}
  families/hist: {test: 0.4406}
  families/xgboost:
    test: 0.4430
    note: &later The published run used a later XGBoost. Release 3.3.0 gives its figure.
  families/lightgbm: {test: 0.4387}
  families/mlp: {test: 0.5766}
  stopping/xgboost: {best_iter: 894, valid: 0.4536, stopped: 0.4468, note: *later}
  stopping/lightgbm: {best_iter: 804, valid: 0.4512, stopped: 0.4467}
  leaves/lightgbm_4: {train: 0.4857, test: 0.5064}
  leaves/lightgbm_15: {train: 0.3657, test: 0.4541}
  leaves/lightgbm_63: {train: 0.1989, test: 0.4336}
  leaves/lightgbm_255: {train: 0.0453, test: 0.4550}
  leaves/lightgbm_1023: {train: 0.0005, test: 0.4981}
  size/lightgbm_300:
    test: 0.6768
    note: &rows The published draw of rows is unknown.
  size/lightgbm_1000: {test: 0.5642, note: *rows}
  size/lightgbm_5000: {test: 0.4935, note: *rows}
  size/lightgbm_all: {test: 0.4680}
  size/mlp_300:
    test: 0.6709
    note: &order The published draw of rows is unknown, and even their order moves an MLP.
  size/mlp_1000: {test: 0.6344, note: *order}
  size/mlp_5000: {test: 0.5648, note: *order}
  size/mlp_all: {test: 0.5113, note: *order}
  noise/lightgbm_0: {test: 0.4680}
  noise/lightgbm_20: {test: 0.4768}
  noise/mlp_0: {test: 0.5181}
  noise/mlp_20: {test: 0.7358}
  few_rows/mlp_unscaled: {test: 7.1466, note: *order}
  levels/lightgbm_300:
    test: 0.9672
    note: &formula The formula for the data was not published.
  levels/xgboost: {test: 0.9963, note: *formula}
  levels/codes_300: {test: 1.0280, note: *formula}
  savanna/xgboost:
    accuracy: 0.97
    note: Only an approximate figure was published.
