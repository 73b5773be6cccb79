"""Kinds, and what the pod runner and the tests read from objects."""

import base64
import time

from harness import Json

PODS, CLAIMS, SERVICES, NODES = ("v1", "Pod"), ("v1", "PersistentVolumeClaim"), ("v1", "Service"), ("v1", "Node")
SECRETS, CONFIG_MAPS = ("v1", "Secret"), ("v1", "ConfigMap")
JOBS, DEPLOYMENTS = ("batch/v1", "Job"), ("apps/v1", "Deployment")
SNAPSHOTS = ("snapshot.storage.k8s.io/v1", "VolumeSnapshot")


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def uid(obj: Json) -> str:
    return str(obj["metadata"]["uid"])


def name_of(obj: Json) -> str:
    return str(obj["metadata"]["name"])


def is_ready(pod: Json) -> bool:
    ready = any(c["type"] == "Ready" and c["status"] == "True" for c in pod["status"].get("conditions", []))
    return ready and "deletionTimestamp" not in pod["metadata"]


def claims_of(pod: Json) -> list[str]:
    return [v["persistentVolumeClaim"]["claimName"] for v in pod["spec"]["volumes"] if "persistentVolumeClaim" in v]


def owner_of(obj: Json) -> Json:
    found: Json = obj["metadata"].get("ownerReferences", [{}])[0]
    return found


def texts_of(obj: Json) -> dict[str, str]:
    """The data of a Secret or a ConfigMap."""
    data: dict[str, str] = obj.get("data", {})
    return {key: base64.b64decode(text).decode() for key, text in data.items()} if obj["kind"] == "Secret" else data


def snapshot_reference(name: str) -> Json:
    return {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": name}
