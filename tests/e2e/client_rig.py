"""An API server that the client's tests may restart, with client certificates and CRDs that accept any content."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from harness import BUILD, PATIENCE, SANITIZER_OPTIONS, Json, eventually
from harness.api import CRDS
from harness.control_plane import ControlPlane

RECKON = str(BUILD / "reckon")
VERSIONS = {
    "Cluster": "cluster.x-k8s.io/v1beta1",
    "MachinePool": "cluster.x-k8s.io/v1beta1",
    "AzureManagedControlPlane": "infrastructure.cluster.x-k8s.io/v1beta1",
    "AzureManagedMachinePool": "infrastructure.cluster.x-k8s.io/v1beta1",
    "ManagedClustersAgentPool": "containerservice.azure.com/v1api20231001",
}


def path_of(kind: str, namespace: str, name: str = "") -> str:
    return f"/apis/{VERSIONS[kind]}/namespaces/{namespace}/{kind.lower()}s/{name}".rstrip("/")


class Rig(ControlPlane):
    """The token `operator` and client.crt have the rights that `reckon rbac` prints, and `nobody` has none."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, ["--client-ca-file=client.crt", "--token-auth-file=users.csv"])
        self.authority = str(self.ca_file)
        admin = f"{self.tokens['admin']},admin,1,system:masters"
        (folder / "users.csv").write_text(f"{admin}\nnobody,nobody,2\noperator,operator,3,operators\n")
        request = "req -x509 -newkey rsa:2048 -nodes -keyout client.key -out client.crt -subj /CN=c/O=operators"
        subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)

    def grant_rights(self) -> None:
        printed = subprocess.run([RECKON, "rbac", "-o", "json"], check=True, capture_output=True).stdout
        rules = [rule for role in json.loads(printed)["items"] for rule in role.get("rules", [])]
        rules.append({"apiGroups": [""], "resources": ["users"], "resourceNames": ["nobody"], "verbs": ["impersonate"]})
        rbac = "rbac.authorization.k8s.io"
        common = {"apiVersion": f"{rbac}/v1", "metadata": {"name": "operator"}}
        role, group = {"kind": "ClusterRole", "name": "operator"}, {"kind": "Group", "name": "operators"}
        self.api.create({**common, "kind": "ClusterRole", "rules": rules})
        self.api.create({**common, "kind": "ClusterRoleBinding", "roleRef": role, "subjects": [group]})

    def must(self, method: str, path: str, body: Json | None = None) -> Json:
        reply: Json = self.api.call(method, path, body)
        return reply

    def find(self, path: str) -> Json:
        return self.api.call("GET", path, allow=[404]) or {}

    def install(self, kind: str) -> None:
        group, version = VERSIONS[kind].split("/")
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        served = {"name": version, "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
        names = {"kind": kind, "plural": f"{kind.lower()}s"}
        spec = {"group": group, "scope": "Namespaced", "names": names, "versions": [served]}
        self.must("POST", CRDS, {"metadata": {"name": f"{names['plural']}.{group}"}, "spec": spec})
        eventually(lambda: self.find(path_of(kind, "default")))

    def create(self, kind: str, namespace: str, name: str, spec: Json, owner: Json | None = None) -> Json:
        metadata: Json = {"name": name}
        if owner:
            reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"]}
            metadata["ownerReferences"] = [reference | {key: owner["metadata"][key] for key in ("name", "uid")}]
        body = {"apiVersion": VERSIONS[kind], "kind": kind, "metadata": metadata, "spec": spec}
        return self.must("POST", path_of(kind, namespace), body)

    def add_pool(self, namespace: str, name: str) -> None:
        """With a cluster of its own, of the same name."""
        network = {"name": "net", "resourceGroup": "rg", "subnet": {"name": "nodes"}}
        plane = {"version": "v1.29.2", "resourceGroupName": "rg", "subscriptionID": "s", "virtualNetwork": network}
        self.create("AzureManagedControlPlane", namespace, name, plane | {"nodeResourceGroupName": "nodes"})
        self.must(
            "PATCH", path_of("AzureManagedControlPlane", namespace, f"{name}/status"), {"status": {"initialized": True}}
        )
        cluster = self.create("Cluster", namespace, name, {"controlPlaneRef": {"name": name}})
        machines = self.create("MachinePool", namespace, name, {"clusterName": name, "replicas": 1}, cluster)
        self.create("AzureManagedMachinePool", namespace, name, {"name": name, "mode": "User", "sku": "a"}, machines)

    def kubeconfig_for(self, user: Json, cluster: Json | None = None) -> Json:
        ours = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": self.authority}
        return {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": {k: v for k, v in (ours | (cluster or {})).items() if v}}],
            "users": [{"name": "test", "user": user}],
        }


class Run:
    """`reckon run` on one pool, in a namespace of its own."""

    def __init__(self, rig: Rig, folder: Path, namespace: str) -> None:
        self.rig = rig
        self.folder = folder
        self.namespace = namespace
        self.process: subprocess.Popen[bytes] | None = None
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")}
        self.environment |= SANITIZER_OPTIONS
        self.edits = 0
        self.controllers = "all"
        rig.must("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        rig.add_pool(namespace, "web")

    def start(self, user: Json, cluster: Json | None = None, *flags: str, under: tuple[str, ...] = ()) -> None:
        (self.folder / "kubeconfig").write_text(json.dumps(self.rig.kubeconfig_for(user, cluster)))
        command = [*under, RECKON, "run", "--data-dir", str(self.folder / "data"), "-n", self.namespace]
        command += [f"--controllers={self.controllers}", *flags]
        with (self.folder / "stderr").open("wb") as log:
            self.process = subprocess.Popen(command, env=self.environment, stderr=log)

    def said(self) -> str:
        return (self.folder / "stderr").read_text()

    def agent_pool(self, name: str = "web") -> Json:
        return self.rig.find(path_of("ManagedClustersAgentPool", self.namespace, name))

    def edit(self) -> None:
        self.edits += 1
        pool = path_of("AzureManagedMachinePool", self.namespace, "web")
        self.rig.must("PATCH", pool, {"spec": {"sku": f"size{self.edits}"}})

    def follows(self, seconds: float = PATIENCE) -> None:
        """Edits the pool, and waits until that reaches its agent pool."""
        self.edit()

        def arrived() -> bool:
            assert self.process and self.process.poll() is None, self.said()
            child = self.agent_pool()
            if "spec" in child and "status" not in child:  # It is left alone until Azure has looked at it.
                seen = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
                self.rig.must("PATCH", path_of("ManagedClustersAgentPool", self.namespace, "web/status"), seen)
            return bool(child.get("spec", {}).get("vmSize") == f"size{self.edits}")

        eventually(arrived, "the edit", seconds)

    def refusal(self) -> str:
        assert self.process and self.process.wait(PATIENCE) == 2, self.said()
        return self.said().splitlines()[-1]

    def stop(self) -> None:
        """It must stop cleanly, and leave a log that replays."""
        assert self.process
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.said()
        replay = subprocess.run([RECKON, "replay", str(self.folder / "data")], env=self.environment, check=False)
        assert replay.returncode == 0
