"""The kubelet's share of one Pod: its containers, restarts and status."""

import contextlib
import os
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import Json
from harness.api import Api, ApiError, ref
from postgres.container import Container
from postgres.image import ENTRYPOINT, Image
from postgres.network import Sandbox
from postgres.objects import CLAIMS, name_of, now, uid
from postgres.pod_inputs import Inputs, MissingInput, expand
from postgres.probes import Probes
from postgres.services import API_HOST
from postgres.storage import Storage

ACCOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
RESTART_SECONDS = 1.0


@dataclass(frozen=True)
class Node:
    api: Api
    image: Image
    storage: Storage
    folder: Path
    ca_file: Path
    hosts_file: Path


class Runs:
    """The successive runs of one of a Pod's containers."""

    def __init__(self, spec: Json, address: str, launch: Callable[[Json], Container]) -> None:
        self._spec, self._address, self._launch = spec, address, launch
        self.exit_code: int | None = None
        self._restarts, self._ended = -1, 0.0
        self._state: Json = {}
        self._start()

    def _start(self) -> None:
        self.container = self._launch(self._spec)
        self.probes = Probes(self._address, self._spec, self.container)
        self.exit_code, self._restarts = None, self._restarts + 1
        self._last_state, self._state = self._state, {"running": {"startedAt": now()}}

    def tend(self, restart: bool, probe: bool = True) -> None:
        if self.exit_code is not None:
            if restart and time.monotonic() >= self._ended + RESTART_SECONDS:
                self._start()
        elif (code := self.container.exit_code()) is not None:
            self.exit_code, self._ended = code, time.monotonic()
            self._state = {"terminated": {"exitCode": code}}
        elif not self.probes.alive:
            self.container.kill()
        elif probe:
            self.probes.run_those_due()

    @property
    def ready(self) -> bool:
        return self.exit_code is None and self.probes.ready

    def status(self, pod_uid: str) -> Json:
        name, running = self._spec["name"], self.exit_code is None
        return {
            "name": name,
            "image": self._spec["image"],
            "imageID": "",
            "containerID": f"runner://{pod_uid}-{name}-{self._restarts}",
            "restartCount": self._restarts,
            "started": running and self.probes.started,
            "ready": self.ready,
            "state": self._state,
            "lastState": self._last_state,
        }


class Pod(threading.Thread):
    """Its first container is the main one. Any others are run as sidecars."""

    def __init__(self, node: Node, pod: Json, number: int) -> None:
        super().__init__(daemon=True)
        self._node, self._api, self._pod, self._number = node, node.api, pod, number
        self._spec, self.name, self.namespace = pod["spec"], name_of(pod), pod["metadata"]["namespace"]
        self._folder = node.folder / "pods" / f"{self.name}-{number}"
        self.log = node.folder / f"{self.name}-{number}.log"
        self.sandbox: Sandbox
        self.error: BaseException | None = None
        self.held = False  # While set, a main container that has exited stays down.
        self.node_lost = False  # While set, it runs on, but it counts as not Ready and hears of no deletion.
        self._runs: dict[str, Runs] = {}
        self._sidecars: list[Runs] = []
        self._deadline: float | None = None
        self._reported: Json = {}

    @property
    def container(self) -> Container:
        return self.container_named(self._spec["containers"][0]["name"])

    def container_named(self, name: str) -> Container:
        if name not in self._runs:
            raise ProcessLookupError(f"{self.name} has not started a container {name}")
        return self._runs[name].container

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
            for runs in self._runs.values():
                runs.container.kill()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _live(self) -> None:
        while not self._deadline and not self._prepare():
            time.sleep(RESTART_SECONDS)
        main, *others = self._spec["containers"]
        once = self._spec["restartPolicy"] == "Never"
        for spec in self._spec.get("initContainers", []):
            if not self._deadline and not self._initialize(spec):
                assert once, f"{self.name}: init container failed: {self.log.read_text()[-2000:]}"
                return self._report("Failed")
        if self._deadline:
            return None
        runs = self._start(main)
        self._sidecars += map(self._start, others)
        while not self._deadline and not (once and runs.exit_code is not None):
            self._report("Running")
            self._pause()
            runs.tend(restart=not self.held and not self._deadline)
        runs.container.terminate()
        while self._deadline and time.monotonic() < self._deadline and runs.container.exit_code() is None:
            self._pause()
        runs.container.kill()
        runs.tend(restart=False)
        return self._report("Failed" if runs.exit_code else "Succeeded")

    def _pause(self) -> None:
        time.sleep(0.1)
        for sidecar in self._sidecars:
            sidecar.tend(restart=True)

    def _initialize(self, spec: Json) -> bool:
        """Returns once the next container may start, or False if this one failed."""
        runs = self._start(spec)
        if spec.get("restartPolicy") == "Always":
            self._sidecars.append(runs)
            while not self._deadline and not runs.probes.started:
                self._pause()
            return True
        while not self._deadline and runs.exit_code is None:
            self._pause()
            runs.tend(restart=False, probe=False)
        return not runs.exit_code

    def _prepare(self) -> bool:
        inputs = Inputs(self._api, {**self._pod, "status": {"podIP": self.sandbox.ip}})
        containers = self._spec.get("initContainers", []) + self._spec["containers"]
        try:
            files = {volume["name"]: inputs.files(volume) for volume in self._spec["volumes"]}
            self._environments = {spec["name"]: inputs.environment(spec) for spec in containers}
        except MissingInput as missing:
            self.log.write_text(f"waiting for {missing}\n")
            return False
        self._node.image.lay_out(self._folder / "root")
        self._volumes = {volume["name"]: self._make(volume, files[volume["name"]]) for volume in self._spec["volumes"]}

        # A token of the Pod's own account, so that the Role that reckon wrote is put to the test.
        account = self._api.path(ref(("v1", "ServiceAccount"), self.namespace, self._spec["serviceAccountName"]))
        token = self._api.call("POST", f"{account}/token", {"spec": {"expirationSeconds": 86_400}})["status"]["token"]
        texts = {"token": token, "ca.crt": self._node.ca_file.read_text(), "namespace": self.namespace}
        self._account = self._make({"name": "..account"}, texts)
        return True

    def _user(self, container: Json) -> tuple[int, int]:
        security = self._spec["securityContext"] | container.get("securityContext", {})
        return security["runAsUser"], security["runAsGroup"]

    def _make(self, volume: Json, files: dict[str, str]) -> Path:
        folder = self._folder / "volumes" / str(volume["name"])
        if claim := volume.get("persistentVolumeClaim"):
            folder = self._node.storage.folder_of(self._api.get(ref(CLAIMS, self.namespace, claim["claimName"])))
        folder.mkdir(parents=True, exist_ok=True)
        os.chown(folder, *self._user(self._spec["containers"][0]))
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        return folder

    def _start(self, spec: Json) -> Runs:
        self._runs[spec["name"]] = Runs(spec, self.sandbox.ip, self._launch)
        return self._runs[spec["name"]]

    def _launch(self, spec: Json) -> Container:
        image, user = self._node.image, self._user(spec)
        environment = {"KUBERNETES_SERVICE_HOST": API_HOST, "KUBERNETES_SERVICE_PORT": "443", "HOSTNAME": self.name}
        environment |= image.environment(spec["image"]) | self._environments[spec["name"]]
        read_only = image.mounts(spec["image"]) | {"/etc/hosts": self._node.hosts_file, ACCOUNT_PATH: self._account}
        writable: dict[str, Path] = {}
        for mount in spec.get("volumeMounts", []):
            source = self._volumes[mount["name"]] / mount.get("subPath", "")
            if not source.exists():
                source.mkdir(parents=True)
                os.chown(source, *user)
            (read_only if mount.get("readOnly") else writable)[mount["mountPath"]] = source
        command = [expand(word, environment) for word in spec.get("command", [ENTRYPOINT]) + spec.get("args", [])]
        root = self._folder / "root"
        return Container(self.sandbox.enter, root, read_only, writable, user, command, environment, self.log)

    def _status(self, phase: str) -> Json:
        status: Json = {"phase": phase, "podIP": self.sandbox.ip, "podIPs": [{"ip": self.sandbox.ip}]}
        for field in ("initContainer", "container"):
            started = [
                self._runs[spec["name"]] for spec in self._spec.get(f"{field}s", []) if spec["name"] in self._runs
            ]
            status[f"{field}Statuses"] = [runs.status(uid(self._pod)) for runs in started]
        serving = [*self._sidecars, self._runs.get(self._spec["containers"][0]["name"])]
        ready = all(runs and runs.ready for runs in serving)
        return status | {"conditions": [{"type": "Ready", "status": str(ready)}]}

    def _report(self, phase: str) -> None:
        status = self._status(phase)
        if self.node_lost:  # The node controller changes only the condition.
            status = self._reported | {"conditions": [{"type": "Ready", "status": "False"}]}
        if status != self._reported:
            try:
                self._api.patch(self._pod, {"metadata": {"uid": uid(self._pod)}, "status": status}, "/status")
            except ApiError:
                if self._api.get(self._pod, "/metadata/uid") == uid(self._pod):
                    raise
            self._reported = status
