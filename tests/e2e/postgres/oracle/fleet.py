"""Takes all manifests through one operator together, and then hands them to the other."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from harness import Json
from harness.api import ref
from postgres.oracle.admission import Verdict, judge_all, submit
from postgres.oracle.manifests import VERSION, Manifest
from postgres.oracle.objects import Objects, read_namespaces
from postgres.oracle.plugin import running_plugin
from postgres.oracle.site import Site, open_site
from postgres.oracle.supplies import Supplier

BACKUPS = ("Backup", "ScheduledBackup")
LEAP_DAY = "0 0 0 29 2 *"  # No Backup may fall due in one operator's run and not in the other's.
REFUSED = "Invalid cluster definition"


@dataclass
class Reading:
    """By namespace."""

    objects: dict[str, Objects]
    unsettled: dict[str, list[str]]


@dataclass
class Outcome:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    refusals: dict[str, list[Verdict]] = field(default_factory=lambda: defaultdict(list))
    readings: list[Reading] = field(default_factory=list)  # One for each operator in turn.


class Fleet:
    def __init__(self, site: Site) -> None:
        self._site, self._api, self._stand_ins = site, site.plane.api, site.stand_ins
        self.clusters: set[str] = set()
        self._given_up: set[str] = set()

    def build(self, manifests: list[Manifest], refusals: dict[str, list[Verdict]]) -> None:
        """Backups wait for healthy Clusters, and patches for the Backups, so that no outcome depends on a race."""
        supplier = Supplier(self._site.folder / "supplies")
        backups, patches = [], []
        for manifest in manifests:
            objects, changes = manifest.read()
            self._api.ensure_namespace(manifest.namespace)
            supplies = supplier.missing(objects, changes)
            for obj in supplies:
                if obj["kind"] != "Cluster" and not self._api.get(obj):
                    self._api.create(obj)
            now = [obj for obj in supplies if obj["kind"] == "Cluster"]
            self._send("POST", now + [obj for obj in objects if obj["kind"] not in BACKUPS], refusals)
            backups += [obj for obj in objects if obj["kind"] in BACKUPS]
            patches += changes
        self._settle()
        for obj in backups:
            if obj["kind"] == "ScheduledBackup":
                obj["spec"]["schedule"] = LEAP_DAY
        self._send("POST", backups, refusals)
        self._stand_ins.wait(self._backups_are_done)
        self._send("PATCH", patches, refusals)

    def _send(self, method: str, objects: list[Json], refusals: dict[str, list[Verdict]]) -> None:
        for obj in objects:
            namespace, name = obj["metadata"]["namespace"], obj["metadata"]["name"]
            if (verdict := submit(self._api, method, obj)).refusal:
                refusals[namespace].append(verdict)
            elif obj["kind"] == "Cluster":
                self.clusters.add(f"{namespace}/{name}")

    def _backups_are_done(self) -> bool:
        def statuses(kind: str) -> list[Json]:
            awaited = self.clusters - self._given_up
            return [
                obj.get("status", {})
                for obj in self._api.items((VERSION, kind))
                if f"{obj['metadata']['namespace']}/{obj['spec']['cluster']['name']}" in awaited
                and not obj["spec"].get("suspend")
            ]

        checked = all("lastCheckTime" in status for status in statuses("ScheduledBackup"))
        return checked and all(status.get("phase") in ("completed", "failed") for status in statuses("Backup"))

    def _settle(self) -> None:
        def is_done(key: str) -> bool:
            return self._stand_ins.is_healthy(key) or self._stand_ins.clusters.get(key, {}).get("phase") == REFUSED

        self._stand_ins.wait(lambda: all(is_done(key) for key in self.clusters - self._given_up))
        self._given_up |= {key for key in self.clusters if not self._stand_ins.is_healthy(key)}

    def read(self) -> Reading:
        """Once the operator has found each Cluster healthy anew, which it does only if it has no Pod to replace."""
        self._given_up.clear()
        self._settle()
        for key in self.clusters - self._given_up:
            if not self._stand_ins.clusters[key]["hibernation"]:
                cluster = ref((VERSION, "Cluster"), *key.split("/"))
                self._api.patch_status(cluster, {"phase": "Waiting for the instances to become active"})
        self._settle()
        unsettled = defaultdict(list)
        for key in self._given_up:
            status = self._api.get(ref((VERSION, "Cluster"), *key.split("/")), "/status") or {}
            unsettled[key.split("/")[0]].append(f"{key}: {status.get('phase')}: {status.get('phaseReason')}")
        return Reading(read_namespaces(self._site), unsettled)


def play(folder: Path, plugin: Path, manifests: list[Manifest], operators: list[str]) -> Outcome:
    """The first operator judges and builds. Each later one takes over from the one before."""
    outcome = Outcome()
    with open_site(folder) as site, running_plugin(site, plugin):
        fleet = Fleet(site)
        for name in operators:
            with site.operator(name):
                if not outcome.readings:
                    outcome.verdicts = judge_all(site.plane.api, manifests)
                    fleet.build(manifests, outcome.refusals)
                outcome.readings.append(fleet.read())
    return outcome
