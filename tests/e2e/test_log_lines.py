"""Log lines name paths, and never values."""

from harness import EXAMPLES, eventually
from harness.aks import AGENT_POOL, POOL, AksCluster, condition
from harness.leaks import holds
from harness.monitoring import lines
from harness.stories import CANARY, refuse_and_quote


def test_a_shadow_says_where_it_would_write_and_not_what(plane, api, namespace, reckon):
    api.install_crds(EXAMPLES / "crds/postgres")
    spec = {"instances": 1, "storage": {"size": "1Gi"}, "env": [{"name": "TOKEN", "value": CANARY}]}
    spec["bootstrap"] = {"initdb": {"postInitSQL": [f"CREATE ROLE r PASSWORD '{CANARY}'"]}}
    metadata = {"namespace": namespace, "name": "db"}
    api.create({"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "metadata": metadata, "spec": spec})
    shadow = reckon.run(plane.kubeconfig, "--controllers=postgres", "--shadow", "--log-level=debug")
    job = eventually(lambda: [line for line in lines(shadow, "would write") if line["object"].startswith("Job ")])[0]
    shadow.stop()
    assert {"field": "/spec", "change": "add"} in job["changes"]
    assert not holds(shadow.output, CANARY)
    assert holds(str([record["writes"] for record in reckon.records() if "writes" in record]), CANARY)


def test_a_refusal_is_quoted_on_the_object_and_not_in_a_line(plane, api, namespace, reckon):
    shop, sku = AksCluster(api, namespace), f"refuse-me-{CANARY}"
    metadata = {"namespace": namespace, "name": "sample"}
    sample = {"apiVersion": AGENT_POOL[0], "kind": AGENT_POOL[1], "metadata": metadata, "spec": {"vmSize": sku}}
    refuse_and_quote(api, sample, "managedclustersagentpools", "object.spec.vmSize")
    shop.add_pool("web", sku=sku)
    operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool", "--log-level=debug")
    api.wait_for(shop.ref(POOL, "web"), {condition("AgentPoolsReady", "message"): {"$regex": f".*{CANARY}.*"}})
    operator.stop()
    errors = [line["error"] for line in lines(operator, "write failed")]
    assert "422 Invalid: denied by a ValidatingAdmissionPolicy" in errors
    assert not holds(operator.output, CANARY)
