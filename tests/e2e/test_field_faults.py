"""Faults that other operators have had in public. tests/README.md maps each kind to its tests."""

import json
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import EXAMPLES, eventually
from harness.aks import AGENT_POOL, MACHINE_POOL, POOL, condition, report_ready
from harness.api import ref
from harness.fields import follow
from harness.stories import SECRET, load_given, writes_after_restart
from proxies import Fault, HttpProxy
from steady_pool import kubeconfig_with

FOREIGN = "example.com/hold"
OPENSHIFT = "machineconfiguration.openshift.io"
RELEASE = ref((f"{OPENSHIFT}/v1alpha1", "InternalReleaseImage"), name="cluster")
MACHINE_CONFIG = (f"{OPENSHIFT}/v1", "MachineConfig")
INSTALLED = {"/status/releases": {"$any": True}}


class Gate(HttpProxy):
    """Holds back each request that `holds`, and answers with whatever `answers` gives."""

    def __init__(self, plane):
        self.holds, self.answers = (lambda path: False), (lambda method, path: None)
        self.holding = threading.Event()
        super().__init__(plane.port, str(plane.ca_file), plane.tokens["reckon"])

    def note(self, method, path, headers):
        while self.holds(path):
            self.holding.set()
            time.sleep(0.02)
        return super().note(method, path, headers) or self.answers(method, path)

    def sever(self, resource):
        """Cuts the watches, and lets no new one of this resource through until admit()."""
        self.holding.clear()
        self.holds = lambda path: f"/{resource}?watch=1" in path
        eventually(lambda: self.cut() or self.holding.wait(2), "the next watch")

    def admit(self):
        self.holds = lambda path: False

    def paths(self, since=0):
        return [path for _, path, _ in self.requests[since:]]


@pytest.fixture
def gate(plane):
    with Gate(plane) as gate:
        yield gate
        gate.admit()


def expiry_of(resource, in_stream=False):
    event = b'{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}\n'
    return Fault(lambda _, path: f"/{resource}?watch=1" in path, *((200, event) if in_stream else (410, b"")))


def falls_silent(plane, seconds=1.0):
    """Returns the audit mark from which it has been silent."""

    def silent():
        mark = plane.audit_mark()
        time.sleep(seconds)
        return not plane.writes(mark) and [mark]

    return eventually(silent, "writes to stop")[0]


def gaps(reckon, kind):
    return [r for r in reckon.records() if r.get("event") == "gap" and r["source"]["kind"] == kind]


@pytest.mark.parametrize("in_stream", [False, True], ids=["status", "event"])
def test_an_expired_version_costs_one_list_and_no_needless_write(pool, plane, reckon, gate, in_stream):
    pool.start({"server": gate.url})
    pool.shop.add_pool("unchanged")
    pool.shop.make_ready("unchanged")
    mark = falls_silent(plane)
    gate.sever("azuremanagedmachinepools")
    pool.edit()
    gate.faults.append(expiry_of("azuremanagedmachinepools", in_stream))
    since = len(gate.requests)
    gate.admit()
    pool.await_edit()
    eventually(lambda: sum("/azuremanagedmachinepools?watch" in path for path in gate.paths(since)) == 2)
    pool.finish()

    expired, listed, resumed = [path for path in gate.paths(since) if "/azuremanagedmachinepools?" in path]
    versions = [int(re.search(r"resourceVersion=(\d+)", path)[1]) for path in (expired, resumed)]
    assert listed.endswith("?limit=500") and versions[0] < versions[1]
    assert len(gaps(reckon, POOL[1])) == 1
    assert [write for write in plane.writes(mark) if "/web" not in write] == []


@pytest.mark.parametrize("count", [100, pytest.param(1000, marks=pytest.mark.long)])
def test_deletions_during_a_gap_are_each_logged_once(pool, api, namespace, reckon, gate, count):
    def create(number):
        metadata = {"namespace": namespace, "name": f"m{number}"}
        return api.create({"apiVersion": MACHINE_POOL[0], "kind": MACHINE_POOL[1], "metadata": metadata})

    def names(objects):
        return {obj["metadata"]["name"] for obj in objects}

    def held():
        return names(reckon.json("get", reckon.data_dir, "machinepools", "-n", namespace)["items"])

    pool.start({"server": gate.url})
    with ThreadPoolExecutor(2) as executor:
        burst = [executor.submit(create, number) for number in range(count)]
        burst[count // 2].result()
        gate.sever("machinepools")
    doomed = [future.result() for future in burst[::10]]
    for obj in doomed:
        api.delete(obj)
    gate.faults.append(expiry_of("machinepools"))
    gate.admit()
    remaining = names(api.items(MACHINE_POOL, namespace))
    assert len(remaining - {"web"}) == count * 9 // 10
    eventually(lambda: held() == remaining, "the log to equal the cluster", pause=0.5)
    pool.finish()

    records = [record for record in reckon.records() if record.get("kind") == MACHINE_POOL[1]]
    seen = {record["name"] for record in records if record["type"] == "object"} & names(doomed)
    assert seen and Counter(record["name"] for record in records if record["type"] == "delete") == Counter(seen)


@pytest.mark.parametrize("delay", [0.7, pytest.param(5, marks=pytest.mark.long)])
def test_late_watches_cause_no_second_create_and_no_step_back(pool, plane, reckon, gate, delay):
    gate.watch_delay = delay
    pool.start({"server": gate.url})
    pool.shop.add_pool("later")
    pool.shop.make_ready("later")
    falls_silent(plane, delay + 0.5)
    pool.finish()

    writes = plane.write_events(pool.since)
    assert sorted(event["objectRef"]["name"] for event in writes if event["verb"] == "create") == ["later", "web"]
    acknowledged, ready = {}, set()
    for record in reckon.records():
        if record["type"] == "outcome" and record["result"] == "stored":
            acknowledged[record["kind"], record["name"]] = int(record["resourceVersion"])
        elif record["type"] == "object" and (key := (record["kind"], record["name"])) in acknowledged:
            assert int(record["object"]["metadata"]["resourceVersion"]) >= acknowledged[key], record
            if follow(record["object"], condition("AgentPoolsReady")) == "True":
                ready.add(key)
            else:
                assert key not in ready, record
    assert len(ready) == 2


def test_a_stale_server_cannot_make_a_namesakes_children_go(pool, plane, api, namespace, reckon, gate):
    parent, child = pool.shop.ref(POOL, "web"), pool.shop.ref(AGENT_POOL, "web")
    pool.start({"server": gate.url})
    api.patch(parent, {"metadata": {"finalizers": [*api.get(parent, "/metadata/finalizers"), FOREIGN]}})
    old_child = api.get(child, "/metadata/uid")
    terminating = api.call("DELETE", api.path(parent))
    stale_list = api.call("GET", api.path(ref(POOL), named=False)) | {"items": [terminating]}
    api.wait_for(parent, {"/metadata/finalizers": [FOREIGN]})
    api.destroy(parent)
    api.destroy(pool.shop.ref(MACHINE_POOL, "web"))
    new_parent = pool.shop.add_pool("web")
    pool.shop.make_ready("web")
    new_child = api.get(child, "/metadata/uid")
    pool.operator.kill()

    def from_a_cache(method, path):
        """Any version on a get or list lets a cache answer, and so does a watch that names none."""
        version = re.search(r"resourceVersion=(\d*)", path)
        if method != "GET" or "/azuremanagedmachinepools" not in path:
            return None
        if "watch=1" in path:
            event = json.dumps({"type": "ADDED", "object": terminating}) + "\n"
            return Fault(bool, 200, event.encode()) if version and version[1] == "0" else None
        return version and Fault(bool, 200, json.dumps(stale_list if "pools?" in path else terminating).encode())

    gate.answers = from_a_cache
    pool.operator = reckon.run(reckon.folder / "kubeconfig", "--controllers=aks-pool")
    pool.follows()
    pool.finish()
    owner = {"/metadata/ownerReferences/0/uid": new_parent["metadata"]["uid"]}
    api.wait_for(child, {"/metadata/uid": new_child, **owner}, timeout=0)
    deletes = [event["requestObject"] for event in plane.write_events(pool.since) if event["verb"] == "delete"]
    assert [options["preconditions"] for options in deletes] == [{"uid": old_child}]


@pytest.mark.parametrize(("rounds", "pause"), [(4, 0.3), pytest.param(30, 2, marks=pytest.mark.long)])
def test_unrelated_changes_move_no_timestamp(plane, api, reckon, rounds, pause):
    load_given(api, "telemetry", "pod-tls")
    kinds = [("core.openstack.org/v1beta1", kind) for kind in ("OpenStackControlPlane", "OpenStackVersion")]
    (owner,), (version,) = map(api.items, kinds)
    child = ref(("telemetry.openstack.org/v1beta1", "Telemetry"), owner["metadata"]["namespace"], "telemetry")
    operator = reckon.run(plane.kubeconfig, "--controllers=telemetry")
    ready = {"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    api.patch_status(api.wait_for(child), {"observedGeneration": "$generation", "conditions": [ready]})
    api.wait_for(owner, {condition("OpenStackControlPlaneTelemetryReady"): "True"})
    mark, before = falls_silent(plane), api.get(owner, "/status/conditions")
    assert any("lastTransitionTime" in item for item in before)

    for number in range(rounds):
        for obj in (owner, version):
            api.patch(obj, {"metadata": {"annotations": {"example.com/note": str(number)}}})
        time.sleep(pause)
    operator.stop()
    assert plane.writes(mark) + writes_after_restart(plane, reckon, "--controllers=telemetry") == []
    assert api.get(owner, "/status/conditions") == before
    reckon.check_replay()


def test_what_the_platform_adds_starts_no_fight(pool, plane, api):
    pool.start({})
    pool.shop.add_pool("spot", scaleSetPriority="Spot")
    pool.shop.make_ready("spot")
    child, key = pool.shop.ref(AGENT_POOL, "spot"), "kubernetes.azure.com/scalesetpriority"
    added = {"nodeLabels": {key: "spot"}, "nodeTaints": [f"{key}=spot:NoSchedule"]}
    mark = falls_silent(plane)
    report_ready(api, child, **added)
    falls_silent(plane)
    pool.finish()
    assert plane.writes(mark) + writes_after_restart(plane, pool.reckon, "--controllers=aks-pool") == []
    api.wait_for(child, {f"/status/{name}": value for name, value in added.items()}, timeout=0)


def test_the_autoscalers_count_is_never_pushed_back(pool, plane, api):
    pool.start({})
    machines, child = pool.shop.ref(MACHINE_POOL, "web"), pool.shop.ref(AGENT_POOL, "web")
    api.patch(machines, {"spec": {"replicas": 1}})
    report_ready(api, api.wait_for(child, {"/spec/count": 1}), count=1)
    api.patch(pool.shop.ref(POOL, "web"), {"spec": {"scaling": {"minSize": 1, "maxSize": 9}}})
    report_ready(api, api.wait_for(child, {"/spec/maxCount": 9}), count=1, enableAutoScaling=True)
    mark = falls_silent(plane)
    for count in (5, 3):
        report_ready(api, child, count=count)
        report_ready(api, api.wait_for(child, {"/spec/count": count}))
        api.wait_for(machines, {"/spec/replicas": count})
        falls_silent(plane)
    pool.finish()
    bodies = [event["requestObject"] for event in plane.write_events(mark)]
    for pointer in ("/spec/count", "/spec/replicas"):
        assert [count for body in bodies if (count := follow(body, pointer)) is not None] == [5, 3]


def aks_pool_parents(api, pool):
    parent = pool.shop.add_pool("web")
    pool.shop.set_kubeconfig("unusable")
    pool.shop.make_ready("web")
    return [parent], [pool.shop.ref(SECRET, "shop-kubeconfig"), pool.shop.ref(AGENT_POOL, "web")]


def release_image_parents(api, pool):
    load_given(api, "release-image", "install")
    api.wait_for(RELEASE, INSTALLED)
    secrets = api.items(SECRET, "openshift-machine-config-operator") + api.items(SECRET, "openshift-config")
    return [RELEASE], secrets + api.items(MACHINE_CONFIG)


def vsphere_parents(api, pool):
    def create(kind, name, meta=None, **body):
        metadata = {"namespace": pool.shop.namespace, "name": name, **(meta or {})}
        return api.create({"apiVersion": kind[0], "kind": kind[1], "metadata": metadata, **body})

    group, owner = POOL[0], {"apiVersion": MACHINE_POOL[0], "kind": "Cluster", "name": "shop"}
    secrets = [create(SECRET, name) for name in ("own", "shared")]
    by_secret = {"identityRef": {"kind": "Secret", "name": "own"}}  # It names no server, so it reaches none.
    parents = [
        create((group, "VSphereCluster"), "shop", {"ownerReferences": [owner]}, spec=by_secret),
        create((group, "VSphereClusterIdentity"), "shared", {"namespace": ""}, spec={"secretName": "shared"}),
    ]
    for secret in secrets:
        api.wait_for(secret, {"/metadata/finalizers": {"$any": True}})
    return parents, secrets


def start_with(controller, plane, reckon, namespace):
    plane.api.install_crds(EXAMPLES / "crds" / controller)
    return reckon.run(plane.kubeconfig, f"--controllers={controller}", env={"POD_NAMESPACE": namespace})


@pytest.mark.parametrize(
    ("controller", "build"),
    [("aks-pool", aks_pool_parents), ("release-image", release_image_parents), ("vsphere", vsphere_parents)],
)
def test_what_is_gone_counts_as_cleaned_up_and_a_foreign_finalizer_is_named(
    pool, plane, api, reckon, controller, build
):
    operator = start_with(controller, plane, reckon, pool.shop.namespace)
    parents, needed = build(api, pool)
    operator.stop()  # Or it would bring the children back.
    for obj in needed:
        api.destroy(obj)
    for parent in parents:
        api.patch(parent, {"metadata": {"finalizers": [*api.get(parent, "/metadata/finalizers"), FOREIGN]}})
        api.delete(parent)
    operator = start_with(controller, plane, reckon, pool.shop.namespace)
    for parent in parents:
        api.wait_for(parent, {"/metadata/finalizers": [FOREIGN]})
    operator.stop()
    findings = reckon.json("diagnose", reckon.data_dir, "--stuck-after=1ms", exit_code=1)["findings"]
    stuck = {finding["kind"]: json.dumps(finding) for finding in findings if finding["type"] == "stuck-deletion"}
    assert sorted(stuck) == sorted(parent["kind"] for parent in parents)
    assert all(f"for the finalizer {FOREIGN}" in text for text in stuck.values())
    reckon.check_replay()


def test_what_goes_while_reckon_runs_counts_as_cleaned_up_too(pool, plane, api, reckon):
    operator = start_with("aks-pool", plane, reckon, pool.shop.namespace)
    parents, needed = aks_pool_parents(api, pool)
    for obj in needed:
        api.destroy(obj)
    for parent in parents:
        api.patch(parent, {"metadata": {"finalizers": [*api.get(parent, "/metadata/finalizers"), FOREIGN]}})
        api.delete(parent)
    for parent in parents:
        api.wait_for(parent, {"/metadata/finalizers": [FOREIGN]})
    operator.stop()
    reckon.check_replay()


def test_a_secret_is_let_go_though_its_claimant_and_the_log_went_while_reckon_was_down(pool, plane, api, reckon):
    operator = start_with("vsphere", plane, reckon, pool.shop.namespace)
    parents, secrets = vsphere_parents(api, pool)
    operator.stop()
    for parent, secret in zip(parents, secrets, strict=True):
        api.destroy(parent)
        api.delete(secret)  # As the garbage collector would.
    reckon.data_dir = reckon.folder / "new"
    flags = ("--controllers=vsphere", "-n", pool.shop.namespace)
    operator = reckon.run(plane.kubeconfig, *flags, env={"POD_NAMESPACE": pool.shop.namespace})
    for secret in secrets:
        api.wait_until_gone(secret)
    operator.stop()
    assert '"level":"error"' not in operator.output
    reckon.check_replay()


# The first list of each source. The pull secret and the ClusterVersion bear only on the last steps.
FIRST_LISTS = ["/internalreleaseimages?", "/controllerconfigs?", "image-tls&", "registry-auth&"]
LATER_LISTS = {
    "02-master-internalreleaseimage&": "machineconfigs",
    "02-worker-internalreleaseimage&": "machineconfigs",
    "pull-secret&": "pull-secret",
    "/clusterversions?": "/status",
}


@pytest.mark.parametrize("starts", [2, pytest.param(20, marks=pytest.mark.long)])
def test_the_order_of_the_first_lists_changes_nothing(plane, api, reckon, gate, starts):
    def state():
        """A hash has a new salt each time, and so has the first file, which holds it."""
        configs = [config["spec"]["config"] for config in api.items(MACHINE_CONFIG)]
        for file in [file for config in configs for file in follow(config, "/storage/files") or []]:
            if file["path"].endswith("htpasswd"):
                file["contents"] = {}
        (release,) = api.get(RELEASE, "/status/releases")[:1]
        pull = api.get(ref(SECRET, "openshift-config", "pull-secret"), "/data")
        return json.dumps([configs, release["image"], pull, api.get(RELEASE, "/metadata/finalizers")])

    states, lists = set(), [*FIRST_LISTS, *LATER_LISTS]
    kubeconfig = kubeconfig_with(plane, reckon, {"server": gate.url})
    for number in range(starts):
        late = lists[number * 5 % len(lists)]
        load_given(api, "release-image", "install")
        mark, reckon.data_dir = plane.audit_mark(), reckon.folder / f"data-{number}"
        gate.holding.clear()
        gate.holds = lambda path, late=late: late in path and "limit=500" in path
        operator = reckon.run(kubeconfig, "--controllers=release-image")
        assert gate.holding.wait(60), late
        falls_silent(plane, 0.7)
        assert [write for write in plane.writes(mark) if LATER_LISTS.get(late, "") in write] == [], late
        gate.admit()
        api.wait_for(RELEASE, INSTALLED)
        operator.stop()
        assert len(plane.writes(mark)) == 6, late
        states.add(state())
        reckon.check_replay()
        api.wipe()
    assert len(states) == 1
