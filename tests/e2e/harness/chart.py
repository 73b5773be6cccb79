"""The Helm chart, and the little of a kubelet's work that running its Pods takes."""

import base64
import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

import yaml

from harness import PATIENCE, ROOT, Json, eventually
from harness.api import ref
from harness.control_plane import ControlPlane, find_program
from harness.reckon import Operator, Reckon

CHART = ROOT / "deploy/chart"
STATEFUL_SET = ("apps/v1", "StatefulSet")
SECRET = ("v1", "Secret")
HOOK = "argocd.argoproj.io/hook"
WEBHOOK_SERVICE = "cnpg-webhook-service"


def helm(
    home: Path, *arguments: str | Path, values: Json | None = None, check: bool = True
) -> subprocess.CompletedProcess[str]:
    """It sees no kubeconfig but one that is named."""
    done = subprocess.run(
        [find_program("helm"), *arguments, *([] if values is None else ["--values=-"])],
        input=json.dumps(values),
        env={"PATH": os.environ["PATH"], "HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def render(home: Path, values: Json, namespace: str = "ops") -> list[Json]:
    text = helm(home, "template", "reckon", CHART, "--namespace", namespace, values=values).stdout
    return [document for document in yaml.safe_load_all(text) if document]


class Release:
    """A release named `reckon`, in a namespace that enforces the restricted Pod Security profile."""

    def __init__(self, plane: ControlPlane, reckon: Reckon, namespace: str) -> None:
        self._plane, self._api, self._reckon, self.namespace = plane, plane.api, reckon, namespace
        self._kubeconfig = reckon.folder / "helm.kubeconfig"
        self._kubeconfig.write_text(plane.kubeconfig_text(plane.tokens["admin"]))
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self._api.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace, "labels": labels}})

    def _helm(self, *arguments: str | Path, values: Json | None = None) -> None:
        scope = ("--kubeconfig", self._kubeconfig, "--namespace", self.namespace)
        helm(self._reckon.folder, *arguments, *scope, values=values)

    def apply(self, *flags: str, **values: object) -> None:
        self._helm("upgrade", "--install", "reckon", CHART, *flags, values=values)

    def uninstall(self) -> None:
        self._helm("uninstall", "reckon", "--ignore-not-found")

    def sync(self, **values: object) -> None:
        """As Argo CD does: renders without the cluster, runs the hooks, and then applies the rest and prunes."""
        objects = render(self._reckon.folder, values, self.namespace)
        hooks = [obj for obj in objects if obj["metadata"].get("annotations", {}).get(HOOK) == "PreSync"]
        for hook in hooks:
            self._api.create(hook)
        (job,) = [hook for hook in hooks if hook["kind"] == "Job"]
        pod = {"apiVersion": "v1", "kind": "Pod", **job["spec"]["template"], "metadata": job["metadata"]}
        eventually(lambda: self._run(pod).process.process.wait(PATIENCE) == 0, "the Job to complete")
        for hook in hooks:
            self._api.destroy(hook)
        self.apply_and_prune([obj for obj in objects if obj not in hooks])

    def apply_and_prune(self, objects: list[Json]) -> None:
        command = [find_program("kubectl"), "--kubeconfig", str(self._kubeconfig), "apply", "--filename=-", "--prune"]
        command += ["--selector=app.kubernetes.io/instance=reckon", "--prune-allowlist=core/v1/Secret"]
        home = {"HOME": str(self._reckon.folder)}
        done = subprocess.run(command, input=yaml.safe_dump_all(objects), env=home, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def pod(self, name: str) -> Json:
        """As the StatefulSet controller would make it."""
        spec = self._api.get(ref(STATEFUL_SET, self.namespace, name.rpartition("-")[0]), "/spec")
        for claim in [template["metadata"]["name"] for template in spec["volumeClaimTemplates"]]:
            volume = {"name": claim, "persistentVolumeClaim": {"claimName": f"{claim}-{name}"}}
            spec["template"]["spec"]["volumes"].append(volume)
        metadata = {**spec["template"]["metadata"], "name": name, "namespace": self.namespace}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec["template"]["spec"]}

    def start(self, name: str) -> "Container":
        return self._run(self.pod(name))

    def _run(self, pod: Json) -> "Container":
        """Has the API server admit the Pod, and then runs its command line with its ServiceAccount's token."""
        self._api.destroy(pod)
        spec = self._api.create(pod)["spec"]
        (container,) = spec["containers"]
        root = self._reckon.folder / pod["metadata"]["name"]
        root.mkdir(exist_ok=True)
        self._mount(root, spec.get("volumes", []), container.get("volumeMounts", []))
        account = self._api.path(ref(("v1", "ServiceAccount"), self.namespace, spec["serviceAccountName"]))
        token = self._api.call("POST", f"{account}/token", {"spec": {}})["status"]["token"]
        (root / "kubeconfig").write_text(self._plane.kubeconfig_text(token))
        env = {entry["name"]: entry.get("value", self.namespace) for entry in container.get("env", [])}
        env = {key: f"{root}{value}" if value.startswith("/") else value for key, value in env.items()}
        arguments = [self._on_this_machine(argument, root) for argument in container["args"]]
        if any(argument.startswith("--webhook-port") for argument in arguments):
            # The test plane's Service addresses are on loopback, so no proxy is needed.
            address = self._api.get(ref(("v1", "Service"), self.namespace, WEBHOOK_SERVICE), "/spec/clusterIP")
            arguments.append(f"--webhook-bind-address={address}")
        process = self._reckon.start(*arguments, env={**env, "KUBECONFIG": str(root / "kubeconfig")})
        return Container(self._reckon, process, root, env)

    def _mount(self, root: Path, volumes: list[Json], mounts: list[Json]) -> None:
        for mount in mounts:
            (volume,) = [volume for volume in volumes if volume["name"] == mount["name"]]
            folder = root / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            if "secret" in volume:
                secret = ref(SECRET, self.namespace, volume["secret"]["secretName"])
                for key, value in self._api.get(secret, "/data").items():
                    (folder / key).write_bytes(base64.b64decode(value))
            else:
                (folder / "lost+found").mkdir(exist_ok=True)

    @staticmethod
    def _on_this_machine(argument: str, root: Path) -> str:
        flag, _, value = argument.partition("=")
        if value.startswith("/"):
            return f"{flag}={root}{value}"
        return f"{flag}=127.0.0.1:0" if value.startswith(":") else argument


class Container:
    def __init__(self, reckon: Reckon, process: Operator, root: Path, env: Mapping[str, str]) -> None:
        self._reckon, self.process, self._env = reckon, process, env
        self._data_dir = root / "var/lib/reckon"

    def read_log(self, command: str, *arguments: str) -> str:
        """As under `kubectl exec`: with the Pod's environment and no flag for the key."""
        return self._reckon(command, self._data_dir, *arguments, env=self._env).stdout
