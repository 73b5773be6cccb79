"""Provider IDs from a workload cluster, and the secrecy of its kubeconfig."""

import json
import time

import pytest

from harness import eventually, leaks
from harness.aks import POOL, AksCluster, condition
from harness.cases import QUIET_SECONDS
from harness.control_plane import free_port
from harness.tap import Tap

FLAGS = ("--controllers", "aks-pool", "--log-level", "debug")
REASON = condition("NodesListed", "reason")


@pytest.fixture
def shop(api, namespace):
    cluster = AksCluster(api, namespace)
    cluster.add_pool("web")
    return cluster


@pytest.fixture
def workload(shared_plane):
    return shared_plane("workload")


def test_provider_ids_follow_the_nodes_across_a_rotation_and_a_restart(plane, api, workload, shop, reckon):
    pool = shop.ref(POOL, "web")
    first = workload.api.create(shop.node("web", "first", "azure:///z"))
    workload.api.create(shop.node("another", "stranger", "azure:///stranger"))
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    shop.make_ready("web")
    api.wait_for(pool, {REASON: "WaitingForKubeconfig"})
    shop.set_kubeconfig(workload.kubeconfig_text())
    api.wait_for(pool, {"/spec/providerIDList": ["azure:///z"], "/status/ready": True, "/status/replicas": 2})

    second = workload.api.create(shop.node("web", "second", ""))
    api.wait_for(pool, {REASON: "WaitingForNodes", "/status/ready": False, "/spec/providerIDList": ["azure:///z"]})
    workload.api.patch(second, {"spec": {"providerID": "azure:///a"}})
    api.wait_for(pool, {"/spec/providerIDList": ["azure:///a", "azure:///z"], "/status/ready": True})

    def wait_for_a_watch_with_the_new_token(since):
        eventually(lambda: ("spare", "watch") in [(e["user"]["username"], e["verb"]) for e in workload.requests(since)])
        time.sleep(QUIET_SECONDS)

    time.sleep(QUIET_SECONDS)
    mark, workload_mark = plane.audit_mark(), workload.audit_mark()
    shop.set_kubeconfig(workload.kubeconfig_text(workload.tokens["spare"]))
    wait_for_a_watch_with_the_new_token(workload_mark)
    operator.kill()
    workload_mark = workload.audit_mark()
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    operator.wait_for_output("source synced")
    wait_for_a_watch_with_the_new_token(workload_mark)
    assert plane.writes(mark) == []

    workload.api.delete(first)
    api.wait_for(pool, {"/spec/providerIDList": ["azure:///a"]})
    operator.stop()
    assert workload.writes(workload_mark) == []
    reckon.check_replay()


def test_a_bad_kubeconfig_is_explained_and_no_token_ever_shows(plane, api, workload, shop, reckon, tmp_path):
    pool, token, refused_token = shop.ref(POOL, "web"), workload.tokens["reckon"], "canary-that-is-refused-7f3a"
    ran = tmp_path / "plugin-ran"
    with_plugin = json.loads(workload.kubeconfig_text())
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [str(ran)]}
    with_plugin["users"][0]["user"]["exec"] = plugin
    bad_kubeconfigs = [
        (f"token: [{token}", "KubeconfigInvalid"),
        (json.dumps(with_plugin), "KubeconfigInvalid"),
        (workload.kubeconfig_text(refused_token), "WorkloadClusterUnreachable"),
        (workload.kubeconfig_text(server=f"https://127.0.0.1:{free_port()}"), "WorkloadClusterUnreachable"),
    ]
    workload.api.create(shop.node("web", "only", "azure:///only"))
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    shop.make_ready("web")
    for text, reason in bad_kubeconfigs:
        shop.set_kubeconfig(workload.kubeconfig_text())
        api.wait_for(pool, {"/status/ready": True})
        shop.set_kubeconfig(text)
        api.wait_for(pool, {REASON: reason, "/status/ready": False, "/spec/providerIDList": ["azure:///only"]})
    operator.stop()
    assert not ran.exists()
    reckon.check_replay()

    commands = [["log"], ["log", "-o", "json"], ["replay"], ["get", "secrets", "-A", "-o", "yaml"]]
    outputs = [reckon(command, reckon.data_dir, *flags) for command, *flags in commands]
    revealed = reckon.records("--show-secrets")
    for canary in (token, refused_token):
        assert leaks.files_holding(reckon.folder, canary) == []  # The log, the key and the operator's output.
        assert [done.args for done in outputs if leaks.holds(done.stdout + done.stderr, canary)] == []
        places = {(r.get("kind"), pointer) for r in revealed for pointer in leaks.pointers_holding(r, canary)}
        assert places == {("Secret", "/object/data/value")}


@pytest.mark.parametrize("clusters", [1, 40], ids=["a-watch-each", "one-shared-watch"])
def test_other_secrets_are_never_fetched(plane, api, namespace, reckon, tmp_path, clusters):
    canary, wanted = "canary-of-a-bystander-91c2", "a kubeconfig that reckon must read"
    shops = [AksCluster(api, f"{namespace}-{number}") for number in range(clusters)]
    meta = {"namespace": shops[0].namespace, "name": "bystander"}
    bystander = api.create({"apiVersion": "v1", "kind": "Secret", "metadata": meta, "stringData": {"value": canary}})
    with Tap(plane) as tap:
        (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(server=tap.url))
        operator = reckon.run(tmp_path / "kubeconfig", *FLAGS)
        for shop in shops:
            shop.add_pool("web")
            shop.make_ready("web")
        api.patch(bystander, {"stringData": {"again": canary}})
        shops[-1].set_kubeconfig(wanted)
        api.wait_for(shops[-1].ref(POOL, "web"), {REASON: "KubeconfigInvalid"})
        operator.stop()
    assert leaks.holds(tap.received, wanted), "the tap must see the Secret that reckon does fetch"
    assert not leaks.holds(tap.received, canary)
    assert "bystander" not in json.dumps(reckon.records("--show-secrets"))
