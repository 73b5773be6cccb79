"""What the library offers beyond the built-in controllers' needs, on a real API server. The program is drainer.cc."""

import pytest

from harness import BUILD, eventually
from harness.api import ref
from harness.monitoring import PORTS, metrics, probe, wait_until_ready, wait_until_unready
from harness.reckon import Reckon
from harness.service import TextService

POD_SPEC = {"containers": [{"name": "main", "image": "app"}], "terminationGracePeriodSeconds": 0}


@pytest.fixture
def drainer(tmp_path):
    program = Reckon(tmp_path / "home", program=BUILD / "drainer")
    yield program
    program.kill_all()


@pytest.fixture
def create(api, namespace):
    def make(api_version, kind, name, **rest):
        metadata = {"namespace": namespace, "name": name, "labels": {"app": name}}
        return api.create({"apiVersion": api_version, "kind": kind, "metadata": metadata, **rest})

    return make


def test_it_scales_and_evicts_with_just_those_rights(drainer, create, plane, api, namespace):
    running = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    free, guarded, elsewhere = (
        create("v1", "Pod", name, spec={**POD_SPEC, "nodeName": node}, status=running)
        for name, node in (("free", "one"), ("guarded", "one"), ("elsewhere", "two"))
    )
    status = {"observedGeneration": 1, "disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1}
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": "guarded"}}}
    budget = create("policy/v1", "PodDisruptionBudget", "b", spec=spec, status={**status, "expectedPods": 1})
    template = {"metadata": {"labels": {"a": "b"}}, "spec": POD_SPEC}
    web = create("apps/v1", "Deployment", "web", spec={"selector": {"matchLabels": {"a": "b"}}, "template": template})

    operator = drainer.run(plane.kubeconfig, "-n", namespace)
    order = create("v1", "ConfigMap", "web", data={"node": "one", "replicas": "0"})
    api.wait_for(web, {"/spec/replicas": 0})
    api.wait_until_gone(free)
    assert "disruption budget" in eventually(lambda: api.get(order, "/data/refusal"), "the refusal")

    api.patch(web, {"spec": {"replicas": 5}})
    api.wait_for(web, {"/spec/replicas": 0})
    assert api.get(guarded)
    api.delete(budget)
    api.wait_until_gone(guarded)
    eventually(lambda: not api.get(order, "/data/refusal"), "the refusal to go")
    assert api.get(elsewhere)
    operator.stop()

    drainer.check_replay()
    assert '"elsewhere"' not in drainer("log", drainer.data_dir, "-o", "json").stdout
    assert "drainer" in drainer("explain", drainer.data_dir, "deploy/web", "--field", "/spec/replicas").stdout
    assert "evict" in drainer("log", drainer.data_dir, "pod/free").stdout


def test_it_has_its_own_metrics_checks_and_lease(drainer, plane, api, namespace):
    api.ensure_namespace(namespace)
    flags = ("-n", namespace, "--leader-elect", "--leader-election-namespace", namespace)
    operator = drainer.run(plane.kubeconfig, *flags, *PORTS)
    api.wait_for(ref(("coordination.k8s.io/v1", "Lease"), namespace, "drainer-lock"))
    assert "warm" in wait_until_unready(operator, "warm")
    assert probe(operator, "/healthz")[0] != 200
    (drainer.folder / "warm").touch()
    (drainer.folder / "alive").touch()
    wait_until_ready(operator)
    assert probe(operator, "/healthz")[0] == 200
    assert [metrics(operator)["drainer_scrapes_total"] for _ in range(2)] == [1, 2]


def test_a_header_stays_one_header(drainer, create, plane, api, namespace):
    with TextService() as service:
        drainer.run(plane.kubeconfig, "-n", namespace, env={"PERMITS_URL": service.url + "/"})
        api.wait_for(create("v1", "ConfigMap", "plain", data={"ticket": "T-1"}), {"/data/permit": "404"})
        broken = create("v1", "ConfigMap", "broken", data={"ticket": "T-2\r\nX-Other: 1"})
        assert "header" in eventually(lambda: api.get(broken, "/data/permit"), "the failure")
        assert {headers["x-ticket"] for headers in service.headers} == {"T-1"}
        assert set(service.requests) == {("GET", "/permit")}


def test_bench_says_what_it_lacks(drainer):
    assert "give sample manifests with -f" in drainer("bench", exit_code=2).stderr


def test_bench_makes_a_workload_of_samples(drainer):
    (drainer.folder / "order.yaml").write_text("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c}}")
    assert drainer.json("bench", "-f", "order.yaml", "--objects", "30")["reconciles"] >= 30


def test_a_password_in_a_configured_url_is_not_printed(drainer, plane, namespace):
    operator = drainer.run(plane.kubeconfig, "-n", namespace, env={"PERMITS_URL": "http://app:canary@127.0.0.1:1"})
    operator.wait_for_output("@127.0.0.1:1")
    assert "canary" not in operator.output
