"""One operator's turn: it builds a fleet, restarts, keeps the fleet, and fails it over."""

import contextlib
import itertools
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import Json
from postgres.oracle.site import Running, Site, open_site

CLUSTERS_PER_NAMESPACE = 10
FAULTS = ("stop", "kill")  # The stand-ins' commands.
SECONDS_BETWEEN_FAULTS = 1
QUIET_SECONDS = 15  # A phase ends once no Cluster, Pod or Job has changed for this long.


@dataclass
class Settings:
    manager: Path
    clusters: int
    steady_seconds: int
    failovers: int


@dataclass
class Phase:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    requests: dict[str, int]  # By verb and resource.


@dataclass
class Trial:
    operator: str
    phases: dict[str, Phase] = field(default_factory=dict)
    failover_seconds: dict[str, list[float]] = field(default_factory=dict)  # By fault.


def cpu_seconds(pid: int) -> float:
    """User and system time of all threads, from the clock that clock_getcpuclockid(3) names."""
    return time.clock_gettime(~pid << 3 | 2)


def peak_mib(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def describe(request: Json) -> str:
    target = request.get("objectRef", {"resource": "discovery"})
    return f"{request['verb']} {'/'.join(target[part] for part in ('resource', 'subresource') if part in target)}"


class Meter:
    """Each phase begins where the one before ended, so nothing that the operator does goes uncounted."""

    def __init__(self, site: Site, trial: Trial) -> None:
        self._site, self._trial = site, trial

    @contextlib.contextmanager
    def operator(self) -> Iterator[Running]:
        self._began, self._cpu, self._mark = time.monotonic(), 0.0, self._site.plane.audit_mark()
        with self._site.operator(self._trial.operator) as running:
            yield running

    def end_phase(self, name: str, operator: Running) -> None:
        plane, pid = self._site.plane, operator.process.pid
        now, cpu, mark = time.monotonic(), cpu_seconds(pid), plane.audit_mark()
        with plane.audit_file.open("rb") as log:
            log.seek(self._mark)
            events = [json.loads(line) for line in log.read(mark - self._mark).splitlines()]
        requests = Counter(
            describe(event)
            for event in events
            if event["user"]["username"] == operator.user
            and event["stage"] == ("ResponseStarted" if event["verb"] == "watch" else "ResponseComplete")
        )
        self._trial.phases[name] = Phase(
            now - self._began, cpu - self._cpu, peak_mib(pid), dict(requests.most_common())
        )
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak.
        self._began, self._cpu, self._mark = now, cpu, mark


def settle(site: Site, done: Callable[[], bool], what: str) -> None:
    if not site.stand_ins.wait(done, quiet=QUIET_SECONDS, stalled=180, limit=3600):
        raise RuntimeError(f"gave up waiting for {what}; the logs are in {site.folder}")


def create_cluster(site: Site, key: str) -> None:
    namespace, name = key.split("/")
    spec = {
        "instances": 3,
        "storage": {"size": "10Gi"},
        "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}},
        "postgresql": {"parameters": {"shared_buffers": "256MB", "max_connections": "200"}},
    }
    metadata = {"namespace": namespace, "name": name}
    site.plane.api.create(
        {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "metadata": metadata, "spec": spec}
    )


def decision_seconds(reports: list[Json], key: str, primary: str) -> float:
    """Both ends are watch events, timed by the stand-ins."""
    pod = f"{key.split('/')[0]}/{primary}"
    unready = next(r for r in reports if r["event"] == "pod" and r["key"] == pod and not r["ready"])
    changes = (r for r in reports if r["event"] == "cluster" and r["key"] == key)
    decided = next(r for r in changes if r["targetPrimary"] not in (primary, "pending"))
    return float(decided["time"] - unready["time"])


def fail_over(site: Site, keys: list[str]) -> dict[str, list[float]]:
    stand_ins, since = site.stand_ins, len(site.stand_ins.reports)
    primaries = {key: stand_ins.clusters[key]["currentPrimary"] for key in keys}
    faults = dict(zip(keys, itertools.cycle(FAULTS)))
    for key, fault in faults.items():
        stand_ins.command(f"{fault} {key}")
        time.sleep(SECONDS_BETWEEN_FAULTS)

    def have_recovered() -> bool:
        return all(stand_ins.is_healthy(k) and stand_ins.clusters[k]["currentPrimary"] != primaries[k] for k in keys)

    settle(site, have_recovered, "the failovers")
    seconds = {key: decision_seconds(stand_ins.reports[since:], key, primaries[key]) for key in keys}
    return {fault: [seconds[key] for key in keys if faults[key] == fault] for fault in FAULTS}


def run_trial(name: str, settings: Settings, folder: Path) -> Trial:
    trial = Trial(name)
    keys = [f"team-{number // CLUSTERS_PER_NAMESPACE}/db{number}" for number in range(settings.clusters)]
    with open_site(folder, settings.manager, renew_leases=True) as site:
        meter = Meter(site, trial)

        def all_are_healthy() -> bool:
            return all(map(site.stand_ins.is_healthy, keys))

        with meter.operator() as operator:
            for key in keys:
                create_cluster(site, key)
            settle(site, all_are_healthy, "the fleet")
            meter.end_phase("create", operator)
        with meter.operator() as operator:
            settle(site, all_are_healthy, "the fleet, after a restart")
            meter.end_phase("restart", operator)
            time.sleep(settings.steady_seconds)
            meter.end_phase("steady", operator)
            trial.failover_seconds = fail_over(site, keys[: settings.failovers])
            meter.end_phase("failover", operator)
    return trial
