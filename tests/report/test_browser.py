"""The pages in a real browser: `pytest -m browser`, with Chromium and its driver on PATH."""

import json
import os
import shutil
import sys

import pytest

from tests.projects import read_json, run
from tests.report import samples
from tests.report.samples import HOSTILE, SAMPLES, delivered
from tests.report.study_samples import hostile_study

pytestmark = pytest.mark.browser
WIDTHS = (1280, 390)
HEIGHT = 800
HOSTILE_PAGES = {
    "study": lambda folder: hostile_study(),
    "comparison": lambda folder: delivered(samples.with_text(HOSTILE), folder)["html"],
    "history": lambda folder: delivered(samples.history_with_text(HOSTILE), folder)["html"],
}


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.fail(f"{names[0]} is not on PATH. Install chromium and chromium-driver.")


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser", "google-chrome")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # No name resolves, so a faulty page's request is logged but goes nowhere.
    flags = ["--headless=new", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


def faults(browser, path, width):
    """Opens a page with everything unfolded, and returns what is wrong with it by kind."""
    screen = {"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get("about:blank")
    for earlier in ("performance", "browser"):
        browser.get_log(earlier)
    browser.get(path.as_uri())
    overflow, active = browser.execute_script("""
        document.querySelectorAll("details").forEach(fold => fold.open = true);
        const page = document.documentElement;
        return [page.scrollWidth - page.clientWidth, page.querySelectorAll("script, img").length];
    """)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [x["params"] for x in events if x["method"] == "Network.requestWillBeSent"]
    found = {
        "requests": {x["request"]["url"] for x in sent} - {path.as_uri(), "data:,"},
        "console": browser.get_log("browser"),
        "overflow": overflow,
        "markup": active,
    }
    return {kind: fault for kind, fault in found.items() if fault}


@pytest.fixture(scope="module")
def report(small_study, tmp_path_factory):
    folder = shutil.copytree(small_study, tmp_path_factory.mktemp("page") / "study")
    run(folder, sys.executable, "-m", "boostdrift.stage", "report")
    return folder / "report"


def text(browser):
    return browser.execute_script("return document.body.innerText")


@pytest.mark.parametrize("width", WIDTHS)
def test_the_page_of_a_real_run(browser, report, width):
    assert faults(browser, report / "index.html", width) == {}
    findings = read_json(report / "findings.json")
    assert {"leaderboard", "sweeps", "stopping", "searches"} <= findings.keys()
    stated = [x for cards in findings.values() for card in cards for x in card["sentences"]]
    shown = text(browser)
    assert [sentence for sentence in stated if sentence not in shown] == []


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("make", HOSTILE_PAGES)
def test_every_kind_of_page_with_hostile_names(browser, make, width, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.html"
    page.write_text(HOSTILE_PAGES[make](tmp_path), encoding="utf-8")
    assert faults(browser, page, width) == {}
    assert HOSTILE in text(browser)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_first_screen_of_a_phone_says_what_to_do(browser, name, tmp_path):
    delivered(SAMPLES[name](), tmp_path)
    assert faults(browser, tmp_path / "report.html", 390) == {}
    bottom, scrolling = browser.execute_script("""
        const boxes = [...document.querySelectorAll(".scroll")];
        return [
            document.querySelector(".next").getBoundingClientRect().bottom,
            boxes.filter(box => box.scrollWidth > box.clientWidth).length,
        ];
    """)
    assert bottom <= HEIGHT
    assert not scrolling


def test_the_rest_of_a_list_opens_by_keyboard(browser, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    delivered(samples.blocked("worse"), tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    assert samples.LOST[-1] not in text(browser)
    ActionChains(browser).send_keys(Keys.TAB, Keys.ENTER).perform()
    assert samples.LOST[-1] in text(browser)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_page_follows_the_theme(browser, theme, tmp_path):
    delivered(samples.passing(), tmp_path)
    features = [{"name": "prefers-color-scheme", "value": theme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    browser.get((tmp_path / "report.html").as_uri())
    ink, paper = browser.execute_script(r"""
        const style = getComputedStyle(document.body);
        return [style.color, style.backgroundColor].map(colour => +colour.match(/\d+/g)[1]);
    """)
    assert (paper - ink if theme == "light" else ink - paper) > 180


def test_a_faulty_page_is_caught(browser, tmp_path):
    page = tmp_path / "page.html"
    page.write_text('<!doctype html><img src="absent.png"><p style="width: 900px">wide</p>')
    assert faults(browser, page, 390).keys() == {"requests", "console", "overflow", "markup"}
