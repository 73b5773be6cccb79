"""A small Kubernetes client. A `ref` is an object, or a dict with apiVersion, kind, namespace and name."""

import copy
import http.client
import json
import re
import ssl
import threading
import urllib.parse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from harness import PATIENCE, Json, eventually
from harness.fields import follow, mismatch

Kind = tuple[str, str]  # apiVersion, kind

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
NEVER_WIPED = {"Namespace", "CustomResourceDefinition"}


class ApiError(AssertionError):
    """The API server refused a request, or did not answer it."""


def ref(kind: Kind, namespace: str = "", name: str = "") -> Json:
    return {"apiVersion": kind[0], "kind": kind[1], "namespace": namespace, "name": name}


def metadata(target: Json) -> Json:
    found: Json = target.get("metadata", target)
    return found


def read_manifests(file: Path) -> list[Json]:
    return [document for document in yaml.safe_load_all(file.read_text()) if document]


class Api:
    """Threads may share it: each gets a connection of its own."""

    def __init__(self, port: int, ca_file: Path, token: str) -> None:
        self._port, self._token = port, token
        self.user_agent = "harness"  # It is the field manager too.
        self._tls = ssl.create_default_context(cafile=ca_file)
        self._local = threading.local()
        self._plurals: dict[Kind, str] = {}
        self._crd_sources: set[Path] = set()
        self._custom_kinds: set[Kind] = set()
        self._known_namespaces: set[str] = set()
        self._created: list[Json] = []

    def _exchange(self, method: str, path: str, body: bytes | None, media: str) -> tuple[int, str]:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": media, "User-Agent": self.user_agent}
        reused = getattr(self._local, "connection", None)
        connection = reused or http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=PATIENCE)
        self._local.connection = None
        try:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            text = reply.read().decode()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            if reused and not isinstance(error, TimeoutError):  # The server closed an idle connection, or restarted.
                return self._exchange(method, path, body, media)
            raise ApiError(f"{method} {path}: {error}") from None
        self._local.connection = connection
        return reply.status, text

    def call(self, method: str, path: str, body: Json | str | None = None, allow: Iterable[int] = ()) -> Any:
        """The parsed reply, or None for a status in `allow`. A text body is sent as YAML."""
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        if isinstance(body, str):
            status, text = self._exchange(method, path, body.encode(), "application/yaml")
        else:
            status, text = self._exchange(method, path, None if body is None else json.dumps(body).encode(), media)
        if status in allow:
            return None
        if status >= 300:
            raise ApiError(f"{method} {path}: {status} {text[:600]}")
        return json.loads(text) if text.startswith("{") else text

    def watch(self, path: str) -> list[Json]:
        """The events of a watch that has a timeout."""
        status, text = self._exchange("GET", path, None, "application/json")
        if status != 200:
            raise ApiError(f"GET {path}: {status} {text[:600]}")
        return [json.loads(line) for line in text.splitlines()]

    def path(self, target: Json, named: bool = True) -> str:
        version, kind = target["apiVersion"], target["kind"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if (version, kind) not in self._plurals:
            resources = self.call("GET", root)["resources"]
            self._plurals |= {(version, r["kind"]): r["name"] for r in resources if "/" not in r["name"]}
        if (version, kind) not in self._plurals:
            raise ApiError(f"{version} has no kind {kind}: is its CRD installed?")
        meta = metadata(target)
        scope = f"/namespaces/{meta['namespace']}" if meta.get("namespace") else ""
        return f"{root}{scope}/{self._plurals[version, kind]}" + (f"/{meta['name']}" if named else "")

    def get(self, target: Json, pointer: str = "") -> Any:
        """The object or a part of it, or None."""
        return follow(self.call("GET", self.path(target), allow=[404]), pointer)

    def items(self, kind: Kind, namespace: str = "", selector: str = "") -> list[Json]:
        query = "?" + urllib.parse.urlencode({"labelSelector": selector})
        found = self.call("GET", self.path(ref(kind, namespace), named=False) + query)["items"]
        return [{"apiVersion": kind[0], "kind": kind[1], **item} for item in found]

    def create(self, obj: Json) -> Json:
        """Also makes the namespace, fills in owners' empty UIDs, and sends `status` to its subresource."""
        obj = copy.deepcopy(obj)
        namespace = obj["metadata"].get("namespace", "")
        self.ensure_namespace(namespace)
        for owner in obj["metadata"].get("ownerReferences", []):
            if not owner.get("uid"):
                found = self.get({**owner, "namespace": namespace}) or self.get(owner)
                assert found, f"the owner {owner['kind']}/{owner['name']} must be created first"
                owner["uid"] = found["metadata"]["uid"]
        created: Json = self.call("POST", self.path(obj, named=False) + "?fieldValidation=Strict", obj)
        self._created.append(ref((obj["apiVersion"], obj["kind"]), namespace, created["metadata"]["name"]))
        return self.patch(created, {"status": obj["status"]}, "/status") if "status" in obj else created

    def ensure_namespace(self, name: str) -> None:
        if name and name not in self._known_namespaces:
            self.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}}, allow=[409])
            self._known_namespaces.add(name)

    def patch(self, target: Json, patch: Json, subresource: str = "") -> Json:
        """A merge patch, in which the string "$generation" stands for the object's generation."""
        if '"$generation"' in (text := json.dumps(patch)):
            patch = json.loads(text.replace('"$generation"', str(self.get(target, "/metadata/generation"))))
        patched: Json = self.call("PATCH", self.path(target) + subresource + "?fieldValidation=Strict", patch)
        return patched

    def patch_status(self, target: Json, status: Json) -> Json:
        return self.patch(target, {"status": status}, "/status")

    def delete(self, target: Json) -> None:
        self.call("DELETE", self.path(target))

    def wait_for(self, target: Json, fields: Json | None = None, timeout: float = PATIENCE) -> Json:
        """Returns the object once it exists and has these fields, written as in a case."""

        def probe() -> Json:
            found: Json = self.get(target)
            assert found, "it does not exist"
            problem = mismatch(found, fields or {})
            assert not problem, problem
            return found

        return eventually(probe, f"{target['kind']}/{metadata(target)['name']}", timeout)

    def wait_until_gone(self, target: Json, timeout: float = PATIENCE) -> None:
        eventually(lambda: not self.get(target), f"{target['kind']}/{metadata(target)['name']} to go", timeout)

    def install_crds(self, *sources: Path) -> None:
        """From YAML files or folders of them, once each. The first definition of a name stays."""
        installed = []
        for source in [source for source in sources if source not in self._crd_sources]:
            assert source.exists(), f"{source} is missing"
            for file in sorted(source.glob("*.yaml")) if source.is_dir() else [source]:
                documents = re.split(r"^---.*$", file.read_text(), flags=re.MULTILINE)
                installed += [self.call("POST", CRDS, text, allow=[409]) for text in documents if "\nkind:" in text]
            self._crd_sources.add(source)
        for spec in [crd["spec"] for crd in installed if crd]:
            kinds = [(f"{spec['group']}/{v['name']}", spec["names"]["kind"]) for v in spec["versions"] if v["served"]]
            for kind in kinds:
                self.wait_until_served(kind)
            self._custom_kinds.add(kinds[0])

    def wait_until_served(self, kind: Kind) -> None:
        eventually(lambda: self.call("GET", self.path(ref(kind), named=False)), f"{kind} to be served")

    def destroy(self, target: Json) -> None:
        """Deletes it if it exists. Finalizers hold nothing back."""
        self.call("DELETE", self.path(target) + "?gracePeriodSeconds=0", allow=[404])
        self.call("PATCH", self.path(target), {"metadata": {"finalizers": None}}, allow=[404])

    def wipe(self) -> None:
        """Destroys what was created here since the last wipe, and every custom resource."""
        created, self._created = self._created, []
        built_in = [target for target in created if (target["apiVersion"], target["kind"]) not in self._custom_kinds]
        for target in built_in + [item for kind in self._custom_kinds for item in self.items(kind)]:
            if target["kind"] not in NEVER_WIPED:
                self.destroy(target)
