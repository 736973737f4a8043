import re
from dataclasses import replace
from html import unescape
from math import nan

import pytest

from boostdrift.check.history_findings import History, Release
from boostdrift.report.html.charts import Chart, Series
from boostdrift.report.html.checks import MOST_POINTS, old_against_new
from boostdrift.report.html.drawing import draw
from tests.report import samples
from tests.report.samples import HOSTILE, comparison, delivered, judged
from tests.report.study_samples import hostile_study


def labels(svg):
    return re.findall(r"<text[^>]*>([^<]*)", svg)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample", [None, samples.with_text, samples.history_with_text])
def test_users_text_stays_text(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make():
        return delivered(sample(HOSTILE), tmp_path)["html"] if sample else hostile_study()

    html = make()
    assert not re.search("<script|<img|<b>価", html)
    assert HOSTILE in unescape(html)
    assert make() == html


@pytest.mark.parametrize("name", ["pass", "worse", "several"])
def test_every_list_that_is_cut_short_opens(name, tmp_path):
    html = delivered(samples.SAMPLES[name](), tmp_path)["html"]
    assert len(re.findall(r"and \d+ more", html)) == len(re.findall(r"<summary>and \d+ more", html))
    assert name != "worse" or all(column in html for column in samples.LOST)


def test_intervals_stand_against_the_margin_with_the_gravest_first(tmp_path):
    cases = [
        judged("e/same", "equivalent", 0, (-0.015, 0.015)),
        judged("e/far", "better", -0.5, (-0.9, -0.03)),
    ]
    html = delivered(comparison(cases=cases), tmp_path)["html"]
    # The axis stops at fifteen margins, so 1% is a thirtieth of it.
    assert re.findall(r'class="(margin|span)" style="left:([\d.]+)%;right:([\d.]+)%', html) == [
        ("margin", "46.67", "46.67"),
        ("span", "0", "60.0"),
        ("margin", "46.67", "46.67"),
        ("span", "45.0", "45.0"),
    ]
    assert html.count('class="track off-left"') == 1


def test_the_scatter_has_every_row_or_a_sample_with_the_extremes():
    case = judged("a", "worse", 0.1, None)
    assert len(old_against_new(case).series[0].x) == len(case.pairs)
    ordered = sorted(samples.pairs(50_000, 0.001))
    cloud = old_against_new(replace(case, pairs=[*ordered, [0.5, 0.6], [9.0, 9.0]])).series[0]
    assert {(0.5, 0.6), (9.0, 9.0)} <= set(zip(cloud.x, cloud.y, strict=True))
    assert MOST_POINTS <= len(cloud.x) < 1.1 * MOST_POINTS
    assert sum(x < 0.5 for x in cloud.x) / len(cloud.x) == pytest.approx(0.5, abs=0.05)


def test_history_folds_the_cases_that_did_not_move(tmp_path):
    releases = [
        Release("1.0", scores={"e/steady": 0.4, "e/moved": 0.4}),
        Release("2.0", "1.0", scores={"e/steady": 0.4, "e/moved": 0.5}, cases={"e/moved": "worse"}),
    ]
    metrics = dict.fromkeys(("e/steady", "e/moved", "e/never"), "rmse")
    found = History("xgboost", "3.12", False, metrics=metrics, releases=releases)
    html = delivered(found, tmp_path)["html"]
    assert re.findall(r"<h3>(.*?)<|<details>", html) == ["e/moved", "", "e/steady"]
    assert labels(html)[:2] == ["1.0", "2.0"]


@pytest.mark.parametrize(
    "values",
    [
        (0.44631, 0.44634),
        (2e5, 9e5),
        (180_100, 180_400),
        (1e-7, 3e-7),
        (0, 0),
        (-3, 3),
        (0.3, 0.1 + 0.2),
    ],
)
def test_tick_labels_differ_at_any_scale(values):
    ticks = labels(draw(Chart("", "", "", [Series("", [0, 1], values)], x_ticks={0: "x"})))
    assert len(set(ticks)) == len(ticks) >= 3


def test_a_point_is_drawn_at_its_tick_and_a_missing_one_leaves_a_gap():
    svg = draw(Chart("", "", "", [Series("", [0, 1, 2, 3, 4], [0, 10, nan, 10, 0])]))
    (line,) = re.findall(r'class="line" d="([^"]*)', svg)
    x, y = re.search(r'x="([\d.]+)"[^>]*>1<', svg)[1], re.search(r'y="([\d.]+)"[^>]*>10<', svg)[1]
    assert f"L{x} {y}M" in line
