"""A controller works on the newest version that the cluster serves, and says so when it serves none."""

import pytest

from harness import EXAMPLES, UPSTREAM, eventually
from harness.aks import AGENT_POOL, CLUSTER, CONTROL_PLANE, MACHINE_POOL, POOL, AksCluster, condition, report_ready
from harness.api import CRDS, read_manifests, ref
from harness.monitoring import PORTS, probe, wait_until_ready, wait_until_unready
from harness.stories import load_given

FLAGS = ("--controllers=aks-pool", *PORTS)
LATEST_AGENT_POOL = ("containerservice.azure.com/v1api20250801", AGENT_POOL[1])
V1BETA2 = "cluster.x-k8s.io/v1beta2"


def serve_only(api, crd, *names):
    """As an upgrade would. Each version has the first one's schema."""
    stored = api.call("GET", f"{CRDS}/{crd}")["spec"]["versions"]
    known = {version["name"] for version in stored}
    versions = stored + [{**stored[0], "name": name, "storage": False} for name in names if name not in known]
    api.call("PATCH", f"{CRDS}/{crd}", {"spec": {"versions": [{**v, "served": v["name"] in names} for v in versions]}})


def written_versions(plane, since, resource):
    targets = [event["objectRef"] for event in plane.write_events(since)]
    return {target["apiVersion"] for target in targets if target["resource"] == resource}


def test_it_follows_an_upgrade_and_names_a_kind_that_goes(new_plane, reckon):
    plane = new_plane()
    api, shop = plane.api, AksCluster(plane.api, "shop")
    pool = shop.add_pool("web")
    operator = reckon.run(plane.kubeconfig, *FLAGS)
    shop.make_ready("web")
    wait_until_ready(operator)

    agent_pools = "managedclustersagentpools.containerservice.azure.com"
    serve_only(api, agent_pools, "v1api20990101")
    assert "does not serve ManagedClustersAgentPool in" in wait_until_unready(operator, "kinds")
    assert probe(operator, "/readyz?exclude=kinds")[0] == 200
    api.wait_for(pool, {condition("Ready", "reason"): "KindNotServed", "/status/ready": False})
    assert "ManagedClustersAgentPool" in api.get(pool, condition("Ready", "message"))

    mark = plane.audit_mark()
    serve_only(api, agent_pools, "v1api20240901", "v1api20250801")
    for crd in ("clusters.cluster.x-k8s.io", "machinepools.cluster.x-k8s.io"):
        serve_only(api, crd, "v1beta2")

    def reads_the_newest():
        decision = [record for record in reckon.records() if record["type"] == "decision"][-1]
        return {V1BETA2, LATEST_AGENT_POOL[0]} <= {read["apiVersion"] for read in decision["reads"]}

    eventually(reads_the_newest, "a decision on the new versions", pause=0.5)
    api.patch(shop.ref((V1BETA2, MACHINE_POOL[1]), "web"), {"spec": {"replicas": 5}})
    report_ready(api, api.wait_for(shop.ref(LATEST_AGENT_POOL, "web"), {"/spec/count": 5}))
    api.wait_for(pool, {condition("AgentPoolsReady"): "True"})
    wait_until_ready(operator)
    api.patch(shop.ref(CONTROL_PLANE, "shop"), {"spec": {"enablePreviewFeatures": True}})
    assert "preview" in wait_until_unready(operator, "kinds")
    operator.stop()
    assert written_versions(plane, mark, "managedclustersagentpools") == {"v1api20250801"}
    assert reckon.json("verify", reckon.data_dir)["intact"]
    reckon.check_replay()


def test_telemetry_names_the_kind_that_it_lacks(new_plane, reckon):
    plane = new_plane()
    load_given(plane.api, "telemetry", "image-update")
    (owner,) = plane.api.items(("core.openstack.org/v1beta1", "OpenStackControlPlane"))
    plane.api.call("DELETE", f"{CRDS}/openstackversions.core.openstack.org")
    operator = reckon.run(plane.kubeconfig, "--controllers=telemetry", *PORTS)
    assert "OpenStackVersion" in wait_until_unready(operator, "kinds")
    message = condition("OpenStackControlPlaneTelemetryReady", "message")
    plane.api.wait_for(owner, {message: {"$regex": ".*does not serve OpenStackVersion.*"}})
    operator.stop()
    reckon.check_replay()


def test_plan_works_in_the_versions_given_and_refuses_a_mixture(reckon, tmp_path):
    old = EXAMPLES / "aks-pool.yaml"
    (new := tmp_path / "new.yaml").write_text(
        old.read_text().replace(f"apiVersion: {CLUSTER[0]}", f"apiVersion: {V1BETA2}")
    )
    assert V1BETA2 in new.read_text()
    plans = [reckon.json("plan", "-f", file)["plans"] for file in (old, new)]
    created = [[write for plan in each for write in plan["writes"] if write["verb"] == "create"] for each in plans]
    assert created[0] and created[0] == created[1]
    assert "in one version" in reckon("plan", "-f", old, "-f", new, exit_code=2).stderr


def in_v1beta2(obj):
    """A reference has a group in place of a version, and empty parts are left out."""
    if not obj["apiVersion"].startswith("cluster.x-k8s.io/"):
        return obj
    spec = obj["spec"]
    if template := spec.get("template"):
        del template["metadata"]
        spec = template["spec"]
    for reference in [value for name, value in spec.items() if name.endswith("Ref")]:
        reference["apiGroup"] = reference.pop("apiVersion").partition("/")[0]
    return {**obj, "apiVersion": V1BETA2}


@pytest.mark.skipif(not (UPSTREAM / "azure/crds-latest").is_dir(), reason="needs upstream's CRDs")
@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
def test_upstreams_template_on_upstreams_latest_crds(new_plane, reckon, version):
    plane = new_plane()
    api = plane.api
    for file in sorted((UPSTREAM / "azure/crds-latest").glob("*.yaml")):
        (crd,) = read_manifests(file)
        spec = crd["spec"]
        spec.pop("conversion", None)  # With no webhook to convert, Cluster API is served in one version.
        if spec["group"] == "cluster.x-k8s.io":
            spec["versions"] = [
                {**v, "served": True, "storage": True} for v in spec["versions"] if v["name"] == version
            ]
        removed = ("v1api20230201", "v1api20231001")  # By Azure Service Operator 2.18.
        spec["versions"] = [v for v in spec["versions"] if not v["name"].startswith(removed)]
        api.call("POST", CRDS, crd)
    for obj in read_manifests(UPSTREAM / "azure/samples/aks-template.yaml"):
        given = in_v1beta2(obj) if version == "v1beta2" else obj
        eventually(lambda given=given: api.create(given))

    operator = reckon.run(plane.kubeconfig, *FLAGS)
    for name, mode in (("pool0", "System"), ("pool1", "User")):
        wanted = {"/spec/azureName": name, "/spec/mode": mode, "/spec/count": 2, "/spec/orchestratorVersion": "1.34.1"}
        report_ready(api, api.wait_for(ref(LATEST_AGENT_POOL, "default", f"shop-{name}"), wanted))
        api.wait_for(ref(POOL, "default", f"shop-{name}"), {condition("AgentPoolsReady"): "True"})
    wait_until_ready(operator)
    operator.stop()
    assert len(api.items(LATEST_AGENT_POOL)) == 2
    reckon.check_replay()
