version: 2
updates:
  - package-ecosystem: pip
    directory: /
    schedule:
      interval: weekly
    allow:
      # One pull request for each library that can move a result.
      - dependency-name: catboost
      - dependency-name: lightgbm
      - dependency-name: numpy
      - dependency-name: optuna
      - dependency-name: pandas
      - dependency-name: pyarrow
      - dependency-name: scikit-learn
      - dependency-name: scipy
      - dependency-name: xgboost
      - dependency-name: xgboost-cpu
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: monthly
