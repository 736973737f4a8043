import pytest

from boostdrift.settings.project import Project
from boostdrift.study.pipeline.cases import with_defaults
from boostdrift.support.errors import UserError

TEXT = """\
generate:
  savanna: {generator: savanna}
experiments:
  main:
    data: savanna
    params: {learning_rate: 1e-3, note: no}
    cases:
      xgboost:
        params: {max_depth: 2}
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "params.yaml").write_bytes(text.encode())
        project = Project(tmp_path)
        return {name: with_defaults(project, name) for name in project.cases}

    return load


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")])
def test_a_case_inherits_from_its_experiment_as_yaml_1_2(load, text):
    assert load(text)["main/xgboost"].params == {
        "learning_rate": 0.001,
        "note": "no",
        "max_depth": 2,
    }


def test_a_sweep_is_a_case_for_each_value(load):
    cases = load(TEXT + "        sweep: {params: {max_depth: [3, 4]}}\n")
    depths = {name: case.params["max_depth"] for name, case in cases.items()}
    assert depths == {"main/xgboost_3": 3, "main/xgboost_4": 4}


def test_optuna_needs_nothing_but_its_name(load):
    case = load(TEXT + "        search: {method: optuna}\n")["main/xgboost"]
    assert case.early_stopping and case.params["n_estimators"] == 3000
    assert "subsample" in case.search.space
    assert "max_depth" not in case.search.space


def test_a_librarys_seed_becomes_the_cases(load):
    case = load(TEXT.replace("max_depth", "random_state"))["main/xgboost"]
    assert case.seed == 2
    assert "random_state" not in case.params


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "experiments",
            "experiment",
            "line 3: experiment: unknown setting. Did you mean 'experiments'",
        ),
        (
            "        params",
            "        parms",
            "line 9: experiments.main.cases.xgboost.parms: .* 'params'",
        ),
        ("    data: savanna", "    data: savana", "line 5: experiments.main.data: .* 'savanna'"),
        (
            "xgboost",
            "xgbost",
            "line 8: .*xgbost.model: unknown model 'xgbost'. Did you mean 'xgboost'",
        ),
        (
            "generator: savanna",
            "generator: savana",
            "line 2: generate.savanna.generator: .* 'savanna'",
        ),
        (
            "savanna}",
            "savanna, split: {test: 20}}",
            "savanna.split.test: should be less than 1, got 20",
        ),
        ("savanna}", "savanna, split: {method: time}}", "a time split needs `column`"),
        ("    cases", "    seed: many\n    cases", "line 7: experiments.main.seed: .*'many'"),
        ("    cases", "    seed: true\n    cases", "experiments.main.seed: .*True"),
        (
            "    cases",
            "    early_stopping: 5\n    cases",
            "early_stopping: must be a mapping, got 5",
        ),
        ("    cases", "    search: {method: grid}\n    cases", "a grid needs a list of choices"),
        (
            "    cases",
            "    search: {method: random, space: {a: {low: 3, high: 1}}}\n    cases",
            "space.a.high: must be above",
        ),
        ("    cases", "    sweep: [1]\n    cases", "line 7: .*sweep: needs one setting"),
        ("    cases", "    sweep: {seed: [1, 1]}\n    cases", "two cases have the id"),
        ("xgboost:", "forest:\n        early_stopping: {}", "forest cannot stop early"),
        ("xgboost:", "tree:\n        explain: [shap]", "tree has no SHAP"),
        ("  main", "  ../up", "a name is text of letters"),
        ("  main", "  probes", "reserved"),
        ("{max_depth: 2}", "{max_depth: 2, max_depth: 3}", "duplicate key"),
        ("{max_depth: 2}", "{max_depth: 2", "not valid YAML: .*line 9"),
        ("    data:", "\tdata:", r"not valid YAML: .*near .*\\tdata"),
        ("generate:", "format: 2\ngenerate:", "format: must be the number 1, got 2"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, old, new, message):
    with pytest.raises(UserError, match=message):
        load(TEXT.replace(old, new))
