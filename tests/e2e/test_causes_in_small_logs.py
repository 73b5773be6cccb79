"""Cases that are quicker to write down than to stage: long times, long chains, and odd edits."""

import json
import shlex
import subprocess

import pytest

from harness.control_plane import find_program
from harness.small_log import CONTROLLER, READY


def findings(reckon, log, *arguments):
    return reckon.json("diagnose", log.saved(), *arguments, exit_code=None)["findings"]


def test_a_container_that_restarts_without_backing_off_is_in_a_loop_until_it_lasts(reckon, log):
    spec = log.deploy("alice", "api")
    log.pod("api", 0, spec, READY)
    log.pod("api", 0, spec, log.crashed(1, ran=900, ready=True), after=900)
    assert findings(reckon, log) == []
    for restarts in (2, 3):
        log.pod("api", 0, spec, log.crashed(restarts, ran=900, ready=True), after=900)
    assert [(found["type"], found["resolved"]) for found in findings(reckon, log)] == [("crash-loop", False)]
    log.write("bob", "ConfigMap", "other", after=3600)
    assert [found["resolved"] for found in findings(reckon, log)] == [True]


def test_a_pod_without_a_status_is_not_taken_for_unready(reckon, log):
    spec = log.deploy("alice", "api")
    log.pod("api", 0, spec, {"phase": "Pending"})
    log.write("bob", "ConfigMap", "other", after=3600)
    assert findings(reckon, log) == []


def test_a_failure_that_passes_through_many_services_is_one_incident(reckon, log):
    names = [f"tier{number}" for number in range(6)]
    specs = {}
    for name, needed in zip(names, ["", *names], strict=False):
        specs[name] = log.deploy("alice", name, args=[f"http://{needed}:80"])
        log.write("alice", "Service", name, spec={"selector": {"app": name}, "ports": [{"port": 80}]})
        log.pod(name, 0, specs[name], READY)
        log.write(CONTROLLER, "Endpoints", name, subsets=[{"addresses": [{"ip": "10.0.0.1"}]}])
    specs["tier0"] = log.deploy("bob", "tier0", args=["http://:80"], image="app:2")
    for name in names:
        log.pod(name, 1 if name == "tier0" else 0, specs[name], log.crashed())
        log.write(CONTROLLER, "Endpoints", name)
    for about in ([], ["sts/tier5"]):
        (finding,) = findings(reckon, log, *about)
        assert (finding["causes"][0]["name"], finding["causes"][0]["user"]) == ("tier0", "bob")


def test_a_setting_that_nothing_has_read_since_is_a_cause_however_old(reckon, log):
    for user, region in (("alice", "a"), ("bob", "b")):
        log.write(user, "ConfigMap", "settings", data={"REGION": region})
    log.seconds += 6 * 3600
    log.pod("api", 0, log.deploy("carol", "api", envFrom=[{"configMapRef": {"name": "settings"}}]), log.crashed())
    (finding,) = findings(reckon, log)
    assert (finding["causes"][0]["user"], finding["causes"][0]["confidence"]) == ("bob", "possible")


def test_a_secret_is_named_as_the_cause_and_never_shown(reckon, log):
    log.write("alice", "Secret", "db", data={"PASSWORD": "Y2FuYXJ5LW9sZA=="})
    spec = log.deploy("alice", "api", envFrom=[{"secretRef": {"name": "db"}}])
    log.pod("api", 0, spec, READY)
    log.write("bob", "Secret", "db", data={"PASSWORD": "Y2FuYXJ5LW5ldw=="})
    log.pod("api", 1, spec, log.crashed())
    cause = findings(reckon, log)[0]["causes"][0]
    assert (cause["field"], cause["user"], cause["after"]) == ("/data/PASSWORD", "bob", "<masked>")
    for command in (["diagnose"], ["diagnose", "-o", "json"], ["report", "--out", "-"]):
        assert "Y2FuYXJ5" not in reckon(command[0], log.path, *command[1:], exit_code=None).stdout
    assert "Y2FuYXJ5LW9sZA==" in findings(reckon, log, "--show-secrets")[0]["causes"][0]["undo"]


def test_a_secret_without_a_body_is_traced_to_the_custom_resource_that_names_it(reckon, log):
    log.write("alice", "DatabaseUser", "reporting", apiVersion="example.com/v1", spec={"secretName": "login"})
    log.entries[-1]["objectRef"]["apiGroup"] = "example.com"
    log.write("system:serviceaccount:db:operator", "Secret", "login")
    log.entries[-1] |= {"level": "Metadata", "responseObject": None}
    made = list(log.entries)
    log.pod("api", 0, log.deploy("alice", "api", envFrom=[{"secretRef": {"name": "login"}}]), READY)
    for entry, user in zip(made, ("dave", "system:serviceaccount:kube-system:generic-garbage-collector"), strict=True):
        log.seconds += 1
        request = {"verb": "delete", "user": {"username": user}, "auditID": user, "stageTimestamp": log.time()}
        log.entries.append(
            entry | request | {"responseObject": None, "responseStatus": {"code": 200, "status": "Success"}}
        )
    (finding,) = findings(reckon, log)
    assert (finding["type"], finding["causes"][0]["kind"], finding["causes"][0]["user"]) == (
        "broken-reference",
        "DatabaseUser",
        "dave",
    )


HOST, URL = {"name": "HOST", "value": "it's $(db)"}, {"name": "URL", "value": "$(HOST)/x"}


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ({"env": [HOST, URL]}, {"env": [URL]}),
        ({"env": [HOST]}, {"env": [{"name": "HOST", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]}),
        ({"livenessProbe": {"httpGet": {"port": 80}}}, {"livenessProbe": {"tcpSocket": {"port": 81}}}),
    ],
    ids=["the order of a list", "value and valueFrom", "a probe's handler"],
)
def test_undoing_gives_back_a_valid_object(reckon, log, plane, api, namespace, good, bad):
    log.pod("api", 0, log.deploy("alice", "api", **good), READY)
    log.pod("api", 1, log.deploy("bob", "api", **bad), log.crashed())
    patch = shlex.split(findings(reckon, log)[0]["causes"][0]["undo"])[-1]

    def created(name, container):
        template = {
            "metadata": {"labels": {"a": "b"}},
            "spec": {"containers": [{"name": "app", "image": "a"} | container]},
        }
        spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
        metadata = {"name": name, "namespace": namespace}
        return api.create({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec})

    # The server's defaults are not in the log, so the patch's tests would not hold.
    changes = json.dumps([step for step in json.loads(patch) if step["op"] != "test"])
    wanted, broken = created("good", good), created("bad", bad)
    kubectl = [find_program("kubectl"), "--kubeconfig", plane.kubeconfig, "-n", namespace]
    subprocess.run([*kubectl, "patch", "sts/bad", "--type=json", "-p", changes], check=True, env=reckon.environment)
    assert api.get(broken, "/spec/template") == wanted["spec"]["template"]
