"""Leader election, namespaces and shards."""

import contextlib
import itertools
import signal
import subprocess
import threading
import time
from datetime import datetime

import pytest

from harness import eventually
from harness.aks import AGENT_POOL, POOL, AksCluster
from harness.api import ref
from harness.control_plane import WRITE_VERBS, find_program
from harness.monitoring import PORTS, lines, metrics, wait_until_ready, wait_until_unready
from harness.rights import Account
from proxies import Fault, HttpProxy

LEASE = ("coordination.k8s.io/v1", "Lease")
DURATION, DEADLINE, RETRY = 7, 6, 1
LEADING, STANDING_BY, LOST = "became the leader", "standing by", "lost leadership"
MASTER = 'leader_election_master_status{name="reckon"}'


def electing(namespace, duration=DURATION, deadline=DEADLINE):
    timings = f"--leader-lease-duration={duration} --leader-elect-renew-deadline={deadline}s"
    flags = f"--controllers=aks-pool --leader-elect --leader-election-namespace={namespace} {timings}"
    return (*flags.split(), f"--leader-elect-retry-period={RETRY}s", *PORTS)


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def writes_of(plane, since):
    events = [event for event in plane.requests(since) if event["verb"] in WRITE_VERBS]
    return [event for event in events if event["objectRef"]["resource"] != "leases"]


def writers_in_turn(plane, since):
    """Fails if a write of one began before a write of another had ended."""
    events = sorted(writes_of(plane, since), key=lambda event: event["requestReceivedTimestamp"])
    turns = [(user, list(own)) for user, own in itertools.groupby(events, lambda event: event["user"]["username"])]
    for (_, earlier), (_, later) in itertools.pairwise(turns):
        assert max(event["stageTimestamp"] for event in earlier) <= later[0]["requestReceivedTimestamp"]
    return [user for user, _ in turns]


@contextlib.contextmanager
def steady_change(shop):
    """Adds pools until the block ends, and then waits for their agent pools."""
    names, done = [], threading.Event()

    def add():
        while not done.wait(0.2):
            names.append(shop.add_pool(f"p{len(names)}")["metadata"]["name"])

    thread = threading.Thread(target=add)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    for name in names:
        shop.api.wait_for(shop.ref(AGENT_POOL, name))


def test_handover_after_a_clean_stop_and_after_a_crash(plane, api, namespace, reckon, tmp_path):
    shop, lease, since = AksCluster(api, namespace), ref(LEASE, namespace, "reckon"), plane.audit_mark()

    def replica(name, awaited):
        operator = reckon.run(plane.kubeconfig, *electing(namespace), data_dir=tmp_path / name)
        operator.wait_for_output(awaited)
        wait_until_ready(operator)
        return operator

    def time_to_lead(operator, start):
        operator.wait_for_output(LEADING)
        operator.wait_for_output('"wrote"')
        taken = seconds(lines(operator, LEADING)[0]["ts"]) - start
        print(f"handed over in {taken:.2f} s")
        return taken

    shop.add_pool("old")
    with steady_change(shop):
        first = replica("a", '"wrote"')
        second = replica("b", STANDING_BY)
        assert (metrics(first)[MASTER], metrics(second)[MASTER]) == (1, 0)
        start = time.time()
        first.stop()
        assert time_to_lead(second, start) <= 3 * RETRY

        third = replica("a", STANDING_BY)
        start = time.time()
        second.kill()
        assert DURATION - 3 * RETRY <= time_to_lead(third, start) <= DURATION + 5 * RETRY
    third.stop()

    assert writers_in_turn(plane, since) == [first.user, second.user, third.user]
    spec = api.get(lease, "/spec")
    assert (spec["holderIdentity"], spec["leaseDurationSeconds"], spec["leaseTransitions"]) == ("", 1, 2)
    steps = [
        (event["verb"] in WRITE_VERBS, event["verb"], event.get("objectRef", {}).get("resource"))
        for event in plane.requests(since)
        if event["user"]["username"] == second.user
    ]
    won = steps.index((True, "update", "leases"))
    wrote = next(i for i, (writes, _, resource) in enumerate(steps) if writes and resource != "leases")
    assert (False, "list", "azuremanagedmachinepools") in steps[won:wrote]
    unchanged = reckon.records("AzureManagedControlPlane/shop", "-n", namespace, source=tmp_path / "b")
    assert [record["type"] for record in unchanged].count("object") == 1
    for name in "ab":
        reckon.check_replay(tmp_path / name)


def test_a_paused_leader_wakes_up_and_writes_nothing(plane, api, namespace, reckon, tmp_path):
    shop, since = AksCluster(api, namespace), plane.audit_mark()
    shop.add_pool("web")
    first = reckon.run(plane.kubeconfig, *electing(namespace))
    shop.make_ready("web")
    second = reckon.run(plane.kubeconfig, *electing(namespace), data_dir=tmp_path / "second")
    second.wait_for_output(STANDING_BY)
    first.process.send_signal(signal.SIGSTOP)
    with steady_change(shop):
        second.wait_for_output('"wrote"')
        first.process.send_signal(signal.SIGCONT)
        first.wait_for_output(STANDING_BY)
    assert LOST in first.output and writers_in_turn(plane, since) == [first.user, second.user]
    second.stop()
    first.wait_for_output(LEADING, count=2)
    shop.add_pool("last")
    api.wait_for(shop.ref(AGENT_POOL, "last"))
    first.stop()
    reckon.check_replay()


def test_reckon_and_client_go_exclude_each_other(plane, api, namespace, reckon, tmp_path):
    shop, lease = AksCluster(api, namespace), ref(LEASE, namespace, "reckon")
    operator = reckon.run(plane.kubeconfig, *electing(namespace))
    operator.wait_for_output(LEADING)
    ours, since = api.get(lease, "/spec/holderIdentity"), plane.audit_mark()
    (tmp_path / "peer").write_text(plane.kubeconfig_text(plane.tokens["spare"]))
    flags = f"""--kubeconfig={tmp_path}/peer --secure-port=0 --controllers=ttl --leader-elect-retry-period={RETRY}s
        --leader-elect-resource-namespace={namespace} --leader-elect-resource-name=reckon
        --leader-elect-lease-duration={DURATION}s --leader-elect-renew-deadline={DEADLINE}s"""
    peer = subprocess.Popen([find_program("kube-controller-manager"), *flags.split()], stderr=subprocess.DEVNULL)
    try:
        eventually(
            lambda: any("leases" in e["requestURI"] and e["user"]["username"] == "spare" for e in plane.requests(since))
        )
        time.sleep(DURATION + 2 * RETRY)
        assert api.get(lease, "/spec/holderIdentity") == ours
        operator.stop()
        theirs = eventually(lambda: api.get(lease, "/spec/holderIdentity"), "client-go to lead")

        shop.add_pool("web")
        operator = reckon.run(plane.kubeconfig, *electing(namespace))
        operator.wait_for_output(STANDING_BY)
        time.sleep(DURATION + 2 * RETRY)
        assert api.get(lease, "/spec/holderIdentity") == theirs != ours
        assert not api.get(shop.ref(AGENT_POOL, "web"))
    finally:
        peer.kill()
        peer.wait()
    api.wait_for(shop.ref(AGENT_POOL, "web"))
    assert api.get(lease, "/spec/leaseTransitions") == 2


class SlowLeases(HttpProxy):
    delay, blocked = 0.0, False

    def note(self, method, path, headers):
        if "/leases" not in path:
            return None
        time.sleep(self.delay)
        if not self.blocked:
            return None
        while self.blocked:
            time.sleep(0.05)
        return Fault(lambda *_: True)


@pytest.mark.parametrize(
    ("duration", "deadline", "delay", "blocked_for"),
    [(7, 6, 0.9, 8), pytest.param(60, 40, 6, 90, marks=pytest.mark.long)],
)
def test_election_on_a_slow_server(plane, api, namespace, reckon, tmp_path, duration, deadline, delay, blocked_for):
    shop, since = AksCluster(api, namespace), plane.audit_mark()
    with SlowLeases(plane.port, str(plane.ca_file), plane.tokens["reckon"]) as proxy:
        proxy.delay = delay
        (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(server=proxy.url))
        operator = reckon.run(tmp_path / "kubeconfig", *electing(namespace, duration, deadline))
        operator.wait_for_output(LEADING)
        time.sleep(deadline + delay)
        assert LOST not in operator.output

        with steady_change(shop):
            proxy.blocked, blocked_at = True, time.time()
            try:
                time.sleep(blocked_for)
                assert LOST in operator.output and metrics(operator)[MASTER] == 0
                times = [seconds(event["requestReceivedTimestamp"]) for event in writes_of(plane, since)]
                assert blocked_at < max(times) <= blocked_at + deadline
            finally:
                proxy.delay, proxy.blocked = 0, False
        assert operator.output.count(LEADING) == 2
        operator.stop()
    reckon.check_replay()


def test_a_lease_that_cannot_be_had_is_named_once_and_awaited(plane, api, namespace, reckon, tmp_path):
    AksCluster(api, namespace)
    # No Role can be made in a namespace that is missing.
    (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(plane.tokens["spare"]))
    operator = reckon.run(tmp_path / "kubeconfig", *electing(f"{namespace}-missing"))
    assert "--leader-election-namespace" in wait_until_unready(operator, "lease")
    api.ensure_namespace(f"{namespace}-missing")
    operator.wait_for_output(LEADING)
    wait_until_ready(operator)
    assert len(lines(operator, "a Lease request failed")) == 1


def test_a_shadow_takes_no_lease(plane, api, namespace, reckon):
    AksCluster(api, namespace).add_pool("web")
    reckon.run(plane.kubeconfig, *electing(namespace), "--shadow").wait_for_output("would write")
    assert api.items(LEASE, namespace) == []


def test_namespaced_rights_are_enough(plane, api, namespace, reckon, tmp_path):
    first, second, other = shops = [AksCluster(api, f"{namespace}-{letter}") for letter in "abc"]
    for shop in shops:
        shop.add_pool("web")
    flags = (*electing(first.namespace), f"--namespace={first.namespace},{second.namespace}")
    account = Account(first.namespace, "reckon")
    rights = [r for r in reckon.json(*account.rbac_command(flags))["items"] if not r["kind"].startswith("Cluster")]
    (tmp_path / "kubeconfig").write_text(plane.kubeconfig_text(account.token_with(api, rights)))
    since = plane.audit_mark()
    operator = reckon.run(tmp_path / "kubeconfig", *flags)
    first.make_ready("web")
    second.make_ready("web")
    wait_until_ready(operator)
    operator.stop()
    assert not api.get(other.ref(AGENT_POOL, "web"))
    refused = {e["requestURI"] for e in plane.requests(since) if e["responseStatus"]["code"] == 403}
    assert refused == {"/api/v1/namespaces/kube-system"}
    reckon.check_replay()


@pytest.mark.parametrize("by", ["namespace", "watch-filter"])
def test_two_shards_keep_to_their_own_objects(plane, api, namespace, reckon, tmp_path, by):
    shops = dict.fromkeys(("blue", "green", "nobodys"), AksCluster(api, namespace))
    if by == "namespace":
        shops = {name: AksCluster(api, f"{namespace}-{name}") for name in shops}
    for name, shop in shops.items():
        labels = {} if name == "nobodys" else {"cluster.x-k8s.io/watch-filter": name}
        api.patch(shop.add_pool(name), {"metadata": {"labels": labels}})
    since, owners = plane.audit_mark(), {}
    for name in ("blue", "green"):
        scope = f"--{by}={shops[name].namespace if by == 'namespace' else name}"
        flags = (*electing(namespace), f"--leader-election-id={name}", scope)
        owners[name] = reckon.run(plane.kubeconfig, *flags, data_dir=tmp_path / name)
    for name in owners:
        shops[name].make_ready(name)
    assert all(api.get(ref(LEASE, namespace, name), "/spec/holderIdentity") for name in owners)
    for name, operator in owners.items():
        operator.stop()
        reckon.check_replay(tmp_path / name)
    touched = {(event["user"]["username"], event["objectRef"]["name"]) for event in writes_of(plane, since)}
    assert touched == {(operator.user, name) for name, operator in owners.items()}
    assert not api.get(shops["nobodys"].ref(POOL, "nobodys"), "/status")
