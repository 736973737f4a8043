# DVC knows nothing of installed libraries, so the first stage writes their versions to
# environment.json and later stages depend on the keys that can affect them.
params:
  - environment.json

stages:
  environment:
    cmd: python -m boostdrift.stage environment
    always_changed: true
    outs:
      - environment.json: {cache: false, persist: true}

  fetch:
    cmd: python -m boostdrift.stage fetch
    params:
      - fetch
      - environment.json: [python, platform, code.data, libraries.numpy, libraries.scikit-learn]
    outs: [data/tables/fetch]

  generate:
    cmd: python -m boostdrift.stage generate
    params:
      - generate
      - environment.json: [python, platform, code.data, libraries.numpy]
    outs: [data/tables/generate]

  read:
    foreach: ${read}
    do:
      cmd: python -m boostdrift.stage read ${key}
      deps: ["${item.file}"]
      params:
        - read.${key}
        - environment.json:
            [python, platform, code.data, libraries.numpy, libraries.duckdb, libraries.openpyxl]
      outs: ["data/tables/read/${key}.npz"]

  # Beside each table's test rows, this writes the table's digest for the next stage.
  split:
    cmd: python -m boostdrift.stage split
    deps: [data/tables]
    params:
      - fetch
      - generate
      - read
      - environment.json: [python, platform, code.data, libraries.numpy, libraries.scikit-learn]
    outs: [data/splits]

  # Checks every setting, and writes a plan for each later stage. A plan holds only the cases,
  # rows, versions and code that affect its stage, so an upgrade retrains only what it can change.
  plan:
    cmd: python -m boostdrift.stage plan
    deps: [data/splits]
    params:
      - params.yaml:
      - environment.json:
    outs: [plans]

  train:
    foreach: [scikit-learn, xgboost, lightgbm, catboost, other]
    do:
      cmd: python -m boostdrift.stage train ${item}
      deps: ["plans/${item}.npz"]
      outs: ["results/${item}.npz", "models/${item}"]

  search:
    cmd: python -m boostdrift.stage train search
    deps: [plans/search.npz]
    outs: [results/search.npz, models/search]

  evaluate:
    cmd: python -m boostdrift.stage evaluate
    deps: [results, plans/evaluate.json]
    outs:
      - plots
      - details: {cache: false}
    metrics:
      - metrics: {cache: false}

  # The page shows timings, which differ on every run, so it is not among the tracked outputs.
  report:
    cmd: python -m boostdrift.stage report
    deps: [metrics, plots]
    outs:
      - report/findings.json: {cache: false}

plots:
  - plots/curves: {x: round, y: [train, validation], y_label: loss}
  - plots/sweeps: {x: value, y: [train, test], y_label: score}
  - plots/searches: {x: trial, y: score, template: scatter}
