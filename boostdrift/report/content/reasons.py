"""For each reason that keeps a check from passing: what happened, and what to do about it."""

from dataclasses import dataclass

from boostdrift.check.findings import Reason


@dataclass(frozen=True)
class Advice:
    # `{change}` stands for the upgrade, and `{subject}` for one or many models or commands.
    claim: str
    # What to do, unless the cause points to something more exact.
    step: str
    # Whether another release could mend it, so that `history` and staying behind are worth a try.
    depends_on_release: bool = True


SCORE_TEST_ROWS = (
    "first merge a line that scores held-out rows, such as "
    "sklearn.metrics.mean_squared_error(y_test, predictions) or "
    "sklearn.metrics.log_loss(y_test, probabilities), so that the check can judge on them"
)
ADVICE: dict[Reason, Advice] = {
    "worse": Advice(
        "{change} makes {subject} worse.", "tune the model's settings again for the new side"
    ),
    "broken": Advice(
        "{change} stops {subject} from running.", "fix the code or setting that the error names"
    ),
    "neither-runs": Advice(
        "The old side cannot run {subject}, so there is nothing to compare with.",
        "fix the error on the old side first, then run this check again",
        depends_on_release=False,
    ),
    "other-data": Advice(
        "The two sides have different data for {subject}, so their scores cannot be compared.",
        "merge the change to the data or its split apart from the upgrade",
        depends_on_release=False,
    ),
    "listed": Advice(
        "{change} changes {subject} in a way that your settings do not allow.",
        "if such a change is fine, take its verdict out of fail_on or fail_on_probes in a pull "
        "request of its own",
    ),
    "saved-broken": Advice(
        "{change} makes {subject} unusable.",
        "retrain with the upgrade, and replace the saved files in the same change",
    ),
    "saved-changed": Advice(
        "{change} makes {subject} predict differently, with no error.",
        "retrain with the upgrade, and replace the saved files in the same change",
    ),
    "cannot-save": Advice(
        "{change} makes it impossible to save {subject}.",
        "change the setting that the error names, or save in another format",
    ),
    "noisy": Advice(
        "{change} may make {subject} worse: the scores do not rule it out.",
        "decide whether you could bear the largest loss in that range, or narrow it with more "
        "test rows or a higher compare.max_replicates in {settings_file}",
    ),
    "untested": Advice(
        "{change} changes the score of {subject} on folds of its training rows, which can mislead.",
        SCORE_TEST_ROWS,
    ),
    "objective": Advice(
        "{change} makes {subject} worse by its objective, though not by the command's own metrics.",
        "decide whether that loss matters to you, and if not, name your metric in {settings_file}",
    ),
    "fixed": Advice(
        "Only the new side can run {subject}, so there is nothing to compare with.",
        "check the new results yourself, or make the old side run first",
        depends_on_release=False,
    ),
    "removed": Advice(
        "The new side no longer has {subject}, so there is nothing to compare.",
        "undo the removal or renaming, or merge it apart from the upgrade",
        depends_on_release=False,
    ),
    "crashed-once": Advice(
        "A fit of {subject} crashed, and then worked on a second try.",
        "run the check again, and treat a crash that comes back as a fault of the library",
    ),
    "unpaired-rows": Advice(
        "{change} changes the rows that reach {subject}, so the scores cannot be compared.",
        f"make both sides keep the same rows, or {SCORE_TEST_ROWS}",
    ),
    "unscorable": Advice(
        "{change} changes the predictions of {subject}, and no metric can score them.",
        "set a metric for it in {settings_file}, or judge the new predictions yourself",
    ),
    "not-refitted": Advice(
        "{change} changes the predictions of {subject}, and fitting again to judge them failed.",
        "compare the scores of the two sides yourself",
    ),
    "not-reproduced": Advice(
        "{change} changes the predictions of {subject} in a way that refits cannot judge.",
        f"if those rows have labels, {SCORE_TEST_ROWS}",
    ),
    "added": Advice(
        "On the new side, {subject} fits a model that has nothing to be compared with.",
        "check that model yourself, or add it in a change apart from the upgrade",
        depends_on_release=False,
    ),
    "other-saved": Advice(
        "{change} stops the command from saving {subject}.",
        "check that the model which is now saved is as good",
    ),
    "other-environment": Advice(
        "The packages that {subject} uses are not those of the lock, so the change was not tried.",
        "let the command start plain `python`, and not an environment of its own",
        depends_on_release=False,
    ),
    "over-limit": Advice(
        "{change} changes more models than a check refits, which leaves {subject} unjudged.",
        "raise compare.max_models in {settings_file}",
    ),
    "prediction-inputs": Advice(
        "{change} changes the rows that are given to {subject} for prediction.",
        "fix how those rows are prepared, so that both sides agree",
    ),
    "trials-failed": Advice(
        "{change} makes some trials fail in the search of {subject}.",
        "mend what makes those trials fail, which may be the scorer or a value in the search space",
    ),
    "no-model": Advice(
        "No model was seen in {subject}, so no model was compared.",
        "give a command that fits a scikit-learn, XGBoost, LightGBM or CatBoost model each time "
        "that it runs",
        depends_on_release=False,
    ),
    "output": Advice(
        "{change} changes the output of {subject}, although every model is the same.",
        "read the lines that differ, and fix the code that writes them if they matter",
    ),
    "unexplained-output": Advice(
        "{change} changes the output of {subject} in a way that its models do not explain.",
        "look at the code that runs after the predictions, and mend it if the new output is wrong",
    ),
    "export": Advice(
        "{change} makes {subject} export a model that does not predict as the trained one does.",
        "do not deploy that file, and look for a release of the exporter that suits the new side",
    ),
    "shared-file": Advice(
        "By an absolute path, {subject} reads your checkout on both sides. That may hide harm.",
        "use a path relative to the project, or allow Linux namespaces on this machine",
        depends_on_release=False,
    ),
    "retrain": Advice(
        "{change} stops {subject} from working until training runs again.",
        "retrain before deploying",
    ),
    "not-compared": Advice(
        "There is no result for {subject}, although there should be one.",
        "remove the obstacle and run the check again, or compare the two sides yourself",
        depends_on_release=False,
    ),
}
