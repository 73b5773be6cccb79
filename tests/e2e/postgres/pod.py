"""The kubelet's share of one Pod: its containers, restarts, probes and status."""

import base64
import contextlib
import http.client
import os
import re
import shutil
import socket
import ssl
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from harness import Json
from harness.api import Api, ApiError, ref
from postgres.container import Container, Image
from postgres.network import NODE_IP, Sandbox

API_HOST = "kubernetes.default.svc"
PROBE_SECONDS = 1.0  # Sooner than the Pods ask for, to keep the tests short.
FAILURES_TO_UNREADY = 3
FAILURES_TO_RESTART = 30


@dataclass(frozen=True)
class Node:
    api: Api
    image: Image
    folder: Path
    ca_file: Path

    def volume(self, claim: Json) -> Path:
        return self.folder / "volumes" / str(claim["metadata"]["uid"])


def expand(text: str, environment: dict[str, str]) -> str:
    """$(NAME) and $$, as the kubelet does."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda m: environment.get(m[1], m[0]) if m[1] else "$", text)


class Pod(threading.Thread):
    def __init__(self, node: Node, pod: Json, number: int, hosts: str) -> None:
        super().__init__(daemon=True)
        self._node, self._api, self._pod, self._number, self._hosts = node, node.api, pod, number, hosts
        self._spec, self.name, self.namespace = pod["spec"], pod["metadata"]["name"], pod["metadata"]["namespace"]
        self._folder = node.folder / "pods" / f"{self.name}-{number}"
        self.log = node.folder / f"{self.name}-{number}.log"
        self.container: Container | None = None
        self.sandbox: Sandbox
        self.error: BaseException | None = None
        self.held = False  # While set, a container that has exited stays down.
        self._deadline: float | None = None
        self._reported: Json = {}
        self._restarts = 0

    def shut_down(self, grace: float) -> None:
        """TERM, and KILL after `grace` seconds."""
        self._deadline = min(self._deadline or float("inf"), time.monotonic() + grace)

    def run(self) -> None:
        try:
            self.sandbox = Sandbox(self._number)
            with contextlib.closing(self.sandbox):
                self._live()
        except BaseException as error:
            self.error = error
        finally:
            if self.container:
                self.container.kill()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _live(self) -> None:
        self._prepare()
        for container in self._spec.get("initContainers", []):
            code = self._run_to_end(container, main=False)
            assert code == 0 or self._deadline, f"{self.name}: init container failed: {self.log.read_text()[-2000:]}"
        while not self._deadline:
            code = self._run_to_end(self._spec["containers"][0], main=True)
            ended = {"terminated": {"exitCode": code}}
            if self._spec["restartPolicy"] == "Never":
                return self._report("Failed" if code else "Succeeded", ended, ready=False)
            self._report("Running", ended, ready=False)
            time.sleep(PROBE_SECONDS)
            while self.held and not self._deadline:
                time.sleep(0.1)
            self._restarts += 1

    def _prepare(self) -> None:
        self._node.image.lay_out(self._folder / "root", self._hosts)
        security = self._spec["securityContext"]
        self._user = (security["runAsUser"], security["runAsGroup"])
        self._volumes: dict[str, Path] = {}
        for volume in self._spec["volumes"]:
            folder = self._folder / "volumes" / volume["name"]
            if claim := volume.get("persistentVolumeClaim"):
                claimed = ref(("v1", "PersistentVolumeClaim"), self.namespace, claim["claimName"])
                folder = self._node.volume(self._api.get(claimed))
            folder.mkdir(parents=True, exist_ok=True)
            os.chown(folder, *self._user)
            self._volumes[volume["name"]] = folder

        # A token of the Pod's own account, so that the Role that reckon wrote is put to the test.
        account = self._api.path(ref(("v1", "ServiceAccount"), self.namespace, self._spec["serviceAccountName"]))
        token = self._api.call("POST", f"{account}/token", {"spec": {"expirationSeconds": 86_400}})["status"]["token"]
        (self._folder / "account").mkdir()
        for name, text in {
            "token": token,
            "ca.crt": self._node.ca_file.read_text(),
            "namespace": self.namespace,
        }.items():
            (self._folder / "account" / name).write_text(text)

    def _environment(self, container: Json) -> dict[str, str]:
        environment = {"KUBERNETES_SERVICE_HOST": API_HOST, "KUBERNETES_SERVICE_PORT": "443", "HOSTNAME": self.name}
        for variable in container.get("env", []):
            value = variable.get("value", "")
            if source := variable.get("valueFrom", {}).get("secretKeyRef"):
                secret = self._api.get(ref(("v1", "Secret"), self.namespace, source["name"]))
                value = base64.b64decode(secret["data"][source["key"]]).decode()
            environment[variable["name"]] = value
        return environment

    def _run_to_end(self, spec: Json, main: bool) -> int:
        environment = self._environment(spec)
        volumes = {mount["mountPath"]: self._volumes[mount["name"]] for mount in spec["volumeMounts"]}
        volumes["/var/run/secrets/kubernetes.io/serviceaccount"] = self._folder / "account"
        command = [expand(word, environment) for word in spec["command"]]
        root, image = self._folder / "root", self._node.image
        container = Container(self.sandbox.enter, image, root, volumes, self._user, command, environment, self.log)
        self.container = container
        probes, terminated, next_probe = Probes(self.sandbox.ip, spec), False, 0.0
        while (code := container.exit_code()) is None:
            if self._deadline and not terminated:
                terminated = True
                container.terminate()
            if (self._deadline and time.monotonic() >= self._deadline) or not probes.alive:
                container.kill()
            elif main and not terminated and time.monotonic() >= next_probe:
                probes.run()
                self._report("Running", {"running": {}}, probes.ready)
                next_probe = time.monotonic() + PROBE_SECONDS
            time.sleep(0.05)
        return code

    def _report(self, phase: str, state: Json, ready: bool) -> None:
        main = self._spec["containers"][0]
        container = {"name": main["name"], "image": main["image"], "imageID": "", "ready": ready, "state": state}
        container |= {"restartCount": self._restarts, "containerID": f"runner://{self._number}-{self._restarts}"}
        status = {"phase": phase, "podIP": self.sandbox.ip, "containerStatuses": [container]}
        status |= {"podIPs": [{"ip": self.sandbox.ip}], "conditions": [{"type": "Ready", "status": str(ready)}]}
        if status != self._reported:
            patch = {"metadata": {"uid": self._pod["metadata"]["uid"]}, "status": status}
            try:
                self._api.patch(self._pod, patch, "/status")
            except ApiError:
                if self._api.get(self._pod, "/metadata/uid") == self._pod["metadata"]["uid"]:
                    raise
            self._reported = status


class Probes:
    def __init__(self, address: str, container: Json) -> None:
        self._address, self._container = address, container
        self._started, self._unready, self._dead = False, FAILURES_TO_UNREADY, 0
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._tls.check_hostname, self._tls.verify_mode = False, ssl.CERT_NONE  # As the kubelet's probes.

    @property
    def ready(self) -> bool:
        return self._unready < FAILURES_TO_UNREADY

    @property
    def alive(self) -> bool:
        return self._dead < FAILURES_TO_RESTART

    def run(self) -> None:
        self._started = self._started or self._passes("startupProbe")
        if self._started:
            self._unready = 0 if self._passes("readinessProbe") else self._unready + 1
            self._dead = 0 if self._passes("livenessProbe") else self._dead + 1

    def _passes(self, name: str) -> bool:
        if not (probe := self._container.get(name)):
            return True
        timeout, source = probe["timeoutSeconds"], (NODE_IP, 0)
        try:
            if tcp := probe.get("tcpSocket"):
                socket.create_connection((self._address, tcp["port"]), timeout, source).close()
                return True
            get = probe["httpGet"]
            with contextlib.closing(
                http.client.HTTPSConnection(
                    self._address, get["port"], timeout=timeout, source_address=source, context=self._tls
                )
            ) as connection:
                connection.request("GET", get["path"])
                return connection.getresponse().status < 400
        except (OSError, http.client.HTTPException):
            return False
