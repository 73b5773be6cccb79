"""kill -9 at random moments, while pools keep changing."""

import random
import threading
import time
from collections import Counter

import pytest

from harness import eventually
from harness.aks import AGENT_POOL, MACHINE_POOL, AksCluster

POOLS = [f"p{number}" for number in range(4)]


def audited_writes(plane, since):
    return Counter(
        (event["verb"], event["objectRef"]["resource"], event["objectRef"].get("subresource", ""))
        + (event["objectRef"].get("name", "") if event["verb"] != "create" else "",)
        for event in plane.requests(since)
        if event["verb"] in ("create", "patch", "delete") and event["objectRef"].get("namespace")
    )


def decided_writes(records):
    return Counter(
        (
            write["verb"].removesuffix("-status"),
            write["kind"].lower() + "s",
            "status" * write["verb"].endswith("-status"),
        )
        + (write["name"] if write["verb"] != "create" else "",)
        for record in records
        if record["type"] == "decision"
        for write in record.get("writes", [])
    )


@pytest.mark.parametrize("rounds", [5, pytest.param(200, marks=pytest.mark.long)])
def test_the_log_always_opens_and_holds_every_write(plane, reckon, namespace, rounds):
    cluster, dice, stopping = AksCluster(plane.api, namespace), random.Random(rounds), threading.Event()
    mark = plane.audit_mark()
    operator = reckon.run(plane.kubeconfig, "--controllers", "aks-pool")
    for name in POOLS:
        cluster.add_pool(name)
        cluster.make_ready(name)

    def change(api):
        for replicas in range(3, 1_000_000):
            api.patch(cluster.ref(MACHINE_POOL, POOLS[replicas % len(POOLS)]), {"spec": {"replicas": replicas}})
            if stopping.wait(0.01):
                return

    changer = threading.Thread(target=change, args=[plane.api])
    changer.start()
    try:
        for _ in range(rounds):
            operator.kill()
            restarted = plane.audit_mark()
            operator = reckon.run(plane.kubeconfig, "--controllers", "aks-pool")
            eventually(lambda: operator.check_running() or plane.writes(restarted), "a write")  # noqa: B023
            time.sleep(dice.uniform(0, 0.1))
    finally:
        stopping.set()
        changer.join()
    for name in POOLS:
        replicas = plane.api.get(cluster.ref(MACHINE_POOL, name), "/spec/replicas")
        plane.api.wait_for(cluster.ref(AGENT_POOL, name), {"/spec/count": replicas})
    operator.stop()

    records, audited = reckon.records(), audited_writes(plane, mark)
    assert audited.total() > rounds
    assert not audited - decided_writes(records)
    assert reckon.json("verify", reckon.data_dir)["intact"]
    reckon.check_replay()
