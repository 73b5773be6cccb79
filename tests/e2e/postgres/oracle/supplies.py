"""Makes up what a manifest refers to and lacks: Clusters, Secrets, catalogs, snapshots, Backups and ObjectStores."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Json
from harness.pki import encoded, make_pair
from postgres.oracle import plugin
from postgres.oracle.manifests import VERSION

STORE = {
    "destinationPath": "s3://backups/",
    "s3Credentials": {"accessKeyId": {"name": "s3", "key": "id"}, "secretAccessKey": {"name": "s3", "key": "key"}},
}
CLUSTER_FOR_METHOD: dict[str, Json] = {
    "barmanObjectStore": {"backup": {"barmanObjectStore": STORE}},
    "volumeSnapshot": {"backup": {"volumeSnapshot": {}}},
    "plugin": {"plugins": [{"name": plugin.NAME, "isWALArchiver": True, "parameters": {"barmanObjectName": "store"}}]},
}
CATALOG = {
    "images": [
        {
            "major": major,
            "image": f"registry.example/postgresql:{major}.1",
            "extensions": [{"name": "vector", "image": {"reference": f"registry.example/vector:{major}"}}],
        }
        for major in range(13, 19)
    ],
    "componentImages": [{"key": "pgbouncer", "image": "registry.example/pgbouncer:1.25.0"}],
}
COMPLETED = STORE | {"phase": "completed", "method": "barmanObjectStore", "serverName": "origin", "backupId": "first"}
PASSWORD_FIELDS = {"secret", "superuserSecret", "passwordSecret", "authQuerySecret"}


def fields(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every value within, with the keys that lead to it."""
    for item in value if isinstance(value, list) else [value]:
        yield path, item
        if isinstance(item, dict):
            for key, child in item.items():
                yield from fields(child, (*path, key))


def stub(kind: str, name: str, version: str = VERSION, **content: Any) -> Json:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **content}


class Supplier:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        authority = make_pair(folder)
        self._certificates = authority.files("ca") | make_pair(folder, "DNS:db", ca=authority).files("tls")

    def missing(self, objects: list[Json], patches: list[Json]) -> list[Json]:
        """The operators' own Secrets are left to them. All but a ClusterImageCatalog go to the objects' namespace."""
        known = {(obj["kind"], obj["metadata"]["name"]): obj for obj in objects}
        given = len(known)
        for obj in objects:
            if cluster := obj.get("spec", {}).get("cluster", {}).get("name"):
                backup = {} if obj["kind"] == "Pooler" else CLUSTER_FOR_METHOD[method_of(obj)]
                spec = {"instances": 1, "storage": {"size": "1Gi"}, "enableSuperuserAccess": True} | backup
                known.setdefault(("Cluster", cluster), stub("Cluster", cluster, spec=spec))
        clusters = [name for kind, name in known if kind == "Cluster"]
        generated = {f"{name}-{role}" for name in clusters for role in ("ca", "server", "replication", "superuser")}
        for obj in [*known.values(), *patches]:
            for path, value in fields(obj.get("spec", {})):
                for needed in self._referred_to(path, value):
                    name = needed["metadata"]["name"]
                    if needed["kind"] != "Secret" or name not in generated or path[-1] == "superuserSecret":
                        first = known.setdefault((needed["kind"], name), needed)
                        if "data" in first:
                            first["data"] = needed["data"] | first["data"]
        supplied = list(known.values())[given:]
        for obj in supplied:
            if obj["kind"] != "ClusterImageCatalog":
                obj["metadata"]["namespace"] = objects[0]["metadata"]["namespace"]
        return supplied

    def _referred_to(self, path: tuple[str, ...], value: Any) -> Iterator[Json]:
        field = path[-1] if path else ""
        if field == "barmanObjectName":
            yield stub("ObjectStore", value, "barmancloud.cnpg.io/v1", spec={"configuration": STORE})
        elif field == "serviceAccountName":
            yield stub("ServiceAccount", value, "v1")
        elif field.endswith(("CASecret", "TLSSecret")):
            name = value["name"] if isinstance(value, dict) else value
            yield stub("Secret", name, "v1", type="kubernetes.io/tls", data=encoded(self._certificates))
        elif not isinstance(value, dict) or not isinstance(name := value.get("name"), str):
            return
        elif field == "imageCatalogRef":
            yield stub(value["kind"], name, spec=CATALOG)
        elif value.get("kind") == "VolumeSnapshot":
            spec = {"source": {"volumeSnapshotContentName": name}}
            yield stub("VolumeSnapshot", name, "snapshot.storage.k8s.io/v1", spec=spec)
        elif path[-2:] == ("recovery", "backup"):
            backup = stub("Backup", name, spec={"cluster": {"name": "origin"}}, status=COMPLETED)
            backup["metadata"]["annotations"] = {"cnpg.io/reconciliationLoop": "disabled"}
            yield backup
        elif field in PASSWORD_FIELDS and "projectedVolumeTemplate" not in path:
            data = encoded({"username": "postgres" if field == "superuserSecret" else "app", "password": "given"})
            yield stub("Secret", name, "v1", type="kubernetes.io/basic-auth", data=data)
        elif "key" in value and "configmap" in field.lower():
            yield stub("ConfigMap", name, "v1", data={value["key"]: "given"})
        elif "key" in value:
            yield stub("Secret", name, "v1", data=encoded({value["key"]: "given"}))


def method_of(backup: Json) -> str:
    return str(backup["spec"].get("method") or "barmanObjectStore")
