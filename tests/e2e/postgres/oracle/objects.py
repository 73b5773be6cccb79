"""Reads all that an operator left in each namespace, and tells how two such readings differ."""

import base64
import copy
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness import Json
from postgres.oracle.manifests import VERSION
from postgres.oracle.site import Site

KINDS = {
    "v1": ["Secret", "ConfigMap", "Service", "ServiceAccount", "PersistentVolumeClaim", "Pod"],
    "apps/v1": ["Deployment"],
    "coordination.k8s.io/v1": ["Lease"],
    "monitoring.coreos.com/v1": ["PodMonitor"],
    "policy/v1": ["PodDisruptionBudget"],
    "rbac.authorization.k8s.io/v1": ["Role", "RoleBinding"],
    "snapshot.storage.k8s.io/v1": ["VolumeSnapshot"],
    VERSION: ["Cluster", "Pooler", "Backup", "ScheduledBackup", "FailoverQuorum", "DatabaseRole"],
}
# What no two runs share, even of one operator, and what stands for it.
BY_CHANCE = {
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| \+0000 UTC)": "TIME",
    r"(?<=-)20\d{12}\b": "TIME",
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "UID",
    r"\b127\.(96|1\d\d)\.\d+\.\d+": "IP",
    r'(?<="nodePort": )\d+': "0",
    r'(?<="healthCheckNodePort": )\d+': "0",
    r'(?<="operatorCertificateFingerprint": ")[0-9a-f]{64}': "SHA-256",
    r'(?<="cnpg.io/backupYear": ")\d{4}|(?<="cnpg.io/backupMonth": ")\d{6}|(?<="cnpg.io/backupDate": ")\d{8}': "DATE",
}
JSON_ANNOTATIONS = ("cnpg.io/podSpec", "cnpg.io/lastAppliedSpec")
ABSENT = "(absent)"

Objects = dict[str, Json]  # By KIND/NAME.


class Difference(NamedTuple):
    kind: str
    name: str
    path: str
    first: Any
    second: Any


def read_namespaces(site: Site) -> dict[str, Objects]:
    """With every Job that ever ran there, and every command that was run in a Pod."""
    items = [
        item for version, kinds in KINDS.items() for kind in kinds for item in site.plane.api.items((version, kind))
    ]
    for report in site.stand_ins.reports:
        if report["event"] == "job":
            items.append(report["object"])
        elif report["event"] == "exec":
            namespace, pod = report["key"].split("/")
            metadata = {"namespace": namespace, "name": " ".join(report["command"])}
            items.append({"kind": "Exec", "metadata": metadata, "pod": pod})
    namespaces: dict[str, Objects] = defaultdict(dict)
    for item in items:
        namespaces[item["metadata"]["namespace"]][f"{item['kind']}/{item['metadata']['name']}"] = item
    return namespaces


def comparable(objects: Objects) -> Objects:
    """Without what is left to chance, or written by the API server or a stand-in."""
    versions = {obj["metadata"].get("resourceVersion"): key for key, obj in objects.items()}
    text = json.dumps({key: _comparable(obj) for key, obj in objects.items()})
    for pattern, placeholder in BY_CHANCE.items():
        text = re.sub(pattern, placeholder, text)
    result: Objects = json.loads(text)
    for obj in result.values():
        for field in ("secretsResourceVersion", "configMapResourceVersion", "secrets"):
            if field in obj.get("status", {}):
                obj["status"][field] = _with_versions_named(obj["status"][field], versions)
    return result


def _with_versions_named(value: Any, versions: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_versions_named(child, versions) for key, child in value.items()}
    return f"the version of {versions.get(value, 'nothing')}" if value.isdigit() else value


def _comparable(original: Json) -> Json:
    obj = copy.deepcopy(original)
    for field in ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"):
        obj["metadata"].pop(field, None)
    annotations = obj["metadata"].get("annotations", {})
    annotations |= {key: json.loads(annotations[key]) for key in JSON_ANNOTATIONS if key in annotations}
    if manifest := annotations.get("cnpg.io/clusterManifest"):
        annotations["cnpg.io/clusterManifest"] = json.loads(manifest)["metadata"]["name"]
    if obj.get("apiVersion") != VERSION:
        obj.pop("status", None)
    if conditions := obj.get("status", {}).get("conditions"):
        obj["status"]["conditions"] = {c["type"]: f"{c['status']}, {c['reason']}" for c in conditions}
    if obj["kind"] == "Secret":
        data = {key: base64.b64decode(value).decode() for key, value in obj.get("data", {}).items()}
        password = data.get("password", "\0")
        obj["data"] = {
            key: value.split("\n")[0] if value.startswith("-----") else value.replace(password, f"({len(password)})")
            for key, value in data.items()
        }
    return obj


def differences(first: Objects, second: Objects) -> list[Difference]:
    found = []
    for key in sorted(first.keys() | second.keys()):
        kind, name = key.split("/", 1)
        if key in first and key in second:
            found += [Difference(kind, name, *change) for change in _compare("", first[key], second[key])]
        else:
            sides = ("(present)" if key in side else ABSENT for side in (first, second))
            found.append(Difference(kind, name, "(object)", *sides))
    return found


def _by_name(items: Any) -> Json | None:
    """A list of objects as a map, so that one item too many is one difference."""
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        return None
    named = {item.get("mountPath") or item.get("name") or ",".join(item.get("resources", [])): item for item in items}
    return named if len(named) == len(items) and "" not in named else None


def _are_pairs_of_objects(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(isinstance(item, dict) for item in first + second)


def _compare(path: str, first: Any, second: Any) -> Iterator[tuple[str, Any, Any]]:
    if first == second:
        return
    if path.endswith(("labels", "annotations")):
        first, second = ({} if side == ABSENT else side for side in (first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        for key in sorted(first.keys() | second.keys()):
            yield from _compare(f"{path}.{key}".lstrip("."), first.get(key, ABSENT), second.get(key, ABSENT))
    elif (
        "ownerReferences" not in path
        and (left := _by_name(first)) is not None
        and (right := _by_name(second)) is not None
    ):
        yield from _compare(path, left, right)
        orders = [name for name in left if name in right], [name for name in right if name in left]
        if orders[0] != orders[1]:
            yield f"{path}(order)", *orders
    elif isinstance(first, list) and isinstance(second, list) and _are_pairs_of_objects(first, second):
        for index, pair in enumerate(zip(first, second, strict=True)):
            yield from _compare(f"{path}.{index}", *pair)
    else:
        yield path, first, second


def undisturbed(objects: Objects) -> Objects:
    """The parts that a takeover must leave exactly as they are. A new Pod or Job has a new UID."""
    parts = {
        "Pod": ("spec",),
        "Job": (),
        "PersistentVolumeClaim": ("spec",),
        "Secret": ("metadata", "type", "data"),
        "Service": ("spec",),
        "Deployment": ("spec",),
    }
    kept = {}
    for key, obj in objects.items():
        if obj["kind"] in parts:
            metadata = obj["metadata"]
            kept[key] = {"uid": metadata["uid"], "deleted": "deletionTimestamp" in metadata}
            kept[key] |= {"podSpec": metadata.get("annotations", {}).get("cnpg.io/podSpec")}
            kept[key] |= {part: obj.get(part) for part in parts[obj["kind"]]}
    return kept
