"""log, get, diff, explain and diagnose, on what a real API server did."""

import json
import os
import pty
import re
import subprocess

import pytest

from harness import BUILD, EXAMPLES, ROOT, aks, eventually, leaks
from harness.api import ref
from harness.control_plane import find_program

INCIDENT = ROOT / "tests/data/incident"
AUDIT = INCIDENT / "audit-requestresponse.log"
CANARY = "canary-7f3a9c"
DEPLOYMENT = ("apps/v1", "Deployment")


def patch_as(api, manager, target, patch):
    api.call("PATCH", f"{api.path(target)}?fieldManager={manager}", patch)


@pytest.mark.parametrize(
    ("file", "user"), [("audit-requestresponse.log", "gitops"), ("watch-raw-deployments.jsonl", None)]
)
def test_who_scaled_the_deployment(reckon, file, user):
    source = INCIDENT / file
    why = reckon.json("explain", source, "deploy/web", "--field", "/spec/replicas")
    change, scaled = why["change"], why["earlier"][0]
    assert (change["manager"], change.get("user"), change["before"], change["after"]) == ("gitops", user, 5, 2)
    assert (scaled["manager"], scaled["after"]) == ("oncall", 5)
    assert reckon.json("get", source, "Deployments.apps", "web", "--at", str(scaled["seq"]))["spec"]["replicas"] == 5
    changes = reckon.json("diff", source, "deploy/web", "--to", str(scaled["seq"]), exit_code=1)["changes"]
    assert [change["manager"] for change in changes if change["pointer"] == "/spec/replicas"] == ["oncall"]
    assert "No difference" in reckon("diff", source, "deploy/web", "--from", "0s").stdout
    assert "/spec/replicas: 2 -> 5" in reckon("log", source, "deploy/web").stdout
    assert reckon.json("diagnose", source) == {"findings": []}


def test_get_follows_kubectl(reckon):
    assert reckon("get", AUDIT, "cm", "-o", "name").stdout == "configmap/phoenix\nconfigmap/settings\n"
    assert reckon.json("get", AUDIT, "cm", "-n", "elsewhere")["items"] == []
    assert reckon.json("get", AUDIT, "cm", "-l", "no=such")["items"] == []
    assert reckon("get", AUDIT, "cm/held", "-o", "json", exit_code=1).stdout == ""
    assert "deleted" in reckon("explain", AUDIT, "cm/held", exit_code=1).stdout
    assert "it has configmap, deployment.apps, secret" in reckon("get", AUDIT, "confgmap", exit_code=2).stderr
    assert "--selector" in reckon("get", AUDIT, "cm", "-l", "a in (", exit_code=2).stderr


def on_a_terminal(reckon, *arguments, **env):
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", 0) as screen, os.fdopen(theirs) as terminal:
        subprocess.run([BUILD / "reckon", *arguments], stdout=terminal, env=reckon.environment | env, check=True)
        return screen.read(4096)


def test_colour_needs_a_terminal_and_follows_no_color(reckon):
    command = ("log", AUDIT, "cm/settings")
    assert b"\x1b[" in on_a_terminal(reckon, *command)
    assert b"\x1b[" not in on_a_terminal(reckon, *command, NO_COLOR="1")
    assert "\x1b[" not in reckon(*command).stdout


@pytest.mark.parametrize(
    "command",
    [
        ["log", "-o", "json"],
        ["get", "secrets", "-o", "yaml"],
        ["explain", "secret/db", "--field", "/data"],
        ["diff", "secret/db", "--from", "1"],
        ["report", "--out", "-"],
    ],
)
def test_secrets_are_masked_unless_asked_for(reckon, command):
    arguments = (command[0], AUDIT, *command[1:])
    assert not leaks.holds(reckon(*arguments, exit_code=None).stdout, CANARY)
    assert leaks.holds(reckon(*arguments, "--show-secrets", exit_code=None).stdout, CANARY)


def test_explain_shows_the_positions_that_chose_a_primary_before_all_else_that_was_read(reckon):
    recording = EXAMPLES / "incidents/postgres-failover.reckon"
    story = reckon("explain", recording, "cluster/db", "--field", "/status/targetPrimary").stdout
    cause = story.partition("\nBefore that")[0]
    counts = reckon.json("replay", recording)
    assert counts["diverged"] == 0 and counts["unverifiable"] <= 5, counts  # Those that look for outdated Pods.
    assert re.findall(r'/pods/(db-\d):.* receivedLsn="[0-9A-F]+/', cause) == ["db-2", "db-3"], cause


def test_explain_leads_from_reckons_write_to_the_person(reckon, plane, api, namespace):
    cluster = aks.AksCluster(api, namespace)
    cluster.add_pool("web")
    operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool")
    cluster.make_ready("web")
    agent_pool = cluster.ref(aks.AGENT_POOL, "web")
    patch_as(api, "alice", cluster.ref(aks.MACHINE_POOL, "web"), {"spec": {"replicas": 7}})
    api.wait_for(agent_pool, {"/spec/count": 7})
    operator.stop()
    operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool")
    patch_as(api, "bob", agent_pool, {"spec": {"vmSize": "tiny"}})
    api.wait_for(agent_pool, {"/spec/vmSize": "Standard_D2s_v3"})

    def cause_of(field):
        why = reckon.json("explain", reckon.data_dir, "managedclustersagentpool/web", "--field", field)
        assert why["change"].get("decision", {}).get("controller") == "aks-pool"
        return [(cause["kind"], cause.get("manager")) for cause in why["change"]["decision"]["causes"]]

    eventually(lambda: ("ManagedClustersAgentPool", "bob") in cause_of("/spec/vmSize"))
    aks.report_ready(api, agent_pool, count=7)
    eventually(lambda: reckon.json("diagnose", reckon.data_dir) == {"findings": []})
    operator.stop()
    assert ("MachinePool", "alice") in cause_of("/spec/count")


@pytest.fixture
def busy_plane(new_plane):
    """With Kubernetes' own controllers at work, and renewing their Lease."""
    plane = new_plane()
    kubeconfig = plane.folder / "admin.kubeconfig"
    kubeconfig.write_text(plane.kubeconfig_text(plane.tokens["admin"]))
    flags = "--secure-port=0 --controllers=deployment,replicaset,garbagecollector --leader-elect-retry-period=200ms"
    with (plane.folder / "controllers.log").open("wb") as log:
        command = [find_program("kube-controller-manager"), f"--kubeconfig={kubeconfig}", *flags.split()]
        process = subprocess.Popen(command, stdout=log, stderr=log)
    yield plane
    process.kill()
    process.wait()


def roll_out(api, web, image, replicas):
    """Plays the kubelet until every Pod runs the image."""
    patch_as(api, "gitops", web, {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": image}]}}}})

    def done():
        pods = api.items(("v1", "Pod"), web["namespace"])
        for pod in pods:
            if pod["status"]["phase"] != "Running":
                status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                api.call("PATCH", f"{api.path(pod)}/status?fieldManager=kubelet", {"status": status}, allow=[404])
        return [pod["spec"]["containers"][0]["image"] for pod in pods] == [image] * replicas

    eventually(done, f"the rollout of {image}")


def test_real_rollouts_are_healthy_and_a_real_fight_is_found(reckon, busy_plane):
    api, web = busy_plane.api, ref(DEPLOYMENT, "shop", "web")
    kinds = "deploy,rs,pods,leases,events,cm"
    recorder = reckon.start("record", "--kubeconfig", busy_plane.kubeconfig, "--data-dir", reckon.data_dir, kinds)
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app", "image": "v1"}]}}
    spec = {"replicas": 12, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    spec["strategy"] = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    api.create(
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "shop", "name": "web"}, "spec": spec}
    )

    def recorded(*arguments):
        return reckon("log", reckon.data_dir, *arguments, exit_code=None).stdout

    eventually(lambda: recorded("deploy/web"))
    for image in ("v1", "v2", "v1"):
        roll_out(api, web, image, 12)
    eventually(lambda: recorded("leases").count("/spec/renewTime") > 25)
    assert recorded("deploy/web").count("updated") > 25
    assert reckon.json("diagnose", reckon.data_dir) == {"findings": []}

    for manager, replicas in [("autoscaler", 13), ("gitops", 12)] * 3:
        patch_as(api, manager, web, {"spec": {"replicas": replicas}})
    metadata = {"namespace": "shop", "name": "held", "finalizers": ["example.com/backup"]}
    api.delete(api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}))
    eventually(lambda: "deleting" in recorded("cm/held") and recorded("deploy/web").count("/spec/replicas") == 6)
    recorder.stop()
    fight, stuck = reckon.json("diagnose", reckon.data_dir, "--stuck-after", "0s", exit_code=1)["findings"]
    assert (fight["type"], fight["name"], fight["managers"]) == ("fight", "web", ["autoscaler", "gitops"])
    assert (stuck["type"], stuck["name"], stuck["finalizers"]) == ("stuck-deletion", "held", ["example.com/backup"])
    assert "by gitops" in reckon(*fight["next"].split()[1:]).stdout
    assert "waits for the finalizers" in reckon(*stuck["next"].split()[1:]).stdout


@pytest.mark.parametrize("values, findings", [(range(25), []), ([2, 5] * 8, ["hot-loop"])])
def test_a_file_without_times_shows_a_loop_only_by_going_back_and_forth(reckon, values, findings):
    metadata = {"namespace": "a", "name": "c", "uid": "u", "creationTimestamp": "2026-01-01T00:00:00Z"}
    versions = [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {**metadata, "resourceVersion": str(10 + number)}}
        | {"data": {"size": str(value)}}
        for number, value in enumerate(values)
    ]
    file = reckon.folder / "watched.json"
    file.write_text("\n".join(map(json.dumps, versions)))
    found = reckon.json("diagnose", file, exit_code=len(findings))["findings"]
    assert [finding["type"] for finding in found] == findings
