"""The report, in a real browser."""

import json
import re

import pytest
import yaml

from harness import EXAMPLES, SANITIZER_OPTIONS, eventually, leaks
from harness.pages import report_of, version
from harness.small_log import READY

CANARY = "canary-7f3a9c"
HOSTILE = '</script><img src=x onerror="window.hacked=1"><!--\'\u202e\x1b[2J'
AUDIT = EXAMPLES / "incidents/audit.log.gz"
FAILOVER = EXAMPLES / "incidents/postgres-failover.reckon"
HAND_EDIT = EXAMPLES / "incidents/hand-edit.reckon"


def at(page, fragment):
    return f"{page.as_uri()}#{fragment}"


def clipboard(browser, label):
    browser.click("button", label)
    browser.wait_for("button", "Copied")
    return browser.evaluate("navigator.clipboard.readText()")


def found(browser, words):
    """The rows that a search leaves, each as its event and its object."""
    browser.enter("#search", words)
    return [" ".join(row) for row in zip(browser.texts(".row .event"), browser.texts(".row .name"), strict=True)]


def setters(browser):
    return dict(
        browser.evaluate("[...yaml.querySelectorAll('.line')].map(l => [l.dataset.key, l.lastChild.textContent])")
    )


def test_it_opens_on_the_story_and_each_step_leads_to_its_change(reckon, browser):
    browser.open(report_of(reckon, AUDIT))
    story = browser.text(".story")
    told = ["alice changed ConfigMap shop/api-config", "through envFrom", "bob restarted", "CrashLoopBackOff"]
    assert sorted(told, key=story.index) == told
    assert browser.texts(".chain .role") == ["cause", "via", "trigger", "symptom"]
    assert '- "256"+ "4096"' in browser.text("#diff")
    for role, title, shown in [
        ("trigger", "Deployment shop/api", "restartedAt"),
        ("symptom", "Pod shop/api-5745995884-5ctjl", "OOMKilled"),
        ("via", "Deployment shop/api", "ConfigMap shop/api-config"),
        ("cause", "ConfigMap shop/api-config", "4096"),
    ]:
        browser.click(".step", role)
        assert browser.text("#title h2") == title and shown in browser.text("#pane"), role
        assert 0 <= browser.evaluate("pane.getBoundingClientRect().top") < 800
    assert browser.trouble() == []


@pytest.mark.parametrize("flags", [["deploy/api"], ["--from", "160"], ["deploy/api", "-n", "shop", "--from", "160"]])
def test_a_narrow_report_still_has_the_cause(reckon, browser, flags):
    browser.open(report_of(reckon, AUDIT, *flags))
    browser.click(".step", "symptom")
    assert browser.text("#title h2").startswith("Pod shop/api-")
    browser.click(".step", "cause")
    assert '- "256"+ "4096"' in browser.text("#diff") and "alice" in browser.text("#pane")


def test_a_finding_is_copied_as_markdown_with_its_address(reckon, browser):
    page = report_of(reckon, AUDIT)
    browser.open(page)
    text = clipboard(browser, "Copy as Markdown")
    assert text.startswith("### crash-loop: Deployment shop/api\n\n1. alice changed ConfigMap shop/api-config /data/")
    assert "```sh\nkubectl -n shop patch configmap/api-config" in text
    assert "(./report.html#finding=1)" in text and str(page.parent) not in text


def test_an_object_is_shown_as_get_prints_it_at_any_moment(reckon, browser):
    page = report_of(reckon, AUDIT)
    for name, moment in [("Deployment.apps/shop/api", "146"), ("ConfigMap/shop/api-config", "2026-12-31T19:31:11Z")]:
        kind, _, own = name.split("/")
        browser.open(at(page, f"object={name}&at={moment}&tab=object"))
        browser.click("button", "managedFields")
        printed = reckon.json("get", AUDIT, kind, own, "-n", "shop", "--at", moment, "--show-managed-fields")
        assert yaml.safe_load(clipboard(browser, "Copy YAML")) == printed
    browser.enter("#moment-at", "1")
    assert "No record shows it yet" in browser.text("#pane")
    browser.enter("#moment-at", "noon")
    assert '"noon" is neither' in browser.text("#pane")


def test_odd_values_read_back_from_the_yaml(reckon, browser):
    texts = ["", "yes", "012", "1e3", "a: b", "x #y", " lead", "two\nlines\n", "a\n\n b", "\n", "é\u202e", "500m", "~"]
    spec = {"texts": texts, "__proto__": {"constructor": 1}, "10": [[1, [2]], {}, [], None], "9": 2**62 + 1, "n": 0.5}
    spec["long"] = "é" * 5000 + " and, more\n" * 900
    thing = {"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "odd"}, "spec": spec}
    browser.open(at(report_of(reckon, [thing]), "tab=object"))
    assert yaml.safe_load(clipboard(browser, "Copy YAML")) == thing


def test_each_field_names_who_last_set_it_and_a_click_explains_it(reckon, browser, log):
    log.deploy("alice", "api", args=["a", "b"])
    log.deploy("bob", "api", args=["a", "b"], image="app:2")
    log.deploy("carol", "api", args=["a", "b", "c"], image="app:2")
    browser.open(at(report_of(reckon, log.saved()), "tab=object"))
    app = "/spec/template/spec/containers/[name=app]"
    wanted = {"/spec/replicas": "alice", f"{app}/image": "bob", f"{app}/args/1": "alice", f"{app}/args/2": "carol"}
    assert setters(browser).items() >= (wanted | {"/metadata/resourceVersion": ""}).items()
    browser.click(".line", "image:")
    explained = browser.text("#explanation")
    assert "Last set by bob" in explained and '- "app:1"+ "app:2"' in explained and "by alice" in explained
    browser.press("[", "[")
    assert setters(browser)[f"{app}/image"] == "alice"


def test_a_field_from_before_the_history_goes_by_managed_fields(reckon, browser):
    first = version(1, "settings", "helm", {"a": "1"})
    first["object"]["metadata"]["managedFields"].append({"manager": "overruled", "fieldsV1": {"f:data": {}}})
    first["object"]["immutable"] = False
    browser.open(at(report_of(reckon, [first]), "tab=object"))
    assert setters(browser).items() >= {"/data/a": "helm", "/immutable": ""}.items()
    assert "helm" in browser.texts(".setter.managed")


def test_any_two_moments_are_compared(reckon, browser, log):
    for user, size, colour in [
        ("alice", "1", "red"),
        ("bob", "2", "red"),
        ("carol", "2", "blue"),
        ("dave", "4", "red"),
    ]:
        log.write(user, "ConfigMap", "settings", after=60, data={"size": size, "colour": colour})
    browser.open(at(report_of(reckon, log.saved()), "tab=compare"))
    assert browser.texts("#comparison .removed") == ["-   colour: blue", '-   size: "2"']
    browser.enter("#moment-compare", "2026-01-01T00:01:30Z")
    assert browser.texts("#comparison :is(.removed, .added)") == ['-   size: "1"', '+   size: "4"']
    assert "3 events between them" in browser.text("#comparison")
    browser.enter("#moment-at", "2026-01-01 00:03:30")
    assert browser.texts("#comparison .added") == ["+   colour: blue", '+   size: "2"']


def test_the_tree_and_the_timeline_show_the_family_and_its_health(reckon, browser, log):
    log.write("alice", "ConfigMap", "settings", data={})
    log.write("alice", "Service", "front", spec={"selector": {"app": "api"}})
    spec = log.deploy("alice", "api", envFrom=[{"configMapRef": {"name": "settings"}}])
    log.pod("api", 0, spec, READY)
    early = log.time(-1)
    log.pod("api", 1, spec, READY)
    log.pod("api", 0, spec, log.crashed(), after=60)
    log.write("bob", "ConfigMap", "other", after=60)
    browser.open(at(report_of(reckon, log.saved()), "object=Pod/shop/api-0&tab=related"))
    assert browser.texts("#tree > ul:first-child > li > a") == ["StatefulSet shop/api"]
    below = "#tree > ul:first-child > li > ul > li > a"
    assert browser.texts(below) == ["ConfigMap shop/settings", "Pod shop/api-0", "Pod shop/api-1"]
    assert "CrashLoopBackOff" in browser.text("#tree .trouble") and "Selected byService" in browser.text("#tree")
    browser.enter("#moment-at", early)
    assert browser.texts(below) == ["ConfigMap shop/settings", "Pod shop/api-0"] and not browser.texts("#tree .trouble")
    browser.click("#tree a", "ConfigMap")
    assert "Used byStatefulSet shop/api reads it through envFrom" in browser.text("#tree")

    rows = ["StatefulSet shop/api", "uses ConfigMap settings", "└ Pod api-0", "└ Pod api-1"]
    assert browser.texts(".lane-name")[:4] == rows
    is_banded = """[2, 3].map((row) => [0.3, 0.8].map((share) => {
        const canvas = document.querySelectorAll(".lane canvas")[row];
        return canvas.getContext("2d").getImageData(canvas.width * share, 2, 1, 1).data[3] > 0;
    }))"""
    assert browser.evaluate(is_banded) == [[False, True], [False, False]]


def test_every_view_has_an_address_and_back_returns_to_it(reckon, browser):
    def view():
        boxes = browser.evaluate("[search.value, kind.value, author.value]")
        return [*boxes, *(browser.text(part) for part in ("#count", "#ticks", "#title", "#pane"))]

    browser.open(report_of(reckon, AUDIT))
    views = [view()]
    for step in [
        lambda: browser.click(".step", "trigger"),
        lambda: browser.click("#tab-object"),
        lambda: browser.click(".line", "replicas:"),
        lambda: browser.enter("#kind", "Pod"),
        lambda: browser.press("/", *"api"),
        lambda: browser.click("#zoom-in"),
    ]:
        step()
        assert view() != views[-1]
        views.append(view())
    address = browser.evaluate("location.href")
    for earlier in views[-2::-1]:
        browser.back()
        assert view() == earlier
    browser.open(address)
    assert view() == views[-1] and browser.trouble() == []
    browser.open(address.split("#")[0] + "#object=%&at=-1&nth=x&tab=constructor&from=9&to=a&only=/&finding=7&kind=No")
    assert browser.text("#count").startswith("0 of ") and browser.trouble() == []


def test_a_fight_is_on_top_and_the_timeline_zooms(reckon, browser):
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
    browser.press("0", "/", *"step-1", "Enter")
    assert browser.text("#count") == "2 of 13" and '+ "step-1"' in browser.text("#diff")
    browser.press("0", "+")
    assert browser.text("#count") == "6 of 13"
    browser.press("0")
    browser.evaluate("scrollTo(0, 0)")
    browser.drag("#ticks", (0.85, 0.5), (0.999, 0.5))
    assert browser.text("#count") == "4 of 13"
    browser.press("0")
    browser.drag(".lane canvas", (0.1, 0.5))
    assert browser.text("#title h2") == "ConfigMap shop/settings" and "00:00:11" in browser.text("#pane p")
    assert browser.trouble() == []


def test_it_works_by_keyboard_alone(reckon, browser):
    def tab_to(selector):
        for _ in range(60):
            browser.press("Tab")
            if browser.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
                assert browser.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
                return
        raise AssertionError(f"Tab does not reach {selector}")

    browser.open(report_of(reckon, AUDIT))
    tab_to(".trigger .step")
    browser.press("Enter")
    assert browser.text("#title h2") == "Deployment shop/api"
    tab_to("#tab-object")
    browser.press("Enter")
    tab_to(".line")
    browser.press("ArrowDown", "Enter")
    assert browser.text("#explanation .pointer") == "/kind"
    browser.press("ArrowUp", "Enter")
    assert browser.text("#explanation .pointer") == "/apiVersion"
    browser.press("/")
    tab_to(".lane-name")
    browser.press("ArrowDown", "Enter")
    assert browser.text("#title h2") == "ConfigMap shop/api-config"
    tab_to("#events")
    browser.press("End", "ArrowUp")
    assert browser.evaluate("events.querySelector('[aria-selected=true]').ariaPosInSet") == str(
        int(browser.text("#count").split()[0]) - 1
    )


def test_search_takes_the_words_of_the_command_line(reckon, browser, log):
    for name, replicas, image in [("web", 1, "a"), ("web-2", 1, "a"), ("web", 3, "a"), ("web", 3, "b")]:
        pod = {"spec": {"containers": [{"name": "app", "image": image}]}}
        log.write("alice", "Deployment", name, spec={"replicas": replicas, "template": pod})
    log.write("alice", "ConfigMap", "web", data={"note": "not deleted"})
    log.request("bob", "delete", "ConfigMap", "web", 200)
    browser.open(report_of(reckon, log.saved()))
    web = ["created Deployment shop/web", "updated Deployment shop/web", "updated Deployment shop/web"]
    for words in ["deploy/web", "deployments.apps/web", "Deployment.v1.apps/web", "deploy web", "deploy/web -n shop"]:
        assert found(browser, words) == web, words
    assert found(browser, "deploy/web -n other") == []
    assert found(browser, "deleted") == found(browser, "cm deleted") == ["deleted ConfigMap shop/web"]
    for field in ["spec.replicas", ".spec.replicas", "/spec/replicas", "spec.template.spec.containers[0].image"]:
        assert found(browser, field) == [web[0], "created Deployment shop/web-2", web[1]], field
        assert field.rsplit("s.", 1)[-1][-5:] in browser.texts(".row .detail")[-1]


def test_an_author_has_all_their_events_whatever_their_field_manager(reckon, browser, log):
    for name, manager in [("one", "kubectl-create"), ("two", "helm")]:
        owned = [{"manager": manager, "operation": "Update", "time": log.time(-2), "fieldsV1": {"f:data": {}}}]
        log.write("alice", "ConfigMap", name, metadata={"managedFields": owned}, data={"a": "1"})
        log.request("alice", "delete", "ConfigMap", name, 200)
    log.write("bob", "ConfigMap", "three")
    browser.open(report_of(reckon, log.saved()))
    browser.enter("#author", "alice")
    assert browser.texts(".row .event") == ["created", "deleted"] * 2
    browser.enter("#author", "helm")
    assert found(browser, "") == ["created ConfigMap shop/two"]


def test_the_change_of_the_primary_leads_to_the_decision_that_chose_it(reckon, browser):
    browser.open(report_of(reckon, FAILOVER))
    browser.enter("#search", "status.currentPrimary updated")
    browser.click(".row", "/status/currentPrimary:")
    why = browser.text("#why")
    assert "This came from manager.Inferred" in why and '/status/targetPrimary: "pending" → "db-3"' in why
    assert "postgres decided this in record 1706" in why
    browser.click("#why a", "record 1706")
    assert "write by postgres in record 1706" in browser.text("#pane") and "6005FA8" in browser.text("#why")


def test_a_controllers_write_leads_to_its_owners_and_a_persons_does_not(reckon, browser, log):
    spec = log.deploy("alice", "api")
    log.pod("api", 0, spec, READY)
    log.write("bob", "ConfigMap", "settings", data={"a": "same", "b": "other"})
    log.write("carol", "ConfigMap", "settings", data={"a": "same", "b": "same"})
    browser.open(report_of(reckon, log.saved()))
    assert "carol" in browser.text("#why") and "Inferred" not in browser.text("#why")
    browser.click(".row", "created")
    browser.press("j")
    assert "Inferred, since its owner was written just before:StatefulSet shop/api created" in browser.text("#why")


@pytest.mark.parametrize(
    "shape",
    [
        "x" * 6000 + "{}" + "y" * 6000,
        "word " * 2000 + "{} " + "word " * 2000,
        "".join(f"line {number}\n" for number in range(3000)) + "size: {}\nend\n",
    ],
    ids=["one word", "one line", "many lines"],
)
def test_a_long_value_shows_the_part_that_differs(reckon, browser, shape):
    events = [version(i + 1, "big", "alice", {"file": shape.format(part)}) for i, part in enumerate(["OLD", "NEW"])]
    browser.open(report_of(reckon, events))
    assert (browser.texts(".removed mark"), browser.texts(".added mark")) == (["OLD"], ["NEW"])
    assert len(browser.text("#diff")) < 1000 and re.search("OLD.*→.*NEW", browser.texts(".row .detail")[-1])
    browser.click("#diff button", "Show all")
    assert len(browser.text("#diff")) > len(shape)


def test_the_tags_of_a_long_image_name_are_shown_everywhere(reckon, browser, log):
    image = "registry.example.com/a-long-organisation/a-longer-team/and-its-project/checkout-api"
    for tag in ("1.4.0", "1.4.1"):
        spec = log.deploy("alice", "api", image=f"{image}:{tag}")
        log.pod("api", 0, spec, READY)
    spec = log.deploy("bob", "api", image=f"{image}:1.5.0")
    log.pod("api", 1, spec, log.crashed())
    browser.open(report_of(reckon, log.saved(), "sts/api"))
    for part in (".story", ".cause code", "#diff", ".row[aria-selected=true] .detail"):
        assert re.search(r"1\.4\.1.*1\.5\.0", browser.text(part)), part
    assert re.search(r"1\.4\.0.*1\.4\.1", browser.text("#why"))
    assert re.search(r'api:1\.4\.1" to .*api:1\.5\.0"', reckon("diagnose", log.path, exit_code=1).stdout)


def test_an_all_clear_names_its_scope_and_an_empty_scope_is_none(reckon, browser, log):
    log.write("alice", "ConfigMap", "settings")
    browser.open(report_of(reckon, log.saved(), "-n", "shop"))
    assert browser.text("#findings").startswith("No findings in namespace shop, from 2026-01-01 00:00:02 UTC to ")
    browser.open(report_of(reckon, log.path, "cm/settings", "--to", "2026-01-02T00:00:00Z"))
    assert re.fullmatch("No findings in cm/settings in all .* to 2026-01-02T00:00:00Z.", browser.text("#findings"))
    for flags in (["-n", "shpo"], ["--from", "1000"]):
        browser.open(report_of(reckon, log.path, *flags))
        browser.press("j", "]", "+", "o", "2", "0")
        assert browser.text("#findings").startswith("No findings, but nothing to judge") and flags[1] in browser.text(
            "#findings"
        )
        assert not browser.texts("#findings .create") and browser.trouble() == []


def test_times_have_dates_and_a_zone_and_guesses_are_marked(reckon, browser, log):
    for number in range(3):
        log.write("alice", "ConfigMap", "settings", after=86400, data={"day": str(number)})
    browser.open(report_of(reckon, log.saved()))
    assert browser.texts(".row .time")[-2:] == ["2026-01-03 00:00:00", "2026-01-04 00:00:00"]
    assert browser.text("#axis-title") == "2026-01-02 to 2026-01-04, times in UTC" and browser.text("#zone") == "UTC"
    assert "01-03 00:00" in browser.texts(".tick") and "~" not in browser.text("#rows") + browser.text("#pane")
    browser.open(report_of(reckon, [version(number, "settings", "alice", {"n": str(number)}) for number in (1, 2)]))
    assert browser.texts(".row .time")[-1] == "~00:00:02" and "~ marks a guessed time" in browser.text("#zone")
    assert "~2026-01-01 00:00:02 UTC (a guessed time)" in browser.text("#pane") and "~" in browser.text("#summary")


def test_a_request_that_failed_is_not_shown_as_a_change(reckon, browser, log):
    log.write("alice", "ConfigMap", "settings")
    for code in (409, 500, 422, 403):
        log.request("bob", "patch", "ConfigMap", "settings", code, "no")
    browser.open(report_of(reckon, log.saved()))
    assert browser.texts(".row .trouble") == ["error", "refused", "refused"]
    assert browser.texts(".row .wait") == ["conflict"] and browser.texts(".row .change") == []
    assert len(found(browser, "refused")) == 2 and len(found(browser, "request")) == 4
    browser.click(".row", "403")
    assert browser.text("#pane .trouble") == "refused" and "Nothing was changed" in browser.text("#pane")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [400, 1400])
def test_it_fits_and_can_be_read(reckon, browser, width, scheme):
    visible = """[...document.querySelectorAll(".lane .name, .row .name")].every((name) =>
        name.lastChild.getBoundingClientRect().right <= name.getBoundingClientRect().right + 1 &&
        (innerWidth > 400 || [...name.children].every((part) => part.scrollWidth <= part.clientWidth + 1)))"""
    least_contrast = """{
        const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
            .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
        const ground = (node) => getComputedStyle(node).backgroundColor.replace("rgba(0, 0, 0, 0)", "") || ground(node.parentNode);
        Math.min(...[...document.querySelectorAll("main :is(p, a, span, code, pre, mark, strong):not(:empty)")]
            .map((node) => light(getComputedStyle(node).color) / light(ground(node))).map((ratio) => Math.max(ratio, 1 / ratio)));
    }"""  # noqa: E501
    for source in (AUDIT, HAND_EDIT):
        browser.open(report_of(reckon, source), width, scheme=scheme)
        for tab in "1234":
            browser.press(tab)
            assert browser.evaluate("document.documentElement.scrollWidth") <= width
            assert browser.evaluate(least_contrast) >= 4.5
    assert browser.evaluate(visible) and len(set(browser.texts(".lane-name"))) == len(browser.texts(".lane-name"))
    assert len([label for label in browser.texts(".tick") if label]) >= 2 and "UTC" in browser.text("#axis-title")
    assert browser.trouble() == []


@pytest.mark.parametrize("width", [400, 1400])
def test_the_keys_that_scroll_a_page_scroll_this_one(reckon, browser, width):
    page = report_of(reckon, AUDIT)
    for key in ("PageDown", "End", "ArrowDown"):
        browser.open(page, width)
        browser.press(key)
        eventually(lambda: browser.evaluate("scrollY") > 0, f"{key} to scroll")
        assert browser.evaluate("location.hash") == ""
    browser.click(".step", "trigger")
    browser.press("2")
    before = browser.evaluate("scrollY")
    browser.press("PageDown")
    eventually(lambda: browser.evaluate("scrollY") > before, "Page Down to scroll the object")


def test_hostile_text_stays_text_and_secrets_stay_out(reckon, browser):
    name = f"{HOSTILE}&tab=x#%2F/[a](https://example.com)```\n# @all"
    events = [version(i + 1, name, f"{HOSTILE}{i % 2}", {HOSTILE: f"{HOSTILE}{i % 2}"}) for i in range(8)]
    events += [version(10 + i, "db", f"m{i % 2}", {"password": f"{CANARY}{i % 2}"}, "Secret") for i in range(6)]
    page = report_of(reckon, events)
    assert not leaks.holds(page.read_bytes(), CANARY)
    browser.open(page)
    browser.click(".lane-name", "script")
    browser.click(".line", "script")
    browser.open(browser.evaluate("location.href"))
    for tab, part in [("2", "#explanation"), ("1", "#diff"), ("1", "#why"), ("3", "#comparison"), ("4", "#tree")]:
        browser.press(tab)
        for shown in map(browser.text, (part, "#findings", "#rows", "#chart", "#author")):
            assert "</script><img src=x" in shown and "\u202e" not in shown and "\x1b" not in shown, part
    assert browser.evaluate("[document.images.length, document.scripts.length, 'hacked' in window]") == [0, 2, False]
    browser.evaluate(
        "[...findings.children].filter((one) => !one.textContent.includes('script')).map((one) => one.remove())"
    )
    prose, command, end = clipboard(browser, "Copy as Markdown").split("\n````")
    assert not re.search(r"(?<!\\)([<\[`@]|://)|\n# ", prose) and "explain" in command and "[the report]" in end
    assert browser.trouble() == []
    assert leaks.holds(report_of(reckon, events, "--show-secrets").read_bytes(), CANARY)


def test_no_credential_comes_in_with_an_object_that_did_not_change(reckon, log):
    log.write("alice", "Secret", "db", stringData={"password": f"{CANARY}-secret"})
    log.write("alice", "ConfigMap", "notes", data={"note": f"it was {CANARY}-secret", "url": f"x://a:{CANARY}@db"})
    log.deploy("alice", "api", env=[{"name": "DB_PASSWORD", "value": f"{CANARY}-env"}])
    log.write("bob", "ConfigMap", "other", after=86400)
    for flags in (["--from", log.time(1)], ["--from", "1000"], ["cm/notes"], ["-n", "shop"]):
        assert not leaks.holds(report_of(reckon, log.saved(), *flags).read_bytes(), CANARY), flags
        assert leaks.holds(report_of(reckon, log.path, *flags, "--show-secrets").read_bytes(), CANARY), flags


def test_versions_of_a_long_value_share_their_room(reckon):
    lines = [f"setting_{number} = {number * 7919}\n" for number in range(4000)]
    texts = ["".join([*lines[: 30 * i], "edited\n", *lines[30 * i :]]) for i in range(100)]
    page = report_of(reckon, [version(60 * i + 1, "big", "alice", {"file": text}) for i, text in enumerate(texts)])
    assert page.stat().st_size < sum(map(len, texts)) / 10 and "Kevin Decker" in page.read_text()


@pytest.mark.skipif(bool(SANITIZER_OPTIONS), reason="it takes many minutes in a sanitized build")
def test_a_hundred_thousand_events(reckon, browser):
    events = (version(i + 1, f"map-{i % 2000}", "operator", {"count": str(i)}) for i in range(100_000))
    browser.open(report_of(reckon, events))
    assert browser.text("#count") == "100,001 of 100,001" and '+ "99999"' in browser.text("#diff")
    assert browser.evaluate("document.querySelectorAll('*').length") < 1000
    browser.press("/", *"77777", "Enter")
    assert "map-1777" in browser.text("#title") and browser.trouble() == []
