"""The report, in a real browser."""

import json
from datetime import UTC, datetime

import pytest

from harness import SANITIZER_OPTIONS, leaks
from harness.browser import Browser

CANARY = "canary-7f3a9c"
HOSTILE = '</script><img src=x onerror="window.hacked=1"><!--\'\u202e\x1b[2J'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as running:
        yield running


def version(number, name, manager, data, kind="ConfigMap"):
    time = datetime.fromtimestamp(1_767_225_600 + number, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    fields = {"f:data": {f"f:{key}": {} for key in data}}
    metadata = {"namespace": "shop", "name": name, "uid": name, "resourceVersion": str(number)}
    metadata["managedFields"] = [{"manager": manager, "operation": "Update", "time": time, "fieldsV1": fields}]
    return {"type": "MODIFIED", "object": {"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data}}


def report_of(reckon, events, *flags):
    source, page = reckon.folder / "watch.jsonl", reckon.folder / "report.html"
    source.write_text("".join(json.dumps(event) + "\n" for event in events))
    reckon("report", source, "--out", page, *flags)
    return page


def test_a_fight_is_on_top_and_the_page_works_by_keyboard_and_mouse(reckon, browser):
    sides = [("gitops", {"mode": "blue"}), ("oncall", {"mode": "green"})]
    events = [version(10 * i + 1, "settings", *sides[i % 2]) for i in range(8)]
    events += [version(100 + i, "quiet", "alice", {"step": f"step-{i}"}) for i in range(4)]
    browser.open(report_of(reckon, events))
    assert "gitops and oncall keep undoing each other's changes to /data/mode" in browser.text("#findings")
    assert '- "blue"+ "green"' in browser.text("#diff") and "This came from oncall" in browser.text("#why")
    browser.press("[")
    assert '- "green"+ "blue"' in browser.text("#diff")
    browser.press("o")
    assert browser.text("#count") == "8 of 13"
    browser.press("0", "End", "+", "+")
    assert browser.text("#count") == "4 of 13"
    browser.press("0", "/", *"step-1", "Enter")
    assert browser.text("#count") == "2 of 13" and '+ "step-1"' in browser.text("#diff")
    browser.press("0")
    browser.drag("#chart", (0.85, 0.5), (0.999, 0.5))
    assert browser.text("#count") == "4 of 13"
    browser.drag("#findings .link", (0.5, 0.5))
    assert browser.text("#count") == "8 of 13"
    assert browser.trouble() == []


def test_hostile_text_stays_text_and_secrets_stay_out(reckon, browser):
    events = [version(i + 1, HOSTILE, f"{HOSTILE}{i % 2}", {HOSTILE: f"{HOSTILE}{i % 2}"}) for i in range(6)]
    events += [version(10 + i, "db", f"m{i % 2}", {"password": f"{CANARY}{i % 2}"}, "Secret") for i in range(6)]
    page = report_of(reckon, events)
    assert not leaks.holds(page.read_bytes(), CANARY)
    browser.open(page)
    browser.press("Home", *"j" * 13, "Home", "j", "j")
    for part in ("#findings", "#rows", "#diff", "#why", "#author"):
        assert "</script><img src=x" in browser.text(part) and "\u202e" not in browser.text(part), part
    assert browser.evaluate("[document.images.length, document.scripts.length, 'hacked' in window]") == [0, 2, False]
    assert browser.trouble() == []
    assert leaks.holds(report_of(reckon, events, "--show-secrets").read_bytes(), CANARY)


def test_an_empty_period_gives_a_working_page(reckon, browser):
    browser.open(report_of(reckon, [version(1, "one", "alice", {})], "--from", "1000"))
    browser.press("j", "]", "+", "o", "0")
    assert browser.text("#count") == "0 of 0" and browser.trouble() == []


@pytest.mark.skipif(bool(SANITIZER_OPTIONS), reason="it takes many minutes in a sanitized build")
def test_a_hundred_thousand_events(reckon, browser):
    events = (version(i + 1, f"map-{i % 2000}", "operator", {"count": str(i)}) for i in range(100_000))
    browser.open(report_of(reckon, events))
    assert browser.text("#count") == "100,001 of 100,001"
    browser.press("Home", "End")
    assert '+ "99999"' in browser.text("#diff")
    assert browser.evaluate("document.querySelectorAll('*').length") < 1000
    browser.press("/", *"77777", "Enter")
    assert "map-1777" in browser.text("#diff") and browser.trouble() == []
