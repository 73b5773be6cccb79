"""The flags that limit the load on the API server, and the one that names the Lease's holder."""

from datetime import datetime

from harness import eventually
from harness.aks import AGENT_POOL, AksCluster
from harness.api import ref
from harness.monitoring import PORTS, lines, metrics
from proxies import HttpProxy
from steady_pool import kubeconfig_with


def add_pools(shop, count):
    """Returns their agent pools, which are yet to come."""
    return [shop.ref(AGENT_POOL, shop.add_pool(f"p{number}")["metadata"]["name"]) for number in range(count)]


def test_requests_keep_to_the_rate_and_the_lease_does_not_wait_for_them(plane, api, pool, reckon, namespace):
    children = add_pools(pool.shop, 10)
    flags = ("--controllers=aks-pool", "--kube-api-qps=7.5", "--kube-api-burst=2", "--leader-elect")
    flags += (f"--leader-election-namespace={namespace}", "--leader-elect-retry-period=20ms")
    operator = reckon.run(plane.kubeconfig, *flags)
    for child in children:
        api.wait_for(child)
    operator.stop()
    events = [event for event in plane.requests(pool.since) if event["verb"] != "watch"]
    counted = [event for event in events if "/leases" not in event["requestURI"]]
    times = [datetime.fromisoformat(event["requestReceivedTimestamp"]).timestamp() for event in counted]
    # One second of slack, for the first request's handshake.
    assert len(times) > 30 and max(times) - min(times) >= (len(times) - 2) / 7.5 - 1
    # Had they queued with the writes, there would be one renewal for about ten of those.
    assert len(events) - len(counted) > sum(event["verb"] in ("create", "patch") for event in counted) / 2
    assert lines(operator, "lost leadership") == []


def test_no_more_objects_are_written_at_once_than_the_lowest_cap(plane, api, pool, reckon):
    children = add_pools(pool.shop, 8)
    flags = ("--controllers=aks-pool", "--vspherecluster-concurrency=2", "--max-concurrent-reconciles=5", *PORTS)
    with HttpProxy(plane.port, str(plane.ca_file), plane.tokens["reckon"]) as proxy:
        proxy.write_delay, workers = 0.2, set()
        operator = reckon.run(kubeconfig_with(plane, reckon, {"server": proxy.url}), *flags)

        def all_made():
            workers.add(metrics(operator).get('controller_runtime_active_workers{controller="aks-pool"}', 0))
            return all(map(api.get, children))

        eventually(all_made)
        operator.stop()
    assert proxy.most_writes_held == max(workers) == 2
    reckon.check_replay()


def test_two_processes_with_one_pod_name_do_not_both_lead(plane, api, namespace, reckon, tmp_path):
    AksCluster(api, namespace)
    flags = ("--controllers=aks-pool", "--leader-elect", f"--leader-election-namespace={namespace}", "--pod-name=op-0")
    first = reckon.run(plane.kubeconfig, *flags)
    first.wait_for_output("became the leader")
    second = reckon.run(plane.kubeconfig, *flags, data_dir=tmp_path / "second")
    second.wait_for_output("standing by")
    holder = api.get(ref(("coordination.k8s.io/v1", "Lease"), namespace, "reckon"), "/spec/holderIdentity")
    assert holder.startswith("op-0_") and holder == lines(first, "became the leader")[0]["identity"]
    assert lines(second, "became the leader") == []
