"""`reckon serve`, asked by the real kubectl."""

import base64
import json
import re
import subprocess

import pytest

from harness import PATIENCE, ROOT
from harness.control_plane import find_program
from harness.leaks import copies_of, copies_shown, holds

INCIDENT = ROOT / "tests/data/incident"
CANARY = "canary-7f3a9c"


@pytest.fixture
def serve(reckon):
    """serve(source, *flags) gives a kubectl that returns all that it printed."""
    program, kubeconfig = find_program("kubectl"), reckon.folder / "kubeconfig"

    def kubectl(words, fails=False):
        command = [program, "--kubeconfig", kubeconfig, *words.split()]
        done = subprocess.run(command, env=reckon.environment, capture_output=True, text=True, timeout=PATIENCE)
        assert (done.returncode != 0) == fails, done.stderr
        return done.stdout + done.stderr

    def start(source, *flags):
        reckon.start("serve", source, "--write-kubeconfig", kubeconfig, *flags).wait_for_output("https://127.0.0.1:")
        assert kubeconfig.stat().st_mode & 0o777 == 0o600
        return kubectl

    return start


def test_get_and_describe(serve, reckon):
    kubectl = serve(INCIDENT / "must-gather")
    assert kubectl("-n shop get deploy").split()[:7] == [
        "NAME",
        "READY",
        "UP-TO-DATE",
        "AVAILABLE",
        "AGE",
        "web",
        "0/2",
    ]
    assert len(kubectl("get all -A -o name").split()) == 4
    assert json.loads(kubectl("-n shop get cm settings -o json"))["data"]["zip"] == "012345"
    described = kubectl("-n shop describe deploy web")
    assert "web-657f7f946 (2/2 replicas created)" in described and "from 5 to 2" in described
    assert len(re.findall("Status: +Pending", kubectl("-n shop describe pods"))) == 2
    assert "Active" in kubectl("describe namespace shop")
    assert "No resources found" in kubectl("-n other get pods") and "No resources found" in kubectl("get nodes")
    reckon.operators[0].stop()


def test_selectors(serve):
    kubectl = serve(INCIDENT / "must-gather")
    assert len(kubectl("get pods -A -o name -l app=web --field-selector status.phase=Pending").split()) == 2
    assert kubectl("get pods -A -o name -l app!=web") == ""
    assert "BadRequest" in kubectl("get --raw /api/v1/pods?labelSelector=app%20in", fails=True)
    assert kubectl("get cm -A -o name --field-selector metadata.name!=settings") == "configmap/phoenix\n"


def test_an_earlier_moment(serve):
    kubectl = serve(INCIDENT / "audit-requestresponse.log", "--at", "2026-12-25T05:19:35.2Z")
    assert kubectl("-n shop get deploy web -o jsonpath={.spec.replicas}") == "5"
    assert kubectl("-n shop get cm -o name").split() == ["configmap/held", "configmap/phoenix", "configmap/settings"]
    assert 'configmaps "nope" not found' in kubectl("-n shop get cm nope", fails=True)


def test_custom_kinds_and_hostile_text(serve, tmp_path):
    widget = {"apiVersion": "example.com/v1alpha1", "kind": "Policy", "metadata": {"name": "p"}}
    (tmp_path / "policy.json").write_text(json.dumps(widget | {"status": {"phase": "\x1b[2Jup"}}))
    kubectl = serve(tmp_path / "policy.json")
    table = kubectl("get policies.example.com")
    assert "[2Jup" in table and "\x1b" not in table
    assert "example.com/v1alpha1" in kubectl("describe policy p")


def test_secrets_are_masked_unless_asked_for(serve):
    kubectl = serve(INCIDENT / "list.json")
    assert "password:" in kubectl("-n shop describe secret db")
    for words in ["get secrets -A -o yaml", "-n shop get secret db -o json", "get secrets -A -v=9"]:
        assert not holds(kubectl(words), CANARY)
    assert holds(serve(INCIDENT / "list.json", "--show-secrets")("get secrets -A -o yaml"), CANARY)


@pytest.mark.parametrize("kind", ["Secret", "Service"])
def test_a_copy_of_a_secret_is_masked_too(serve, tmp_path, kind):
    data = {"password": base64.b64encode(CANARY.encode()).decode()}
    copies = copies_of({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "data": data})
    metadata = {"namespace": "shop", "name": "db", "annotations": copies | {"team": "billing"}}
    source = tmp_path / "db.json"
    source.write_text(json.dumps({"apiVersion": "v1", "kind": kind, "metadata": metadata}))

    kubectl = serve(source)
    for words in [f"get {kind} db -o json", f"get {kind} -o json", f"get {kind} -v=9", f"describe {kind} db"]:
        masked = kubectl(f"-n shop {words}")
        assert not any(copies_shown(masked, CANARY, copies)) and "billing" in masked, words
    whole = serve(source, "--show-secrets")(f"-n shop get {kind} db -o json")
    assert all(copies_shown(whole, CANARY, copies))


def test_it_needs_the_token_and_only_reads(serve):
    kubectl = serve(INCIDENT / "list.json")
    assert "logged in" in kubectl("--token wrong get --raw /api/v1/configmaps", fails=True)
    assert "read-only" in kubectl("-n shop delete cm settings", fails=True)
    assert kubectl("auth can-i watch pods") == "yes\n"
    assert "read-only" in kubectl("auth can-i delete pods", fails=True)


def test_someone_elses_kubeconfig_is_not_replaced(reckon, tmp_path):
    (tmp_path / "config").write_text("kind: Config\n")
    refusal = reckon("serve", INCIDENT / "list.json", "--write-kubeconfig", tmp_path / "config", exit_code=2)
    assert "left alone" in refusal.stderr and (tmp_path / "config").read_text() == "kind: Config\n"
