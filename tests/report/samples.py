"""Made-up findings: a pass, a history, and a comparison for each reason that can block one."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from typing import get_args

import numpy as np

from boostdrift.check.findings import (
    CaseFinding,
    Cause,
    CommandFinding,
    Comparison,
    Concern,
    MeasureFinding,
    Movement,
    ProbeFinding,
    Reason,
    SavedFinding,
)
from boostdrift.check.history_findings import History, Release
from boostdrift.commands.findings import InputChanges, MetricChange, OutputChange
from boostdrift.report.outputs import Outputs

REASONS = get_args(Reason)
FAILING = REASONS[: REASONS.index("noisy")]
HOSTILE = '_"></svg><script>document.title=1</script><img src=x> $\\frac{$ 価格 ' + "w" * 150
MODEL = "train/XGBClassifier"
LOST = [f"carrier_c{n}" for n in range(15)]


def delivered(found, folder, verbose=False):
    """The text of each of the four outputs."""
    paths = {kind: folder / f"report.{kind}" for kind in ("json", "md", "html")}
    with redirect_stdout(io.StringIO()) as terminal:
        Outputs(*paths.values(), verbose).deliver(found)
    return {"terminal": terminal.getvalue()} | {k: x.read_text("utf-8") for k, x in paths.items()}


def printed(found, verbose=False):
    with redirect_stdout(io.StringIO()) as terminal:
        Outputs(verbose=verbose).deliver(found)
    return terminal.getvalue()


def pairs(rows=400, noise=0.02):
    random = np.random.default_rng(0)
    old = random.uniform(0.1, 0.9, rows)
    return np.c_[old, old + random.normal(0, noise, rows)].tolist()


def judged(case_id, verdict, change, interval, metric="log_loss", **fields):
    decision = {"worse": "fail", "inconclusive": "review"}.get(verdict, "pass")
    higher = metric == "auc"
    measure = MeasureFinding(
        metric, None, verdict, higher, 0.4, 0.4 * (1 + change), change, interval, 0.01
    )
    defaults = {
        "measures": [measure],
        "movement": Movement(0.08),
        "pairs": pairs(),
        "replicates": 5,
    }
    return CaseFinding(
        case_id, verdict, decision, metric=metric, higher_is_better=higher, change=change,
        interval=interval, **defaults | fields,
    )  # fmt: skip


def probe(feature, variant, verdict="identical", **fields):
    traits = {"feature": feature, "variant": variant} | fields.pop("traits", {})
    return ProbeFinding(
        "/".join(["probes/xgboost", *traits.values()]), "xgboost", verdict, traits, **fields
    )


def comparison(decision="pass", **fields):
    defaults = {
        "passed": decision == "pass",
        "margin": 0.01,
        "python": ["3.12", "3.12"],
        "locks": ["uv.lock", "uv.lock"],
        "libraries": {"xgboost": ["3.2.0", "3.3.0"]},
        "upgrade": "xgboost==3.3.0",
    }
    return Comparison(decision, **defaults | fields)


def passing():
    flagged = Movement(0.2, 0.0135, 0.25, (53, 80), 2000)
    tiny = MeasureFinding(
        "log_loss", "region=isles", "inconclusive", False, 0.3, 0.4, 0.33, None, 0.01, True
    )
    # One split alone says that the model got 20% worse.
    churn = judged("churn/xgboost", "equivalent", 0.003, (-0.004, 0.0095), old=0.5111, new=0.6133)
    churn = replace(churn, movement=flagged, measures=[*churn.measures, tiny], ratios={"fit": 0.9})
    return comparison(
        revision="main",
        cases=[
            churn,
            judged("families/xgboost", "equivalent", -0.0025, (-0.0095, 0.0045), "rmse"),
            judged("mae/xgboost", "better", -0.04, (-0.05, -0.03), "mae"),
            *(
                CaseFinding(f"leaves/lightgbm_{n}", "identical", "pass", skipped=True)
                for n in range(49)
            ),
        ],
        probes=[
            probe("categories", "one-hot"),
            probe("objective", "Cox", "broken", error="ValueError: no Cox"),
            probe("objective", "MAE", "changed", largest=0.3, traits={"weights": "weights"}),
            probe("objective", "MAE"),
            probe("row sampling", "subsample=0.7", "changed", used=True, largest=0.1),
            probe("basics", "small model", used=True),
        ],
        saved_models=[
            SavedFinding("saved/xgboost/dart/native", "forward", "native", "identical"),
            SavedFinding(
                "saved/xgboost/dart/native",
                "rollback",
                "native",
                "changed",
                "copy",
                None,
                "rmse",
                0.44,
                3.1,
            ),
        ],
    )


def blocked(reason):
    """A pull request that moves pandas and fifty other packages, stopped for one reason."""
    decision = "fail" if reason in FAILING else "review"
    recorded = {"command": "train", "location": "train.py:12", "responsible": ["pandas"]}
    command = CommandFinding("train", "python train.py", "identical", "pass", models=1)
    moved = CaseFinding(MODEL, "inconclusive", decision, movement=Movement(0.31), **recorded)
    error = "ValueError: could not convert string to float: 'AA'"
    file = SavedFinding(
        "train/models/churn.joblib", "forward", "pickle", "broken", "in use", "models/churn.joblib"
    )
    unloadable = replace(
        file, error="AttributeError: 'SimpleImputer' object has no attribute '_fill_dtype'"
    )
    finding = {
        "worse": judged(
            MODEL,
            "worse",
            0.11,
            (0.09, 0.13),
            inputs=InputChanges((900, 900), (18, 3), LOST),
            pairs=pairs(5000, 0.1),
            **recorded,
        ),
        "broken": replace(command, verdict="broken", error=error, error_at="train.py:21"),
        "neither-runs": replace(
            command,
            verdict="not-comparable",
            error=error,
            error_at="train.py:21",
            old_error="KeyError: 'carrier'",
            old_error_at="train.py:8",
        ),
        "other-data": CaseFinding("main/xgboost", "not-comparable", decision),
        "listed": judged(
            MODEL,
            "equivalent",
            0.001,
            (-0.002, 0.004),
            cause=Cause({"max_bin": 256}, {"max_bin": [256, 512]}),
            **recorded,
        ),
        "saved-broken": unloadable,
        "saved-changed": replace(
            file, verdict="changed", metric="auc", saved_score=0.91, loaded_score=0.55
        ),
        "cannot-save": SavedFinding(
            "saved/xgboost/main/saving", "forward", "saving", "broken", error="TypeError: no JSON"
        ),
        "noisy": judged(
            MODEL,
            "inconclusive",
            0.012,
            (-0.02, 0.045),
            replicates=40,
            cause=Cause(None, {"base_score": [0.5, None]}),
            **recorded,
        ),
        "fixed": CaseFinding(
            "main/hist", "fixed", decision, old_error="TypeError: unexpected X_val"
        ),
        "removed": CaseFinding("main/hist", "not-comparable", decision),
        "unpaired-rows": replace(moved, inputs=InputChanges((900, 870), (9, 9))),
        "no-model": replace(command, models=0),
        "output": replace(
            command,
            verdict="changed",
            output=[OutputChange("output", "top: AA 12", "top: AA 12.0")],
            metrics=[MetricChange("metrics.json", "auc", 0.713, 0.589)],
        ),
        "unexplained-output": command,
        "shared-file": command,
        "retrain": replace(unloadable, origin="written"),
    }.get(reason, moved)
    others = {f"package-{n}": ["1.0", "1.1"] for n in range(50)}
    if reason == "worse":
        command = replace(command, moved=1, refitted=1)
    return comparison(
        decision,
        revision="main",
        libraries=others | {"pandas": ["2.3.3", "3.0.0"]},
        upgrade="pandas==3.0.0",
        hold_back={"pandas": "2.3.3"} if reason == "worse" else None,
        settings_file="boostdrift.yaml",
        given_command="python train.py",
        concerns=[Concern(finding.id, decision, reason)],
        failing=[finding.id],
        cases=[finding] if isinstance(finding, CaseFinding) and reason != "removed" else [],
        commands=[finding if isinstance(finding, CommandFinding) else command],
        saved_models=[finding] if isinstance(finding, SavedFinding) else [],
    )


def several():
    """Two kinds of failure, a review, an accepted loss and a loosened gate, in one check."""
    restorable = {"responsible": ["xgboost"], "cause": Cause({"max_bin": 256}, {})}
    losses = [
        judged(f"mae/depth_{n}", "worse", n / 20, (n / 25, n / 15), "mae", **restorable)
        for n in range(1, 7)
    ]
    stopped = CaseFinding("main/dart", "broken", "fail", error="XGBoostError: unknown booster")
    unsure = judged("main/small", "inconclusive", -0.01, (-0.05, 0.03), "auc", replicates=40)
    known = judged("main/known", "worse", 0.05, (0.04, 0.06))
    concerns = [
        *(Concern(case.id, "fail", "worse") for case in losses),
        Concern(stopped.id, "fail", "broken"),
        Concern(unsure.id, "review", "noisy"),
        Concern(known.id, "fail", "worse", accepted="The new objective is expected to move it"),
    ]
    loosened = ["compare.margin was raised from 0.01 to 0.5."]
    cases = [*losses, stopped, unsure, known]
    return comparison(
        "fail", cases=cases, concerns=concerns, loosened=loosened, probes=passing().probes
    )


def history():
    steady, worse = {MODEL: "identical"}, [Concern(MODEL, "fail", "worse")]
    releases = [
        Release("2.3.1", scores={MODEL: 0.4}),
        Release("2.3.2", error="No wheel for Python 3.12"),
        Release("2.3.3", "2.3.1", None, "pass", [], {MODEL: 0.4}, steady),
        Release(
            "3.0.0", "2.3.3", None, "fail", worse, {MODEL: 0.44}, {MODEL: "worse"},
            passing().probes, {"numpy": ["2.0", "2.1"]},
        ),
    ]  # fmt: skip
    pin = "pandas>=2.3.1,<=2.3.3"
    return History("pandas", "3.12", False, "2.3.3", pin, [], {MODEL: "log_loss"}, releases)


def with_text(text):
    """A comparison with `text` in every field that holds a name or a sentence."""
    inputs = InputChanges((9, 9), (9, 9), [text] * 9, [text], types={text: (text, text)})
    case = judged(
        text, "worse", 3.0, (2.0, 4.0), text, inputs=inputs, cause=Cause({text: text}, {})
    )
    return comparison(
        "fail",
        libraries={text: ["1", text]},
        locks=[text, text],
        upgrade=text,
        only=[text],
        notes=[text],
        concerns=[
            Concern(text, "fail", "worse", text),
            Concern("b", "fail", "worse", accepted=text),
        ],
        cases=[replace(case, new_warnings=[text], error=text)],
        commands=[
            CommandFinding(
                text + "c", f"go {text}", "changed", "pass", output=[OutputChange(text, text, text)]
            )
        ],
        probes=[probe(text, text, "broken", error=text)],
        saved_models=[SavedFinding(text + "s", "rollback", "native", "changed", error=text)],
    )


def history_with_text(text):
    releases = [
        Release("$\\frac{$ <b>価", scores={text: 0.4}),
        Release("2.0", error=text),
        Release(text, "2.0", scores={text: 0.5}, cases={text: "changed"}),
    ]
    return History(text, "3.12", False, text, text, metrics={text: "rmse"}, releases=releases)


SAMPLES = {
    "pass": passing,
    "several": several,
    "history": history,
    **{reason: lambda reason=reason: blocked(reason) for reason in REASONS},
}
