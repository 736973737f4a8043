import json
from dataclasses import replace

import pytest

from boostdrift.check.findings import SavedFinding
from boostdrift.commands.findings import MetricChange, OutputChange
from boostdrift.support.errors import UserError, exit_on_error
from boostdrift.support.masking import mask
from tests.report import samples
from tests.report.samples import blocked, delivered

PASSWORD, CELL = "madeUpPassword7", "MARKEDCELL"
URLS = [
    f"pkg @ https://ann:{PASSWORD}@example.invalid/pkg.whl",
    f"https://ann:{PASSWORD}/{PASSWORD}@example.invalid/pkg.whl",
    f"git+https://{PASSWORD}@example.invalid/pkg.git",
    f"https://example.invalid/pkg.whl?token={PASSWORD}",
]


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize("make", [samples.with_text, samples.history_with_text])
def test_a_password_reaches_no_output(make, url, tmp_path):
    for text in delivered(make(url), tmp_path, verbose=True).values():
        assert "example.invalid" in text
        assert PASSWORD not in text


@pytest.mark.parametrize("url", URLS)
def test_a_password_reaches_no_error_message(url, capsys):
    with pytest.raises(SystemExit), exit_on_error():
        raise UserError(f"Cannot install {url}")
    message = capsys.readouterr().err
    assert "example.invalid" in message
    assert PASSWORD not in message


@pytest.mark.parametrize(
    "url", ["git+https://example.invalid:8443/a.git@v1", "git+ssh://git@example.invalid/a.git@v1"]
)
def test_a_url_without_a_login_stays_whole(url):
    assert mask(url) == url


def planted(place, text):
    reasons = {"command": "neither-runs", "output": "output", "saved": "retrain"}
    found = blocked(reasons.get(place, "worse"))
    case, command, saved = (x and x[0] for x in (found.cases, found.commands, found.saved_models))
    match place:
        case "error" | "old_error":
            return replace(found, cases=[replace(case, **{place: text})])
        case "warning":
            return replace(found, cases=[replace(case, new_warnings=[text])])
        case "segment":
            rare = replace(case.measures[0], segment=f"name={text}", too_small=True)
            return replace(found, cases=[replace(case, measures=[*case.measures, rare])])
        case "command":
            return replace(found, commands=[replace(command, error=text, old_error=text)])
        case "output":
            lines = [OutputChange("output", text, None), OutputChange("out.csv", None, text)]
            return replace(found, commands=[replace(command, output=lines)])
        case "number":
            numbers = [MetricChange("scores.json", text, 0.5, 0.6)]
            return replace(found, commands=[replace(command, metrics=numbers, refitted=0)])
        case "saved":
            return replace(found, saved_models=[replace(saved, error=text)])
    history = samples.history()
    return replace(history, releases=[replace(x, error=text) for x in history.releases])


@pytest.mark.parametrize("text", [f"ValueError: unknown label '{CELL}'", f"{CELL}: bad row", CELL])
@pytest.mark.parametrize(
    "place",
    ["error", "old_error", "warning", "segment", "command", "output", "number", "saved", "release"],
)
def test_a_cell_is_in_the_terminal_and_not_in_the_comment(place, text, tmp_path):
    texts = delivered(planted(place, text), tmp_path)
    assert CELL not in texts["md"]
    assert CELL in texts["terminal"]


def test_the_comment_keeps_an_errors_type_and_place(tmp_path):
    texts = delivered(blocked("broken"), tmp_path)
    assert "At train.py:21, the new side fails: ValueError (the job's log has" in texts["md"]
    assert "'AA'" in json.loads(texts["json"])["commands"][0]["error"]


def test_errors_about_made_up_data_are_published(tmp_path):
    saved = SavedFinding("s", "forward", "pickle", "broken", error="KeyError: dart", of_probe=True)
    comment = delivered(replace(samples.passing(), saved_models=[saved]), tmp_path)["md"]
    assert "KeyError: dart" in comment
    assert "ValueError: no Cox" in comment
