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


  read:
    foreach: ${read}
    do:
      cmd: python -m boostdrift.stage read ${key}
      deps: ["${item.file}"]
      params:
        - read.${key}
        - environment.json: [python, platform, code.data, libraries.numpy, libraries.duckdb]
      outs: ["data/tables/read/${key}.npz"]

  split:
    cmd: python -m boostdrift.stage split
    deps: [data/tables]
    params:
      - read
      - environment.json: [python, platform, code.data, libraries.numpy, libraries.scikit-learn]
    outs: [data/splits]

  # A plan holds one stage's cases, rows, library versions and code digest, and nothing else.
  check:
    cmd: python -m boostdrift.stage check
    deps: [data/tables, data/splits]
    params:
      - read
      - experiments
      - run
      - environment.json: [python, platform, libraries, code.fits, code.estimators]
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
    deps: [results, data/tables]
    params:
      - experiments
      - environment.json: [code.report]
    outs:
      - plots
      - details: {cache: false}
    metrics:
      - metrics: {cache: false}

  # The page shows timings, which differ on every run, so it is not among the tracked outputs.
  report:
    cmd: python -m boostdrift.stage report
    deps: [results, metrics]
    params:
      - params.yaml:
      - environment.json:
    outs:
      - report/findings.json: {cache: false}

plots:
  - plots/curves: {x: round, y: [train, validation], y_label: loss}
  - plots/sweeps: {x: value, y: [train, test], y_label: score}
  - plots/searches: {x: trial, y: score, template: scatter}
