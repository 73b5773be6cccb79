"""Kills and partitions, and the order of them that a seed chooses. A seed fixes the faults, but not their timing."""

import contextlib
import random
from collections.abc import Iterator
from dataclasses import dataclass

from postgres.database import Database
from postgres.network import API_IP, OPERATOR_IP, PROXY_IP
from postgres.site import Site

CUTS = ("peers", "the API server", "reckon")


@dataclass(frozen=True)
class Fault:
    after_seconds: float
    action: str  # crash, kill, delete, cut off or lose the Node
    victim: str  # primary, first standby, second standby or reckon: who is that when the fault begins
    cuts: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.victim}: {self.action}" + (f" from {' and '.join(self.cuts)}" if self.cuts else "")


def faults_of(seed: int) -> list[Fault]:
    """Often a standby falls behind first. Then the primary is hit, and often something more during the failover."""
    chance = random.Random(seed)

    def hit(victim: str, within_seconds: float, *actions: str) -> Fault:
        action = chance.choice(actions)
        cuts = tuple(chance.sample(CUTS, chance.randint(1, len(CUTS)))) if action == "cut off" else ()
        return Fault(chance.uniform(0.3, within_seconds), action, victim, cuts)

    standbys = ["first standby", "second standby"]
    faults = []
    if chance.random() < 0.6:
        lagging = Fault(0, "cut off", chance.choice(standbys), ("peers",))
        faults.append(lagging if chance.random() < 0.7 else hit(lagging.victim, 0.5, "kill", "cut off"))
    faults.append(hit("primary", 2, "crash", "kill", "kill", "delete", "cut off", "lose the Node", "lose the Node"))
    for victim in chance.sample(["reckon", "reckon", "primary", *standbys], chance.randint(0, 2)):
        faults.append(hit(victim, 5, "crash") if victim == "reckon" else hit(victim, 5, "crash", "kill", "cut off"))
    return faults


@contextlib.contextmanager
def inflicted(fault: Fault, site: Site, db: Database) -> Iterator[None]:
    """After a crash the victim restarts at once. All else lasts as long as the context."""
    with contextlib.ExitStack() as healing:
        if fault.victim == "reckon":
            site.restart_reckon()
        else:
            with contextlib.suppress(ProcessLookupError):  # An earlier fault has taken its Pod.
                _hit_instance(fault, site, db, healing)
        yield


def _hit_instance(fault: Fault, site: Site, db: Database, healing: contextlib.ExitStack) -> None:
    primary, pods = db.status("currentPrimary"), db.pods()
    standbys = sorted(set(db.status("instanceNames")) - {primary})
    name = {"primary": primary, "first standby": standbys[0], "second standby": standbys[-1]}[fault.victim]
    pod = site.runner.pod(name)
    container = pod.container
    others = [other["status"]["podIP"] for key, other in pods.items() if key != name and "podIP" in other["status"]]
    peers = [PROXY_IP, site.runner.service_ip(f"{db.name}-rw"), *others]
    addresses = dict(zip(CUTS, (peers, [API_IP], [OPERATOR_IP]), strict=True))

    for cut in CUTS if fault.action == "lose the Node" else fault.cuts:
        healing.enter_context(pod.sandbox.cut_off_from(*addresses[cut]))
    if switch := {"kill": "held", "lose the Node": "node_lost"}.get(fault.action):
        setattr(pod, switch, True)
        healing.callback(setattr, pod, switch, False)
    if fault.action in ("crash", "kill"):
        container.kill()
    elif fault.action == "delete":
        db.api.delete(pods[name])
