"""Configuration, capabilities and rights."""

import base64
import subprocess

import pytest

from harness import eventually, leaks
from harness.aks import AGENT_POOL, AksCluster
from harness.api import CRDS
from harness.control_plane import find_program
from harness.monitoring import lines
from proxies import HttpProxy

CANARY = "canary-in-the-secret-91c4"
ALL = "--controllers=all"
OBJECTS = ("--config-map-name=settings", "--secret-name=settings")


def store(api, namespace, plain, secret):
    encoded = {key: base64.b64encode(text.encode()).decode() for key, text in secret.items()}
    for kind, data in (("ConfigMap", plain), ("Secret", encoded)):
        metadata = {"namespace": namespace, "name": "settings"}
        api.create({"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data})


def test_each_source_overrides_the_one_before(plane, api, namespace, reckon):
    watched, other = AksCluster(api, namespace), AksCluster(api, f"{namespace}-other")
    other.add_pool("web")
    watched.add_pool("web")
    plain = {"EXPIRING_CHECK_THRESHOLD": "3", "INHERITED_ANNOTATIONS": "b", "WATCH_NAMESPACE": f" {namespace} ,"}
    plain |= {"VSPHERE_INSECURE": "", "OPERATOR_NAMESPACE": "elsewhere", "UNKNOWN": "ignored"}
    store(api, namespace, plain, {"INHERITED_ANNOTATIONS": CANARY, "VSPHERE_SYNC_PERIOD": "2m"})
    env = {"OPERATOR_NAMESPACE": namespace, "CERTIFICATE_DURATION": "30", "EXPIRING_CHECK_THRESHOLD": "2"}
    env |= {"VSPHERE_INSECURE": "true", "MANAGE_WEBHOOK_CONFIGURATIONS": ""}
    operator = reckon.run(plane.kubeconfig, ALL, *OBJECTS, "--sync-period=3m", env=env)
    api.wait_for(watched.ref(AGENT_POOL, "web"))
    operator.stop()

    keys, config_map = lines(operator, "configured")[0]["keys"], f"ConfigMap {namespace}/settings"
    assert keys["MANAGE_WEBHOOK_CONFIGURATIONS"] == {"source": "default", "value": True}
    assert keys["CERTIFICATE_DURATION"] == {"source": "the environment", "value": 30}
    assert keys["OPERATOR_NAMESPACE"] == {"source": "the environment", "value": namespace}
    assert keys["EXPIRING_CHECK_THRESHOLD"] == {"source": config_map, "value": 3}
    assert keys["VSPHERE_INSECURE"] == {"source": config_map}
    assert keys["INHERITED_ANNOTATIONS"] == {"source": f"Secret {namespace}/settings"}
    assert keys["VSPHERE_SYNC_PERIOD"] == {"source": "--sync-period", "value": "3m0s"}
    assert not api.get(other.ref(AGENT_POOL, "web"))
    assert not leaks.holds(operator.output + str(reckon.records()), CANARY)
    assert leaks.holds(str(reckon.records("--show-secrets")), CANARY)
    reckon.check_replay()


@pytest.mark.parametrize(
    ("plain", "secret", "complaint"),
    [
        ({"VSPHERE_INSECURE": "maybe"}, {}, "VSPHERE_INSECURE in ConfigMap"),
        ({}, {"CERTIFICATE_DURATION": CANARY}, "CERTIFICATE_DURATION in Secret"),
        ({}, {"WATCH_NAMESPACE": f"a/{CANARY}"}, "WATCH_NAMESPACE in Secret"),
        ({"CREATE_ANY_SERVICE": "true"}, {}, "CREATE_ANY_SERVICE in ConfigMap"),
    ],
)
def test_a_wrong_value_is_refused_by_name(plane, api, namespace, reckon, plain, secret, complaint):
    store(api, namespace, plain, secret)
    operator = reckon.run(plane.kubeconfig, ALL, *OBJECTS, f"--operator-namespace={namespace}")
    assert operator.process.wait(60) == 2 and complaint in operator.output
    assert CANARY not in operator.output and not reckon.data_dir.exists()


def test_a_missing_object_is_skipped_and_an_unreadable_one_is_not(plane, reckon, tmp_path):
    flags = (ALL, *OBJECTS, "--operator-namespace=default")
    operator = reckon.run(plane.kubeconfig, *flags)
    operator.wait_for_output('"started"')
    assert len(lines(operator, "skipping configuration")) == 2
    homeless = reckon.run(plane.kubeconfig, ALL, *OBJECTS, data_dir=tmp_path / "other")
    assert homeless.process.wait(60) == 2 and "--config-map-name needs --operator-namespace" in homeless.output
    (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(plane.token_with_rights([])))
    refused = reckon.run(tmp_path / "kubeconfig", *flags, data_dir=tmp_path / "other")
    assert refused.process.wait(60) == 2 and "no right to get configmaps" in refused.output


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--leader-elect", "--leader-election-namespace"),
        ("--leader-elect-lease-duration=10s", "longer than --leader-elect-renew-deadline"),
        ("--leader-elect-retry-period=9s", "1.2 times"),
        ("--leader-renew-deadline=soon", "--leader-elect-renew-deadline"),
        ("--leader-election-id=a/b", "--leader-election-id"),
        ("--metrics-bind-address=8080", "--metrics-bind-address"),
        ("--pprof-bind-address=0.0.0.0:6060", "loopback"),
        ("--namespace=Shop", "--namespace"),
        ("--sync-period=often", "--sync-period"),
        ("--network-provider=NSX", "--network-provider asks for what the vsphere controller does not do"),
        ("--kube-api-qps=fast", "--kube-api-qps takes a number"),
        ("--kube-api-qps=nan", "--kube-api-qps takes a number"),
        ("--kube-api-burst=0", "--kube-api-burst takes a whole number"),
        ("--vspherecluster-concurrency=0 --max-concurrent-reconciles=5", "--max-concurrent-reconciles takes"),
        ("--as-user-extra=team", "--as-user-extra takes KEY=VALUE"),
    ],
)
def test_a_wrong_flag_is_refused_before_anything_is_touched(reckon, flags, complaint):
    assert complaint in reckon("run", ALL, "--data-dir", reckon.data_dir, *flags.split(), exit_code=2).stderr
    assert not reckon.data_dir.exists()


def test_a_run_that_writes_must_choose_its_controllers(new_plane, reckon):
    plane = new_plane()

    def define(group, version, kind):
        schema = {"openAPIV3Schema": {"type": "object"}}
        versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
        names = {"plural": f"{kind.lower()}s", "kind": kind}
        spec = {"group": group, "scope": "Namespaced", "names": names, "versions": versions}
        plane.api.call("POST", CRDS, {"metadata": {"name": f"{names['plural']}.{group}"}, "spec": spec})
        eventually(lambda: f"{group}/{version}" in str(plane.api.call("GET", "/apis")))

    def refusal():
        return reckon("run", "--kubeconfig", plane.kubeconfig, "--data-dir", reckon.data_dir, exit_code=2).stderr

    define("cluster.x-k8s.io", "v1beta1", "Cluster")  # The name of postgres's kind, in another group.
    define("machineconfiguration.openshift.io", "v1", "MachineConfig")  # The group of release-image's kind.
    assert "needs --controllers: the cluster serves the CRDs of no controller;" in refusal()
    define("infrastructure.cluster.x-k8s.io", "v9", "AzureManagedMachinePool")
    define("postgresql.cnpg.io", "v1", "Pooler")
    assert "serves the CRDs of aks-pool, postgres;" in refusal()
    assert not reckon.data_dir.exists() and plane.writes(0) == []

    for flag in (ALL, "--shadow"):
        operator = reckon.run(plane.kubeconfig, flag)
        operator.wait_for_output('"started"')
        assert {"release-image", "vsphere"} < set(lines(operator, "started")[0]["controllers"])
        operator.stop()


def test_capabilities_are_followed_and_logged(new_plane, reckon):
    plane = new_plane()  # The example CRDs have VolumeSnapshots.
    api = plane.api

    def define(plural, group):
        version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
        spec = {"group": group, "scope": "Cluster", "names": {"plural": plural, "kind": "Thing"}, "versions": [version]}
        annotations = {"api-approved.kubernetes.io": "unapproved, a test"}
        api.call("POST", CRDS, {"metadata": {"name": f"{plural}.{group}", "annotations": annotations}, "spec": spec})
        eventually(lambda: api.call("GET", f"/apis/{group}/v1"))
        return f"{CRDS}/{plural}.{group}"

    constraints = define("securitycontextconstraints", "security.openshift.io")
    operator = reckon.run(plane.kubeconfig, ALL)
    operator.wait_for_output('"started"')
    at_first = {"securityContextConstraints": True, "volumeSnapshots": False, "podMonitors": False, "seccomp": True}
    assert lines(operator, "started")[0]["capabilities"] == at_first
    api.call("DELETE", constraints)
    snapshots = define("volumesnapshots", "snapshot.storage.k8s.io")
    later = {**at_first, "securityContextConstraints": False, "volumeSnapshots": True}
    eventually(lambda: later in [line["capabilities"] for line in lines(operator, "capabilities changed")])
    operator.stop()
    api.call("DELETE", snapshots)
    assert [record for record in reckon.records() if "config" in record][-1]["config"]["capabilities"] == later


def rights_in(reckon, *flags):
    return {
        (role["metadata"].get("namespace", ""), resource, verb, rule.get("resourceNames", [""])[0])
        for role in reckon.json("rbac", *flags)["items"]
        for rule in role.get("rules", [])
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def test_rights_follow_the_mode(reckon):
    alone = rights_in(reckon, "--controllers=aks-pool")
    assert {verb for _, resource, verb, _ in alone if resource == "secrets"} == {"get", "list", "watch"}
    assert ("", "azuremanagedmachinepools/finalizers", "update", "") in alone
    assert not {"nodes", "leases"} & {resource for _, resource, _, _ in alone}
    assert {verb for _, resource, verb, _ in alone if resource == "events"} == {"create", "patch"}
    assert rights_in(reckon, "--controllers=aks-pool", "--leader-elect", "--secret-name=s") - alone == {
        ("reckon-system", "leases", "create", ""),
        ("reckon-system", "leases", "get", "reckon"),
        ("reckon-system", "leases", "update", "reckon"),
        ("reckon-system", "secrets", "get", "s"),
    }
    confined = rights_in(reckon, "--controllers=aks-pool", "-n", "a,b")
    assert {right for right in confined if not right[0]} == {("", "namespaces", "get", "kube-system")}

    shadow = rights_in(reckon, "--shadow", "--leader-elect", "--webhook-port=9443")
    assert {verb for _, _, verb, _ in shadow} == {"get", "list", "watch"}
    everything = rights_in(reckon, "--webhook-port=9443")
    assert not {"*", "escalate", "bind", "impersonate"} & {word for right in everything for word in right}
    hooks = {right for right in everything if "webhook" in right[1]}
    assert hooks and all(name for *_, name in hooks) and not hooks & rights_in(reckon)


@pytest.mark.long  # The plugin takes half a minute to learn of new CRDs.
def test_the_rights_cover_blocking_an_owners_deletion(new_plane, namespace, reckon):
    plane = new_plane(flags=["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"])
    shop = AksCluster(plane.api, namespace)
    shop.add_pool("web")
    reckon.run(plane.kubeconfig, "--controllers=aks-pool")
    plane.api.wait_for(shop.ref(AGENT_POOL, "web"), {"/metadata/ownerReferences/0/blockOwnerDeletion": True}, 120)


@pytest.mark.long
def test_it_stops_when_another_cluster_takes_the_address(new_plane, plane, reckon, tmp_path):
    other = new_plane()
    with HttpProxy(plane.port, str(plane.ca_file), plane.tokens["reckon"]) as proxy:
        (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(server=proxy.url))
        operator = reckon.run(tmp_path / "kubeconfig", ALL)
        operator.wait_for_output('"started"')
        proxy.trust.load_verify_locations(other.ca_file)
        proxy.upstream_port, proxy.token = other.port, other.tokens["reckon"]
        assert operator.process.wait(60) == 2 and "is now another cluster" in operator.output


def test_kubectl_applies_the_rights(plane, reckon, tmp_path):
    (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(plane.tokens["admin"]))
    text = reckon("rbac", "--service-account=default/reckon", "--leader-elect", "--webhook-port=9443", *OBJECTS).stdout
    command = [find_program("kubectl"), "--kubeconfig", tmp_path / "kubeconfig", "apply", "--dry-run=server", "-f", "-"]
    assert subprocess.check_output(command, input=text, text=True, env=reckon.environment).count("created") == 4
