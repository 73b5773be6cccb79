"""What the history commands say of made-up audit logs: who it was, and all that changed."""

import json

import pytest

from harness import UPSTREAM

INCIDENTS = UPSTREAM / "kubernetes/incidents"
EARLIER = "2025-03-04T10:00:00Z"


def thing(kind, version, metadata=None, **body):
    identity = {"name": "x", "uid": "u", "resourceVersion": str(version), "creationTimestamp": EARLIER}
    return {"apiVersion": "v1", "kind": kind, "metadata": identity | (metadata or {}), **body}


@pytest.fixture
def audit_log(tmp_path):
    """From (user, verb, resource, reply), one a second."""

    def write(*requests):
        with (file := tmp_path / "audit.log").open("w") as log:
            for second, (user, verb, resource, reply) in enumerate(requests):
                target = dict(zip(("resource", "subresource"), resource.split("/"), strict=False))
                entry = {
                    "auditID": str(second),
                    "verb": verb,
                    "user": {"username": user},
                    "objectRef": {"apiVersion": "v1", "name": "x", **target},
                    "responseStatus": {"code": 200},
                    "responseObject": reply,
                    "stageTimestamp": f"2025-03-04T10:00:{second:02}Z",
                }
                print(json.dumps(entry), file=log)
        return file

    return write


def test_explain_shows_a_part_that_was_removed_whole(reckon, audit_log):
    full, empty = thing("Endpoints", 1, subsets=[{"ports": []}]), thing("Endpoints", 2)
    log = audit_log(("ada", "create", "endpoints", full), ("ben", "update", "endpoints", empty))
    change = reckon.json("explain", log, "endpoints/x")["change"]
    assert (change["user"], [each["pointer"] for each in change["changes"]]) == ("ben", ["/subsets"])


def test_a_deletion_is_told_with_who_asked_and_who_finished_it(reckon, audit_log):
    held, marked = {"finalizers": ["kubernetes"]}, {"deletionTimestamp": "2025-03-04T10:00:01Z"}
    log = audit_log(
        ("ada", "create", "namespaces", thing("Namespace", 1, spec=held)),
        ("ben", "delete", "namespaces", thing("Namespace", 2, marked, spec=held)),
        ("sweeper", "update", "namespaces/status", thing("Namespace", 3, marked, spec=held, status={"a": 1})),
        ("sweeper", "update", "namespaces/finalize", thing("Namespace", 3, marked, spec={})),
    )
    before = ("--at", "2025-03-04T10:00:02Z")
    text = reckon("explain", log, "ns/x", *before).stdout
    assert "It is Terminating: its deletion was asked for by ben" in text and '["kubernetes"]' in text
    (stuck,) = reckon.json("diagnose", log, "--to", before[1], "--stuck-after=1s", exit_code=1)["findings"]
    assert "--field /spec/finalizers" in stuck["next"]
    for command, code in (("log", 0), ("explain", 1)):
        text = reckon(command, log, "ns/x", exit_code=code).stdout
        assert "it went when sweeper took off the last finalizer" in text
        assert "was deleted by ben" in text or "deleted   Namespace x by ben" in text


def test_a_write_without_its_object_is_named_as_a_possibility(reckon, audit_log):
    log = audit_log(
        ("ada", "create", "configmaps", thing("ConfigMap", 1, data={"a": "1"})),
        ("ben", "patch", "configmaps", None),
        ("cleo", "update", "configmaps", thing("ConfigMap", 3, data={"a": "2"})),
    )
    text = reckon("explain", log, "cm/x", "--field=/data/a").stdout
    assert "does not name" in text and "may have been the patch by ben" in text and "cleo" not in text


@pytest.mark.parametrize("resource, findings", [("configmaps", 0), ("configmaps/status", 1)])
def test_a_deletion_that_a_write_without_its_object_may_have_ended_is_not_stuck(reckon, audit_log, resource, findings):
    marked = thing("ConfigMap", 1, {"deletionTimestamp": EARLIER, "finalizers": ["example.com/hold"]})
    log = audit_log(("ada", "delete", "configmaps", marked), ("ben", "update", resource, None))
    assert len(reckon.json("diagnose", log, exit_code=findings)["findings"]) == findings


def test_an_event_shows_what_it_says_and_a_guessed_time_is_marked(reckon, tmp_path):
    event = thing("Event", 1, reason="BackOff", message="it restarts", involvedObject={"kind": "Pod", "name": "p"})
    (file := tmp_path / "dump.json").write_text(json.dumps(event))
    said = {command: reckon(command, file, "event/x").stdout for command in ("log", "get", "explain")}
    assert all("BackOff on Pod p: it restarts" in text for text in said.values())
    assert f"~{EARLIER}" in said["log"] and "guessed" in said["log"] and "guessed" in said["explain"]
    assert reckon.records(source=file)[-1]["timeGuessed"] is True


@pytest.mark.parametrize("other, findings", [("system:apiserver", 0), ("another-controller", 1)])
def test_what_admission_books_in_a_status_is_no_fight(reckon, audit_log, other, findings):
    def used(number):
        return thing("ResourceQuota", number + 1, status={"used": {"pods": str(number % 2)}})

    log = audit_log(
        *[(other if n % 2 else "quota-controller", "update", "resourcequotas/status", used(n)) for n in range(9)]
    )
    assert len(reckon.json("diagnose", log, exit_code=findings)["findings"]) == findings


@pytest.mark.skipif(not INCIDENTS.is_dir(), reason="needs the recorded incidents")
def test_recorded_incidents(reckon):
    assert reckon.json("diagnose", INCIDENTS / "healthy.audit.log.gz")["findings"] == []
    assert "/subsets" in reckon("explain", INCIDENTS / "selector.audit.log.gz", "endpoints/checkout").stdout
    assert "Terminating" in reckon("explain", INCIDENTS / "finalizer.audit.log.gz", "ns/finalizer").stdout
    assert "CrashLoopBackOff" in reckon("get", INCIDENTS / "config-oom.audit.log.gz", "pods").stdout
    assert "exceeded quota" in reckon("log", INCIDENTS / "quota.audit.log.gz").stdout
