"""The engine's promises, shown with the aks-pool controller on a real API server."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PATIENCE, eventually
from harness.aks import AGENT_POOL, CLUSTER, CONTROL_PLANE, MACHINE_POOL, POOL, AksCluster, condition, report_ready
from harness.cases import QUIET_SECONDS
from harness.fields import follow

FLAGS = ("--controllers", "aks-pool")


@pytest.fixture
def shop(api, namespace):
    return AksCluster(api, namespace)


def decisions(reckon, *arguments):
    return [record for record in reckon.records(*arguments) if record["type"] == "decision"]


def wait_for_rest(reckon):
    """Until no reducer has run for longer than a record may take to reach the disk. Returns the decisions."""

    def at_rest():
        before = decisions(reckon)
        time.sleep(2 * QUIET_SECONDS)
        return before if decisions(reckon) == before else None

    return eventually(at_rest, "the reducers to rest")


def test_a_thousand_pools_converge_and_a_crash_costs_no_write(new_plane, reckon):
    plane = new_plane()
    api, shop = plane.api, AksCluster(plane.api, "fleet")
    names = [f"p{number}" for number in range(1000)]

    def all_pools_say(pointer, wanted):
        return sum(follow(pool, pointer) == wanted for pool in api.items(POOL)) == len(names)

    operator = reckon.run(plane.kubeconfig, *FLAGS)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(shop.add_pool, names))
        eventually(lambda: all_pools_say(condition("Ready", "reason"), "Creating"), timeout=5 * PATIENCE, pause=1)
        list(threads.map(lambda agent_pool: report_ready(api, agent_pool), api.items(AGENT_POOL)))
    eventually(lambda: all_pools_say(condition("AgentPoolsReady"), "True"), timeout=5 * PATIENCE, pause=1)
    time.sleep(QUIET_SECONDS)
    assert len(plane.writes()) >= 5 * len(names), "the audit log must show reckon's writes"

    operator.kill()
    mark = plane.audit_mark()
    operator = reckon.run(plane.kubeconfig, *FLAGS)

    def every_pool_decided_again():
        records = reckon.records("--from", str(restart))
        done = {record["name"] for record in records if record["type"] == "decision" and not record.get("suspended")}
        return len(done) == len(names)

    def second_start():
        return [record["seq"] for record in reckon.records() if record["type"] == "start"][1:]

    operator.wait_for_output("source synced")
    (restart,) = eventually(second_start, "the restart to be logged", 5 * PATIENCE)
    eventually(every_pool_decided_again, "a decision on every pool", pause=1)
    time.sleep(2 * QUIET_SECONDS)
    assert plane.writes(mark) == []

    operator.kill()
    api.patch(shop.ref(MACHINE_POOL, "p1"), {"spec": {"replicas": 7}})
    api.patch(shop.ref(AGENT_POOL, "p2"), {"spec": {"vmSize": "by-hand"}})
    api.delete(shop.ref(AGENT_POOL, "p3"))
    api.delete(shop.ref(POOL, "p4"))
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    api.wait_for(shop.ref(AGENT_POOL, "p1"), {"/spec/count": 7})
    api.wait_for(shop.ref(AGENT_POOL, "p2"), {"/spec/vmSize": "Standard_D2s_v3"})
    api.wait_for(shop.ref(AGENT_POOL, "p3"))
    api.wait_until_gone(shop.ref(POOL, "p4"))
    assert api.get(shop.ref(AGENT_POOL, "p4")) is None
    operator.stop()
    touched = {event["objectRef"]["name"] for event in plane.requests(mark) if event["verb"] in ("patch", "delete")}
    assert touched <= {"p1", "p2", "p3", "p4"}
    reckon.check_replay()


def test_a_field_that_no_reducer_read_runs_no_reducer(plane, api, shop, reckon):
    pool = shop.add_pool("web")
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    shop.make_ready("web")
    before = wait_for_rest(reckon)

    changed = [
        api.patch(pool, {"metadata": {"annotations": {"note": "unread"}}}),
        api.patch_status(shop.ref(AGENT_POOL, "web"), {"provisioningState": "Succeeded"}),
        api.patch_status(shop.ref(MACHINE_POOL, "web"), {"readyReplicas": 2}),
        api.patch_status(shop.ref(CLUSTER, "shop"), {"phase": "Provisioned"}),
        api.patch_status(shop.ref(CONTROL_PLANE, "shop"), {"ready": True}),
    ]
    versions = {obj["metadata"]["resourceVersion"] for obj in changed}
    eventually(lambda: versions <= {follow(r, "/object/metadata/resourceVersion") for r in reckon.records()})
    assert wait_for_rest(reckon) == before

    api.patch(shop.ref(MACHINE_POOL, "web"), {"spec": {"replicas": 3}})
    api.wait_for(shop.ref(AGENT_POOL, "web"), {"/spec/count": 3})
    operator.stop()
    assert decisions(reckon)[len(before)]["trigger"]["kind"] == "MachinePool"


def test_an_object_that_cannot_be_parsed_or_reduced_harms_only_itself(plane, api, shop, reckon):
    too_deep = "bottom"
    for _ in range(400):
        too_deep = {"a": too_deep}
    shop.add_pool("listed", nodeLabels=too_deep)
    shop.add_pool("patch", asoManagedClustersAgentPoolPatches=["{not json"])
    shop.add_pool("mistyped", taints="none", scaling=[1], kubeletConfig=7, maxPods="many")
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    api.wait_for(shop.ref(POOL, "patch"), {condition("Ready", "message"): {"$regex": "patch at index 0"}})
    api.wait_for(shop.ref(POOL, "mistyped"), {condition("Ready", "message"): {"$regex": "422 Invalid.*maxPods"}})

    mark = plane.audit_mark()
    shop.add_pool("watched", nodeLabels=too_deep)
    shop.add_pool("good")
    shop.make_ready("good")
    operator.wait_for_output("levels deep", count=2)
    assert [obj["metadata"]["name"] for obj in api.items(AGENT_POOL)] == ["good"]
    relists = [e for e in plane.requests(mark) if e["verb"] == "list" and "machinepools" in e["requestURI"]]
    assert relists == []

    api.patch(shop.ref(POOL, "listed"), {"spec": {"nodeLabels": None}})
    api.wait_for(shop.ref(AGENT_POOL, "listed"))
    operator.stop()
    reckon.check_replay()


def test_the_watch_filter_chooses_pools(plane, api, shop, reckon):
    shop.add_pool("theirs")
    api.patch(shop.add_pool("ours"), {"metadata": {"labels": {"cluster.x-k8s.io/watch-filter": "blue"}}})
    mark = plane.audit_mark()
    operator = reckon.run(plane.kubeconfig, *FLAGS, "--watch-filter", "blue")
    shop.make_ready("ours")
    operator.stop()
    assert [write for write in plane.writes(mark) if "theirs" in write] == []
    assert api.get(shop.ref(AGENT_POOL, "theirs")) is None
    reckon.check_replay()


def test_a_recording_replays_the_same_in_another_time_zone_and_locale(plane, api, shop, reckon, tmp_path):
    # Turkish has a decimal comma, and its capital I has no lower-case i.
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "UTF-8", tmp_path / "tr_TR.UTF-8"], check=True)
    abroad = {"TZ": "Pacific/Chatham", "LOCPATH": str(tmp_path), "LC_ALL": "tr_TR.UTF-8"}
    assert subprocess.check_output(["/usr/bin/locale", "decimal_point"], env=abroad, text=True) == ",\n"

    shop.add_pool("web", spotMaxPrice="0.3", asoManagedClustersAgentPoolPatches=["spec: {tags: {ID: '1.5'}}"])
    operator = reckon.run(plane.kubeconfig, *FLAGS, env={"TZ": "America/St_Johns"})
    shop.make_ready("web")
    operator.stop()
    assert api.get(shop.ref(AGENT_POOL, "web"), "/spec/spotMaxPrice") == 0.3
    assert reckon.check_replay(env=abroad) == reckon.check_replay(env={"TZ": "UTC", "LC_ALL": "C"})
