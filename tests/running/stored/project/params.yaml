# Edit this file, then run `dvc repro`.
format: 1

read:
  "t":
    file: "data/t.csv"
    target: "left"
    task: binary  # regression, binary or multiclass
    # random or stratified; or grouped or time, with a `column`.
    split:
      method: auto  # Stratified for classes, otherwise random.
      test: 0.2
    # number, category, boolean, date or ignore. The role of an unlisted column is inferred.
    columns:
      "size": number
      "colour": category
      "day": date
      "spend": number
  sizes: {file: data/t.csv, target: size, columns: {colour: ignore, day: ignore, left: ignore}}

# An experiment's settings apply to each of its cases. A case's name is its model unless it
# names one, such as `model: my_module:make_pipeline`.
experiments:
  main:
    data: "t"
    # metric: log_loss  # or accuracy, auc
    # Validation rows choose the number of rounds; the model is then refitted on all training rows.
    early_stopping: {patience: 30, refit: true}
    # `params` takes any setting of the library. Each handles categories in its own, native way.
    cases:
      xgboost: {params: {n_estimators: 3, max_depth: 2}}
      catboost: {params: {iterations: 3, depth: 2}}
      scratch: {params: {n_estimators: 3, max_depth: 2}, early_stopping: null, data: sizes}

run:
  probes: false  # Small fits that try each library's features one at a time.

compare:
  margin: 0.01  # A score that moves by less than this share counts as equivalent.
  fail_on: [worse, broken, not-comparable]
