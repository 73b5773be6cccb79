"""Each mode of the chart on a real API server, with each Pod's own command line and token."""

import base64
import json

import pytest

from harness import EXAMPLES, eventually
from harness.aks import AGENT_POOL, AksCluster
from harness.api import ApiError, ref
from harness.chart import SECRET, Release
from harness.monitoring import metrics_text, wait_until_ready
from harness.pki import encoded

LEASE = ("coordination.k8s.io/v1", "Lease")
UPSTREAM_LEASE = "db9c8771.cnpg.io"
WATCH_FILTER = "cluster.x-k8s.io/watch-filter"


@pytest.fixture
def release(plane, reckon, namespace):
    release = Release(plane, reckon, f"{namespace}-ops")
    yield release
    reckon.kill_all()
    release.uninstall()


def pool_in(api, namespace):
    """Returns the agent pool that an operator would make."""
    cluster = AksCluster(api, namespace)
    cluster.add_pool("web")
    return cluster.ref(AGENT_POOL, "web")


def test_an_operator_reconciles_and_its_standby_takes_over(release, api, namespace):
    release.apply()
    agent_pool = pool_in(api, namespace)
    leader = release.start("reckon-0")
    api.wait_for(agent_pool)
    standby = release.start("reckon-1")
    wait_until_ready(standby.process)
    leader.process.stop()
    api.wait_for(pool_in(api, f"{namespace}-later"))
    assert json.loads(leader.read_log("replay", "-o", "json"))["decisions"] > 0

    careless = release.pod("reckon-2")
    del careless["spec"]["containers"][0]["securityContext"]
    with pytest.raises(ApiError, match="violates PodSecurity"):
        api.create(careless)


def test_the_key_survives_an_upgrade_and_a_new_install(release, api):
    secret = ref(SECRET, release.namespace, "reckon-key")
    release.apply(mode="shadow")
    key = api.get(secret, "/data/key")
    assert len(base64.b64decode(key)) >= 32
    release.apply(mode="operator", replicas=3)
    assert api.get(secret, "/data/key") == key
    release.uninstall()
    release.apply()
    assert api.get(secret, "/data/key") == key


def test_syncs_of_rendered_manifests_make_the_key_once_and_helm_takes_it_over(release, api):
    secret = ref(SECRET, release.namespace, "reckon-key")
    release.sync(mode="shadow")
    key = api.get(secret, "/data/key")
    assert len(base64.b64decode(key)) >= 32
    release.sync(mode="operator")
    assert api.get(secret, "/data/key") == key
    release.apply("--take-ownership", "--force-conflicts")
    assert api.get(secret, "/data/key") == key


def test_a_sync_that_prunes_keeps_a_key_that_was_among_the_manifests(release, api):
    metadata = {
        "name": "reckon-key",
        "namespace": release.namespace,
        "labels": {"app.kubernetes.io/instance": "reckon"},
    }
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": encoded({"key": "k" * 32})}
    bystander = secret | {"metadata": metadata | {"name": "pruned"}}
    release.apply_and_prune([secret, bystander])
    release.sync()
    assert api.get(secret, "/data") == secret["data"] and not api.get(bystander)
    assert "Prune=false" in api.get(secret)["metadata"]["annotations"]["argocd.argoproj.io/sync-options"]


def test_an_upgrade_takes_upstreams_lease_and_never_leads_beside_another(release, api):
    def holder(name):
        return api.get(ref(LEASE, release.namespace, name), "/spec/holderIdentity")

    values = {"controllers": ["postgres"], "webhooks": {"enabled": False}}
    values["extraArgs"] = ["--leader-elect-retry-period=100ms"]
    release.apply(**values, leaseName="reckon")
    old = release.start("reckon-0").process
    old.wait_for_output("became the leader")
    release.apply(**values)
    new = release.start("reckon-1").process
    new.wait_for_output("standing by")
    assert not holder(UPSTREAM_LEASE)

    spec = {"holderIdentity": "upstream", "leaseDurationSeconds": 3600}
    metadata = {"namespace": release.namespace, "name": UPSTREAM_LEASE}
    upstream = api.create({"apiVersion": LEASE[0], "kind": LEASE[1], "metadata": metadata, "spec": spec})
    old.stop()
    eventually(lambda: holder("reckon"), "the release's Lease to change hands")
    assert 'leader_election_master_status{name="reckon"} 0' in metrics_text(new)
    api.patch(upstream, {"spec": {"holderIdentity": ""}})
    eventually(lambda: 'leader_election_master_status{name="reckon"} 1' in metrics_text(new))
    assert holder(UPSTREAM_LEASE) == holder("reckon")
    new.stop()
    assert not holder(UPSTREAM_LEASE) and not holder("reckon")


def test_a_shadow_says_what_it_would_write_and_then_becomes_the_operator(release, plane, namespace):
    agent_pool = pool_in(plane.api, namespace)
    release.apply(mode="shadow")
    mark = plane.audit_mark()
    shadow = release.start("reckon-0")
    shadow.process.wait_for_output("would write")
    wait_until_ready(shadow.process)
    assert plane.writes(mark) == [] and not plane.api.get(agent_pool)

    shadow.process.stop()
    release.apply(mode="operator")
    release.start("reckon-0")
    plane.api.wait_for(agent_pool)


def test_a_recorder_records(release, api, namespace):
    api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "seen"}})
    record = {"kinds": ["configmaps", "deployments.apps"], "clusterKinds": ["namespaces"]}
    release.apply(mode="recorder", namespaces=[namespace], record=record)
    recorder = release.start("reckon-0")
    wait_until_ready(recorder.process)
    eventually(lambda: "seen" in recorder.read_log("get", "configmaps", "-n", namespace))
    eventually(lambda: namespace in recorder.read_log("get", "namespaces"))


def test_a_namespaced_operator_keeps_to_its_namespace(release, api, namespace):
    outside, inside = pool_in(api, f"{namespace}-other"), pool_in(api, namespace)
    release.apply(namespaces=[namespace])
    operator = release.start("reckon-0")
    api.wait_for(inside)
    wait_until_ready(operator.process)
    assert not api.get(outside)


def test_shards_lead_side_by_side(release, api, namespace):
    pools = {name: pool_in(api, f"{namespace}-{name}") for name in "ab"}
    release.apply(shards=[{"name": name, "namespaces": [f"{namespace}-{name}"]} for name in pools])
    release.start("reckon-a-0")
    api.wait_for(pools["a"])
    assert not api.get(pools["b"])
    release.start("reckon-b-0")
    api.wait_for(pools["b"])


@pytest.mark.parametrize("watch_filter", ["", "blue"])
def test_postgres_is_reconciled_and_guarded_by_its_webhooks(release, api, namespace, watch_filter):
    api.install_crds(EXAMPLES / "crds/postgres")
    api.ensure_namespace(namespace)
    values = {"controllers": ["postgres"], "namespaces": [namespace], "watchFilter": watch_filter}
    release.apply(**values)
    wait_until_ready(release.start("reckon-0").process)
    release.apply(**values, replicas=3)  # It must leave the injected CA alone.

    def admit(kind, spec, where=namespace, dry_run="?dryRun=All"):
        metadata = {"namespace": where, "name": "db", "labels": {WATCH_FILTER: watch_filter}}
        obj = {"apiVersion": "postgresql.cnpg.io/v1", "kind": kind, "metadata": metadata, "spec": spec}
        return api.call("POST", api.path(obj, named=False) + dry_run, obj)

    cluster = {"instances": 1, "storage": {"size": "1Gi"}}
    eventually(lambda: admit("Cluster", cluster)["spec"].get("imageName"), "defaults from the webhook")
    of_cluster = {"cluster": {"name": "db"}, "method": "volumeSnapshot"}
    admit("Backup", of_cluster)
    admit("Pooler", {"cluster": {"name": "other"}, "pgbouncer": {}})
    bad_schedule = of_cluster | {"schedule": "at dawn"}
    with pytest.raises(ApiError, match="denied the request.*spec.schedule"):
        admit("ScheduledBackup", bad_schedule)
    admit("ScheduledBackup", bad_schedule, where=release.namespace)

    stored = admit("Cluster", cluster, dry_run="")
    api.wait_for(ref(("batch/v1", "Job"), namespace, "db-1-initdb"))

    api.patch_status(stored, {"currentPrimary": "db-1"})
    running = {"instancesStatus": {"healthy": ["db-1", "db-2"]}}
    status = api.path(stored) + "/status?dryRun=All"
    api.call("PATCH", status, {"status": running | {"targetPrimary": "db-2"}})
    with pytest.raises(ApiError, match="denied the request.*status.targetPrimary"):
        api.call("PATCH", status, {"status": running | {"targetPrimary": "db-3"}})
