"""`reckon serve`: its page, its watches, and a history that grows."""

import base64
import http.client
import json
import re
import ssl

import pytest
import yaml

from harness import EXAMPLES, PATIENCE, SANITIZER_OPTIONS, eventually, leaks
from harness.control_plane import find_program
from harness.pages import version, watch_file
from harness.reckon import Operator

CANARY = "canary-7f3a9c"
AUDIT = EXAMPLES / "incidents/audit.log.gz"
MAPS = "/api/v1/namespaces/shop/configmaps"


class Served:
    def __init__(self, reckon, source, *flags):
        self.reckon, self.kubeconfig = reckon, reckon.folder / f"kubeconfig-{len(reckon.operators)}"
        self.process = reckon.start("serve", source, "--write-kubeconfig", self.kubeconfig, *flags)
        self.process.wait_for_output("get all -A")
        self.url, port, self.token = re.search(
            r"(http://127.0.0.1:(\d+)/\?token=(\w+)\S*)", self.process.output
        ).groups()
        self.ports = {"page": int(port), "api": int(re.search(r"https://127.0.0.1:(\d+)", self.process.output)[1])}

    def ask(self, side, path, method="GET", **headers):
        if side == "api":
            authority = yaml.safe_load(self.kubeconfig.read_text())["clusters"][0]["cluster"]
            context = ssl.create_default_context(
                cadata=base64.b64decode(authority["certificate-authority-data"]).decode()
            )
            context.check_hostname = False
            connection = http.client.HTTPSConnection("127.0.0.1", self.ports[side], timeout=PATIENCE, context=context)
        else:
            connection = http.client.HTTPConnection("127.0.0.1", self.ports[side], timeout=PATIENCE)
        connection.request(method, path, headers={"Authorization": f"Bearer {self.token}"} | headers)
        return connection.getresponse()

    def watch(self, query=""):
        """Once this returns, the watch has begun."""
        return map(json.loads, self.ask("api", f"{MAPS}?watch=true&{query}"))

    def kubectl(self, words):
        command = [find_program("kubectl"), "--kubeconfig", self.kubeconfig, *words.split()]
        output = self.reckon.folder / f"kubectl-{len(self.reckon.operators)}.log"
        self.reckon.operators.append(Operator(command, self.reckon.environment, output))
        return self.reckon.operators[-1]


def told(event):
    return event["type"], event["object"]["metadata"]["name"], event["object"].get("data", {}).get("size")


def test_the_page_is_the_report_and_its_address_has_no_token(reckon, browser):
    served = Served(reckon, AUDIT)
    browser.open(served.url)
    browser.wait_for("#diff", '- "256"+ "4096"')
    assert browser.texts(".chain .role") == ["cause", "via", "trigger", "symptom"]
    browser.click(".step", "trigger")
    browser.press("2")
    browser.wait_for("#yaml", "restartedAt")
    browser.click("button", "Copy as Markdown")
    browser.wait_for("button", "Copied")
    address, copied = browser.evaluate("location.href"), browser.evaluate("navigator.clipboard.readText()")
    assert served.token not in address + copied and browser.trouble() == []
    browser.open(address)
    browser.wait_for("#yaml", "restartedAt")
    browser.enter("#scope", "nonsense/x")
    browser.click("#window button")
    browser.wait_for("#notice", 'no kind "nonsense"')
    browser.back()
    served.process.stop()
    browser.wait_for("#notice", "does not answer")


def test_it_needs_no_kubeconfig(reckon):
    server = reckon.start("serve", AUDIT)
    server.wait_for_output("http://127.0.0.1:")
    assert "https" not in server.output
    server.stop()
    assert "add --at" in reckon("serve", AUDIT, "--speed", "2", exit_code=2).stderr


def test_it_checks_the_token_the_host_and_the_origin(reckon):
    served = Served(reckon, AUDIT)
    for side, path in [("page", "/"), ("page", "/events"), ("page", "/growth"), ("api", MAPS)]:
        port, scheme = served.ports[side], "https" if side == "api" else "http"
        for headers, status in [
            ({}, 200),
            ({"Host": f"localhost:{port}", "Origin": f"{scheme}://localhost:{port}"}, 200),
            ({"Authorization": ""}, 401),
            ({"Authorization": f"Bearer {served.token[:-1]}"}, 401),
            ({"Host": f"example.com:{port}"}, 403),
            ({"Host": f"127.0.0.1.example.com:{port}"}, 403),
            ({"Origin": "https://example.com"}, 403),
            ({"Origin": f"{scheme}://127.0.0.1:{port + 1}"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            assert served.ask(side, path, **headers).status == status, (side, path, headers)
        assert served.ask(side, path, "POST").status == 405
    cookie = served.ask("page", "/").getheader("Set-Cookie").split(";")[0]
    assert served.token not in cookie
    shell = served.ask("page", "/", Authorization="", Cookie=cookie)
    assert shell.status == 200 and b"api-config" not in shell.read()
    assert served.ask("page", "/events", Authorization="", Cookie=cookie).status == 401
    for path, cause in [
        ("/events?until=noon", b"until: "),
        ("/events?object=/x", b"KIND/NAME"),
        ("/object", b"a name"),
    ]:
        refusal = served.ask("page", path)
        assert refusal.status == 400 and cause in refusal.read()


def test_no_answer_has_a_secret_or_a_credential_unless_asked_for(reckon, log):
    log.write("alice", "Secret", "db", stringData={"password": f"{CANARY}-secret"})
    log.write("alice", "ConfigMap", "notes", data={"note": f"it was {CANARY}-secret"})
    log.deploy("alice", "api", env=[{"name": "DB_PASSWORD", "value": f"{CANARY}-env"}])
    for flags in ([], ["--show-secrets"]):
        served = Served(reckon, log.saved(), *flags)
        for side, path in [
            ("page", "/events"),
            ("page", "/events?object=cm/notes"),
            ("page", "/object?kind=ConfigMap&namespace=shop&name=notes"),
            ("api", "/apis/apps/v1/statefulsets"),
            ("api", f"{MAPS}?watch=1&timeoutSeconds=1"),
        ]:
            assert leaks.holds(served.ask(side, path).read(), CANARY) == bool(flags), path


def test_a_watch_of_the_past_stays_at_that_moment(reckon, log):
    for size in "123":
        log.write("alice", "ConfigMap", "settings", after=60, data={"size": size})
    served = Served(reckon, log.saved(), "--at", "2026-01-01T00:02:30Z")
    kubectl = served.kubectl("-n shop get cm -w")
    assert list(map(told, served.watch("timeoutSeconds=1"))) == [("ADDED", "settings", "2")]
    listed = json.load(served.ask("api", MAPS))["metadata"]["resourceVersion"]
    (bookmark,) = served.watch(f"timeoutSeconds=1&allowWatchBookmarks=true&resourceVersion={listed}")
    assert (bookmark["type"], bookmark["object"]["metadata"]) == ("BOOKMARK", {"resourceVersion": listed})
    _, end = served.watch("timeoutSeconds=1&sendInitialEvents=true")
    assert end["object"]["metadata"]["annotations"] == {"k8s.io/initial-events-end": "true"}
    assert [event["object"]["code"] for event in served.watch("resourceVersion=1")] == [410]
    assert served.ask("api", f"{MAPS}?watch=1&resourceVersion=x").status == 400
    kubectl.wait_for_output("settings")
    kubectl.check_running()
    served.process.stop()


def test_a_speed_plays_the_history_on(reckon, log):
    for size in "123":
        log.write("alice", "ConfigMap", "settings", after=60, data={"size": size})
    log.request("bob", "delete", "ConfigMap", "settings", 200)
    served = Served(reckon, log.saved(), "--at", "2026-01-01T00:01:30Z", "--speed", "1000")
    events = served.watch(f"resourceVersion={10**18}")
    changes = [("MODIFIED", "settings", "2"), ("MODIFIED", "settings", "3"), ("DELETED", "settings", "3")]
    assert [told(next(events)) for _ in changes] == changes


def test_the_page_and_watches_follow_a_recording(reckon, browser, plane, api, namespace):
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "settings"}}
    api.create(settings)

    def write(size, tier, **more):
        api.patch(settings, {"metadata": {"labels": {"tier": tier}}, "data": {"size": size, **more}})

    write("1", "a")
    recorder = reckon.start(
        "record", "configmaps", "-n", namespace, "--kubeconfig", plane.kubeconfig, "--data-dir", reckon.data_dir
    )
    eventually(lambda: "settings" in reckon("get", reckon.data_dir, "cm", exit_code=None).stdout)
    served = Served(reckon, reckon.data_dir)
    browser.open(served.url)
    browser.wait_for("#rows", "settings")
    kubectl = served.kubectl(f"-n {namespace} get cm settings -w -o jsonpath=size={{.data.size}},")
    kubectl.wait_for_output("size=1,")
    path = f"/api/v1/namespaces/{namespace}/configmaps?watch=1&labelSelector=tier=a"
    events = map(json.loads, served.ask("api", path))
    write("2", "a", url=f"x://a:{CANARY}@db")
    write("3", "b")
    seen = [next(events) for _ in range(3)]
    assert list(map(told, seen)) == [
        ("ADDED", "settings", "1"),
        ("MODIFIED", "settings", "2"),
        ("DELETED", "settings", "2"),
    ]
    assert not leaks.holds(json.dumps(seen), CANARY)
    kubectl.wait_for_output("size=1,size=2,size=3,")
    browser.wait_for("#rows", '"2" → "3"')
    assert browser.trouble() == []
    served.process.stop()
    recorder.stop()


def test_it_follows_an_audit_log_that_grows(reckon, log):
    log.write("alice", "ConfigMap", "settings", data={"size": "1"})
    events = Served(reckon, log.saved()).watch()
    log.write("bob", "ConfigMap", "settings", data={"size": "2"})
    with log.path.open("a") as file:
        file.write(json.dumps(log.entries[-1]) + "\n")
    assert [told(next(events)) for _ in range(2)] == [("ADDED", "settings", "1"), ("MODIFIED", "settings", "2")]


@pytest.mark.skipif(bool(SANITIZER_OPTIONS), reason="it takes many minutes in a sanitized build")
def test_a_long_history_comes_in_stretches(reckon, browser):
    events = [version(1, "old", "alice", {"size": "first"}), version(2, "old", "bob", {"size": "second"})]
    events += [version(10 * i + 10, f"map-{i % 10}", "operator", {"count": str(i)}) for i in range(30_000)]
    reckon("import", watch_file(reckon, events), "--data-dir", reckon.data_dir)
    browser.open(Served(reckon, reckon.data_dir).url)
    browser.wait_for("#diff", '+ "29999"')
    assert browser.text("#count") == "25,000 of 25,000"
    browser.evaluate("location.hash = 'object=ConfigMap/shop/old&tab=object&field=/data/size'")
    browser.wait_for("#explanation", "Last set by bob")
    browser.evaluate("location.hash = 'object=ConfigMap/shop/map-0&tab=compare&compare=2026-01-01T00:00:15Z'")
    browser.wait_for("#comparison", '-   count: "0"+   count: "29990"')
    browser.click("#stretch a", "Earlier")
    browser.wait_for("#count", "5,003 of 5,003")
    browser.enter("#scope", "cm/old")
    browser.enter("#until", "")
    browser.click("#window button")
    browser.wait_for("#diff", '- "first"+ "second"')
    assert browser.trouble() == []


@pytest.mark.long
def test_a_history_too_long_to_search_whole_still_hides_a_secret_that_is_long_gone(reckon):
    secret = version(1, "db", "alice", {"password": base64.b64encode(CANARY.encode()).decode()}, "Secret")
    events = [secret, version(2, "db", "alice", {}, "Secret")]
    events += [version(i + 10, f"map-{i % 10}", "operator", {"count": str(i)}) for i in range(130_000)]
    events += [version(200_000, "notes", "bob", {"note": f"it was {CANARY}", "url": f"x://a:{CANARY}2@db"})]
    reckon("import", watch_file(reckon, events), "--data-dir", reckon.data_dir)
    served = Served(reckon, reckon.data_dir)
    for side, path in [
        ("api", MAPS),
        ("page", "/object?kind=ConfigMap&namespace=shop&name=notes"),
        ("page", "/events"),
    ]:
        answer = served.ask(side, path).read()
        assert b"it was " in answer and not leaks.holds(answer, CANARY), path
