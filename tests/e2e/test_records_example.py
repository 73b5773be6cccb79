"""The example that keeps records in an outside service, built against the installed package."""

import json
import time

import pytest

from harness import ROOT, eventually
from harness.installed import build_example, shell
from harness.monitoring import PORTS, lines, metrics, wait_until_ready
from harness.reckon import Reckon
from harness.service import TextService

FAILING = 'reckon_failing_objects{controller="records"}'


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    return build_example(prefix, "records", tmp_path_factory.mktemp("example"))


@pytest.fixture
def records(example, api, tmp_path):
    api.install_crds(ROOT / "examples/records/crd.yaml")
    program = Reckon(tmp_path / "home", program=example / "build/records")
    yield program
    program.kill_all()


@pytest.fixture
def service():
    with TextService() as running:
        yield running


def record(namespace, name, text):
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "example.com/v1", "kind": "Record", "metadata": metadata, "spec": {"text": text}}


def test_it_is_short_and_passes_its_own_test(example):
    assert sum(len(file.read_text().splitlines()) for file in (ROOT / "examples/records").iterdir()) < 150
    shell(example / "build/records_test", cwd=example)


def test_its_workload_stands_in_for_the_service(example, tmp_path):
    program = Reckon(tmp_path / "home", program=example / "build/records")
    assert program.json("bench")["reconcilers"][0]["writes"] > 300


def test_it_survives_a_kill_between_each_call_and_its_answer(records, plane, api, namespace):
    with TextService() as service:

        def kill_during(operator, method):
            eventually(lambda: service.count(method) == 1, f"the {method}")
            operator.kill()
            service.held.clear()
            return records.run(plane.kubeconfig, "-n", namespace, "--records-url", service.url)

        service.held = {("PUT", "one")}
        note = api.create(record(namespace, "note", "one"))
        operator = kill_during(records.run(plane.kubeconfig, "-n", namespace, "--records-url", service.url), "PUT")
        api.wait_for(note, {"/status/storedGeneration": 1})
        assert (service.texts, service.count("PUT")) == ({f"/{note['metadata']['uid']}": "one"}, 2)
        assert api.get(note, "/status/error") is None

        service.held = {("DELETE", "one")}
        api.delete(note)
        operator = kill_during(operator, "DELETE")
        api.wait_until_gone(note)
        assert (service.texts, service.count("DELETE")) == ({}, 2)
        operator.stop()

    # The service is down.
    records.check_replay()
    explained = records("explain", records.data_dir, "record/note", "--field", "/status/storedGeneration", exit_code=1)
    assert "when question delete-record was answered" in explained.stdout


def test_an_outage_is_reported_and_passes_and_drift_is_repaired(records, service, plane, api, namespace):
    service.failing = True
    operator = records.run(plane.kubeconfig, "-n", namespace, "--records-url", service.url, *PORTS)
    note = api.create(record(namespace, "note", "one"))
    api.wait_for(note, {"/status/error": "HTTP status 503"})
    eventually(lambda: metrics(operator)['reckon_call_failures_total{question="put-record"}'] >= 3, "two retries")
    assert metrics(operator)[FAILING] == 1
    assert [line["object"] for line in lines(operator, "call failed")] == [f"Record {namespace}/note"]
    explained = records("explain", records.data_dir, "record/note", "--field", "/status/error").stdout
    assert "question put-record failed" in explained and "failed: HTTP status 503" in explained
    service.failing = False
    api.wait_for(note, {"/status/storedGeneration": 1})
    assert api.get(note, "/status/error") is None

    assert metrics(operator)[FAILING] == 0 and lines(operator, "call succeeded again")

    service.texts.clear()
    eventually(lambda: list(service.texts.values()) == ["one"], "the repair")
    operator.stop()
    records.check_replay()
    story = records("log", records.data_dir, "record/note").stdout
    assert "call-failed  question put-record" in story and "HTTP status 503" in story
    (finding,) = records.json("diagnose", records.data_dir, exit_code=1)["findings"]
    assert (finding["type"], finding["name"], finding["resolved"]) == ("failing-call", "note", True)


def test_a_slow_call_holds_up_no_other_and_ends_at_its_deadline(records, service, plane, api, namespace):
    service.held = {("GET", "slow")}
    records.run(plane.kubeconfig, "-n", namespace, "--records-url", service.url)
    slow = api.create(record(namespace, "slow", "slow"))
    eventually(lambda: service.count("GET"), "the poll")
    api.wait_for(api.create(record(namespace, "quick", "quick")), {"/status/storedGeneration": 1})
    api.wait_for(slow, {"/status/error": "no answer within 5s"})
    service.held.clear()
    api.wait_for(slow, {"/status/storedGeneration": 1})


def test_only_the_leader_acts(records, service, plane, api, namespace, tmp_path):
    note = record(namespace, "note", "one")
    note["metadata"]["finalizers"] = ["example.com/stored"]
    (tmp_path / "note.json").write_text(json.dumps(api.create(note)))
    held = {"holderIdentity": "someone-else", "leaseDurationSeconds": 3600, "renewTime": "2100-01-01T00:00:00.000000Z"}
    metadata = {"namespace": namespace, "name": "reckon"}
    lease = api.create({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": held})

    env, flags = {"RECORDS_URL": service.url}, ("-n", namespace, *PORTS)
    assert "waits for" in records("plan", "-f", tmp_path / "note.json", env=env).stdout
    shadow = records.run(plane.kubeconfig, *flags, "--shadow", data_dir=tmp_path / "shadow", env=env)
    standby = records.run(plane.kubeconfig, *flags, "--leader-elect", "--leader-election-namespace", namespace, env=env)
    wait_until_ready(shadow)
    wait_until_ready(standby)
    shadow.wait_for_output("would call")
    time.sleep(2)
    assert service.requests == []

    api.patch(lease, {"spec": {"holderIdentity": ""}})
    api.wait_for(note, {"/status/storedGeneration": 1})
    assert service.count("PUT") == 1
