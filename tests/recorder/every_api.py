"""A training script with a function for each way to fit a model. The tests run a copy of it."""

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import scipy.sparse
import xgboost as xgb
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, StackingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

rng = np.random.RandomState(0)
X = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
y = (2 * X.a + X.b + rng.normal(size=300) / 2).to_numpy()
binary, three, w = (y > 0).astype(int), np.digitize(y, [-1, 1]), rng.uniform(1, 2, 300)
words = np.array(["low", "mid", "top"])[three]
mixed = X.assign(town=rng.choice(["x", "y", "z"], 300))
days = np.repeat(np.arange(30), 10)
LGB = {"verbose": -1, "learning_rate": 0.4, "min_data_in_leaf": 5, "num_threads": 1}
LGBM = {"verbose": -1, "learning_rate": 0.4, "n_estimators": 8, "n_jobs": 1}
XGB = {"n_estimators": 8, "n_jobs": 1, "learning_rate": 0.4}
CAT = {"iterations": 8, "verbose": 0, "thread_count": 1, "allow_writing_files": False, "depth": 3}


class Shrunk(RegressorMixin, BaseEstimator):
    def fit(self, table, target):
        self.inner_ = Ridge().fit(table, target)
        return self

    def predict(self, table):
        return 0.9 * self.inner_.predict(table)


def squared(guess, data):
    return guess - data.get_label(), np.ones(len(guess))


def logistic(truth, guess):
    chance = 1 / (1 + np.exp(-guess))
    return chance - truth, chance * (1 - chance)


def classes_pipeline():
    columns = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    model = make_pipeline(columns, lgb.LGBMClassifier(**LGBM))
    model.fit(mixed, words, lgbmclassifier__sample_weight=w).predict(mixed)


def classes_unseeded_forest():
    RandomForestClassifier(5).fit(X.to_numpy().tolist(), binary.tolist())


def classes_sparse():
    LogisticRegression().fit(X=scipy.sparse.csr_matrix(X.to_numpy()), y=binary)


def classes_without_probabilities():
    LinearSVC(dual=False).fit(X, words)


def classes_xgboost_stopped():
    model = xgb.XGBClassifier(**XGB, early_stopping_rounds=2)
    model.fit(X, three, eval_set=[(X, three), (X[::3], three[::3])], verbose=False)


def classes_xgboost_margins():
    xgb.XGBClassifier(**XGB, objective="binary:logitraw").fit(X, binary)


def classes_xgboost_softmax():
    xgb.train({"objective": "multi:softmax", "num_class": 3}, xgb.DMatrix(X, three), 5)


def classes_xgboost_quantiles():
    data = xgb.QuantileDMatrix(X, binary, base_margin=X.c.to_numpy() / 9)
    held = xgb.QuantileDMatrix(X[::2], binary[::2], ref=data)
    params = {"objective": "binary:logistic", "tree_method": "hist"}
    xgb.train(params, data, 5, evals=[(data, "train"), (held, "held")], verbose_eval=False)


def classes_lightgbm_custom():
    lgb.LGBMClassifier(**LGBM, objective=logistic).fit(X, binary)


def classes_lightgbm_native():
    data = lgb.Dataset(mixed.astype({"town": "category"}), free_raw_data=False)
    data.set_label(three).set_weight(w)
    params = {**LGB, "objective": "multiclassova", "num_class": 3}
    stop = lgb.early_stopping(2, verbose=False)
    lgb.train(params, data, 8, valid_sets=[data.subset(list(range(100)))], callbacks=[stop])


def classes_catboost():
    model = cb.CatBoostClassifier(**CAT, learning_rate=0.5)
    model.fit(mixed, words, cat_features=["town"], eval_set=(mixed[:90], words[:90]))


def classes_catboost_native():
    pool = cb.Pool(mixed, binary, cat_features=["town"])
    cb.train(pool, {**CAT, "loss_function": "Logloss"}, eval_set=pool.slice(list(range(90))))


def values_own_class():
    Shrunk().fit(table=X, target=y)


def values_stacked():
    folds = list(KFold(3).split(X))
    StackingRegressor([("own", Shrunk()), ("ridge", Ridge())], cv=folds).fit(X, y)


def values_search():
    model, space = make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [1e4, 1]}
    GridSearchCV(model, space, cv=GroupKFold(3)).fit(X, y, groups=days).predict(X[:7])


def values_search_without_refit():
    GridSearchCV(Ridge(), {"alpha": [1e4, 1]}, cv=3, refit=False).fit(X, y)


def values_xgboost_custom():
    data = xgb.DMatrix(X.to_numpy())
    data.set_label(y)
    data.feature_names = list("abcd")
    xgb.train({"base_score": 0}, data, 8, obj=squared).predict(data)


def values_lightgbm_part():
    whole = lgb.Dataset(pd.concat([X, X + 9]), np.tile(y, 2), init_score=np.full(600, 50.0))
    lgb.train({**LGB, "learning_rate": 1}, whole.subset(list(range(300))), 8)


def values_lightgbm_reused():
    data = lgb.Dataset(X, y)
    lgb.cv({**LGB, "max_bin": 7}, data, 1, stratified=False)
    lgb.train(LGB, data, 8)


def values_lightgbm_edited():
    table = X.copy()
    data = lgb.Dataset(table, -y)
    table *= 3
    data.label, data.weight = y, w
    lgb.train(LGB, data, 8)


def values_catboost():
    cb.CatBoostRegressor(**CAT, learning_rate=0.5).fit(cb.Pool(X, y, weight=w))


def ranks_xgboost_native():
    data = xgb.DMatrix(X, three, qid=days)
    data.set_weight(np.linspace(1, 2, 30))
    xgb.train({"objective": "rank:pairwise"}, data, 8)


def ranks_lightgbm():
    held = {"eval_set": [(X[:100], three[:100])], "eval_group": [[10] * 10]}
    lgb.LGBMRanker(**LGBM).fit(X, three, group=[10] * 30, **held)


def ranks_catboost():
    cb.CatBoostRanker(**CAT, learning_rate=0.5).fit(X, three, group_id=days)


if __name__ == "__main__":
    for name, function in list(globals().items()):
        if name.startswith(("classes_", "values_", "ranks_")):
            function()
    xgb.cv({}, xgb.DMatrix(X, y), 2, obj=squared)
    lgb.cv(LGB, lgb.Dataset(X, y), 2, stratified=False)
