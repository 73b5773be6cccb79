"""plan, export, verify and key handling, as a user meets them."""

import json
import shutil
import subprocess

import pytest

from harness import BUILD, EXAMPLES
from harness.aks import AGENT_POOL, POOL, AksCluster, condition
from harness.leaks import holds
from harness.reckon import Reckon

CANARY = "canary-kubeconfig-5d1e77"
RUN = ("run", "--controllers=aks-pool")


@pytest.fixture
def recorded(plane, reckon, namespace):
    """A stopped operator's log of one ready pool, whose kubeconfig Secret it read."""
    cluster = AksCluster(plane.api, namespace)
    cluster.add_pool("web")
    cluster.set_kubeconfig(CANARY)
    operator = reckon.run(plane.kubeconfig, "--controllers", "aks-pool")
    cluster.make_ready("web")
    plane.api.wait_for(cluster.ref(POOL, "web"), {condition("NodesListed", "reason"): "KubeconfigInvalid"})
    operator.stop()
    return cluster


def test_every_command_has_help_with_an_example_that_parses(reckon):
    listed = reckon("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listed.splitlines()]
    assert len(commands) > 10
    for command in commands:
        example = reckon(command, "--help").stdout.split("Example:\n")[1].split("\n")[0]
        assert f"reckon {command}" in example
        for flag in (word.split("=")[0] for word in example.split("|")[0].split() if word.startswith("--")):
            assert f" {flag} " in reckon(command, "--help").stdout.split("Flags:")[1], f"{command} {flag}"
    assert "--help" in reckon("replay", "--form", "1", exit_code=2).stderr
    assert "--help" in reckon("reply", exit_code=2).stderr


def test_plan_shows_the_writes_and_what_it_waits_for(reckon):
    manifests = EXAMPLES / "aks-pool.yaml"
    plans = reckon.json("plan", "-f", manifests)["plans"]
    created = [write for plan in plans for write in plan["writes"] if write["verb"] == "create"]
    assert plans and [write["kind"] for write in created] == [AGENT_POOL[1]] * len(plans)
    assert "waits for: Azure Service Operator" in reckon("plan", "-f", manifests, "--exit-code", exit_code=1).stdout

    windows = reckon.folder / "windows.yaml"
    windows.write_bytes(manifests.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert len(reckon.json("plan", "-f", windows)["plans"]) == len(plans)

    orphan = reckon.folder / "orphan.json"
    orphan.write_text(json.dumps({"apiVersion": POOL[0], "kind": POOL[1], "metadata": {"name": "web"}}))
    assert "MachinePool" in reckon.json("plan", "-f", orphan)["plans"][0]["waitsFor"]
    orphan.write_text("a: 1\nb: [\n")
    assert "orphan.json: invalid YAML at line 3" in reckon("plan", "-f", orphan, exit_code=2).stderr


def test_plan_names_an_unknown_kind_and_a_field_of_the_wrong_type(reckon):
    def plan(*objects, exit_code):
        (reckon.folder / "in.json").write_text(json.dumps([{"metadata": {"name": "x"}} | each for each in objects]))
        return reckon("plan", "-f", reckon.folder / "in.json", "-f", EXAMPLES / "aks-pool.yaml", exit_code=exit_code)

    pool = {"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachinePool"}
    assert plan(pool | {"spec": {"replicas": 3}}, exit_code=0).stderr == ""
    assert "x: no controller knows the kind MachinePol in" in plan(pool | {"kind": "MachinePol"}, exit_code=0).stderr
    assert "aks-pool reads MachinePool in" in plan(pool | {"apiVersion": "cluster.x-k8s.io/v9"}, exit_code=0).stderr

    schema = {"type": "object", "properties": {"sizes": {"type": "array", "items": {"type": "number"}}}}
    spec = {"group": "example.test", "names": {"kind": "Widget"}}
    spec["versions"] = [{"name": "v1", "schema": {"openAPIV3Schema": schema}}]
    definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
    for wrong, cause in [
        (pool | {"spec": {"replicas": "3"}}, "x: spec.replicas is of type string, and must be of type integer"),
        (pool | {"spec": {"template": []}}, "spec.template is of type array, and must be of type object"),
        (pool | {"metadata": {"name": "x", "labels": {"on": True}}}, "metadata.labels.on is of type boolean"),
        ({"apiVersion": "example.test/v1", "kind": "Widget", "sizes": [1, 1.5, "2"]}, "sizes[2] is of type string"),
    ]:
        assert cause in plan(wrong, definition, exit_code=2).stderr


def test_a_bundle_replays_on_another_machine_and_holds_no_secret(recorded, reckon, tmp_path):
    elsewhere = Reckon(tmp_path / "elsewhere")
    masked, sealed = tmp_path / "masked.reckon", tmp_path / "sealed.reckon"
    with masked.open("wb") as pipe:
        command = [BUILD / "reckon", "export", reckon.data_dir, "-n", recorded.namespace, "--out", "-"]
        summary = subprocess.run(command, env=reckon.environment, stdout=pipe, stderr=subprocess.PIPE, check=True)
    assert b"anyone can read what remains" in summary.stderr
    elsewhere.check_replay(masked)
    assert not holds(elsewhere("log", masked, "-o", "json", "--show-secrets").stdout, CANARY)

    reckon("export", reckon.data_dir, "--sealed", "--out", sealed)
    assert "--key-file" in elsewhere("replay", sealed, exit_code=2).stderr
    assert holds(reckon("log", sealed, "-o", "json", "--show-secrets").stdout, CANARY)

    assert "not a bundle" in reckon("export", reckon.data_dir, "--out", reckon.key_file, exit_code=2).stderr
    assert "no object" in reckon("export", reckon.data_dir, "-n", "nowhere", "--out", masked, exit_code=2).stderr
    assert elsewhere.json("verify", masked)["intact"]
    assert reckon.json("bench", masked)["reconciles"] == elsewhere.check_replay(masked)["decisions"]


def test_an_unreadable_log_is_refused_or_set_aside_and_never_lost(recorded, plane, reckon, tmp_path):
    old_key = shutil.copy(reckon.key_file, tmp_path / "old.key")
    reckon("rotate-key", reckon.data_dir, "--new-key-file", tmp_path / "new.key")
    refused = reckon(*RUN, "--kubeconfig", plane.kubeconfig, "--data-dir", reckon.data_dir, exit_code=2)
    assert "wrong key" in refused.stderr and "set-aside" in refused.stderr

    operator = reckon.run(plane.kubeconfig, "--controllers", "aks-pool", "--on-unreadable-log=set-aside")
    operator.wait_for_output("set aside")
    recorded.add_pool("later")
    recorded.make_ready("later")
    operator.stop()
    reckon.check_replay()
    (aside,) = reckon.data_dir.glob("set-aside-*")
    assert reckon.json("verify", aside, "--key-file", tmp_path / "new.key")["intact"]
    reckon("verify", aside, "--key-file", old_key, exit_code=2)

    (journal,) = (reckon.data_dir / "log").glob("*.log")
    journal.write_bytes(journal.read_bytes()[:-20])
    assert "lost its end" in reckon("verify", reckon.data_dir, exit_code=1).stdout
    assert "lost its end" in reckon("replay", reckon.data_dir).stderr
    assert "ends early" in reckon("export", reckon.data_dir, "--out", tmp_path / "rest", exit_code=1).stderr
    reckon.check_replay(tmp_path / "rest")


def test_a_locked_foreign_or_newer_data_directory_is_refused_and_left_alone(recorded, plane, reckon, tmp_path):
    def refusal(folder):
        done = reckon(*RUN, "--kubeconfig", plane.kubeconfig, "--data-dir", folder, exit_code=2)
        return done.stderr.splitlines()[-1]

    def contents(folder):
        return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    operator = reckon.run(plane.kubeconfig, "--controllers", "aks-pool")
    recorded.add_pool("later")
    recorded.make_ready("later")
    assert "is locked" in refusal(reckon.data_dir)
    operator.stop()

    foreign = tmp_path / "foreign"
    foreign.mkdir()
    (foreign / "thesis.txt").write_text("precious")
    label = reckon.data_dir / "reckon.json"
    label.write_text(json.dumps({**json.loads(label.read_text()), "format": 99}))
    for folder, words in [(foreign, "it holds thesis.txt"), (reckon.data_dir, "from a newer reckon")]:
        before = contents(folder)
        assert words in refusal(folder)
        assert contents(folder) == before
