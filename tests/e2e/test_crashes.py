"""kill -9 at random moments, while pools keep changing."""

import random
import threading
import time

import pytest

from harness import eventually
from harness.aks import AGENT_POOL, MACHINE_POOL, AksCluster
from harness.audit import undecided

POOLS = [f"p{number}" for number in range(4)]


def check_the_matching(audited, records):
    """It must notice a write that was sent twice, to another object, or with another body."""
    write = next(event for event in audited if event["verb"] == "patch" and event["responseStatus"]["code"] == 200)
    assert undecided([write] * len(records), records)
    assert undecided([write | {"objectRef": write["objectRef"] | {"name": "other"}}], records)
    assert undecided([write | {"requestObject": write["requestObject"] | {"more": 1}}], records)


@pytest.mark.parametrize("rounds", [5, pytest.param(200, marks=pytest.mark.long)])
def test_the_log_always_opens_and_holds_every_write(plane, reckon, namespace, rounds):
    cluster, dice, stopping = AksCluster(plane.api, namespace), random.Random(rounds), threading.Event()
    mark = plane.audit_mark()
    operator = reckon.run(plane.kubeconfig, "--controllers", "aks-pool")
    for name in POOLS:
        cluster.add_pool(name)
        cluster.make_ready(name)

    def change(api):
        """Patches, and now and then a create and a delete."""
        for replicas in range(3, 1_000_000):
            if replicas % 10 == 3:
                passing = cluster.add_pool(f"q{replicas}")
            elif replicas % 10 == 9:
                api.delete(passing)
            api.patch(cluster.ref(MACHINE_POOL, POOLS[replicas % len(POOLS)]), {"spec": {"replicas": replicas}})
            if stopping.wait(0.01):
                return

    changer = threading.Thread(target=change, args=[plane.api])
    changer.start()
    try:
        start_up = 0.0
        for _ in range(rounds):
            operator.kill()
            # One more kill, which may strike while the log is being recovered.
            operator = reckon.run(plane.kubeconfig, "--controllers", "aks-pool")
            time.sleep(dice.uniform(0, start_up))
            operator.check_running()
            operator.kill()
            restarted = plane.audit_mark()
            operator = reckon.run(plane.kubeconfig, "--controllers", "aks-pool")
            began = time.monotonic()
            eventually(lambda: operator.check_running() or plane.writes(restarted), "a write")  # noqa: B023
            start_up = time.monotonic() - began
            time.sleep(dice.uniform(0, 0.1))
    finally:
        stopping.set()
        changer.join()
    for name in POOLS:
        replicas = plane.api.get(cluster.ref(MACHINE_POOL, name), "/spec/replicas")
        plane.api.wait_for(cluster.ref(AGENT_POOL, name), {"/spec/count": replicas})
    operator.stop()

    records, audited = reckon.records(), plane.write_events(mark)
    print(f"{rounds} rounds of two kills, {len(audited)} writes in the audit log")
    assert len(audited) > rounds
    assert undecided(audited, records) == []
    check_the_matching(audited, records)
    assert reckon.json("verify", reckon.data_dir)["intact"]
    reckon.check_replay()
