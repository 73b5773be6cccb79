"""What a cluster does beside its API server and garbage collector: it schedules Pods, and runs the other stand-ins."""

import contextlib
import itertools
import threading
import time
from pathlib import Path

from harness import Json
from harness.api import ApiError, Kind
from harness.control_plane import ControlPlane
from postgres import exec_server
from postgres.container import Container
from postgres.image import Image
from postgres.network import NODE_IP, SERVICE_RANGE
from postgres.objects import (
    CLAIMS,
    DEPLOYMENTS,
    JOBS,
    NODES,
    PODS,
    SERVICES,
    SNAPSHOTS,
    claims_of,
    name_of,
    owner_of,
    uid,
)
from postgres.pod import Node, Pod
from postgres.services import Services
from postgres.storage import Storage
from postgres.watch import Watch
from postgres.workloads import run_deployment, run_job

API_SERVER_FLAGS = [
    f"--service-cluster-ip-range={SERVICE_RANGE}",
    # Otherwise upstream's exec would reach the kubelet as SPDY. reckon's is a WebSocket all the way in either case.
    "--feature-gates=TranslateStreamCloseWebsocketRequests=false",
]
WATCHED = (PODS, CLAIMS, SERVICES, JOBS, DEPLOYMENTS, SNAPSHOTS)


class Runner(threading.Thread):
    """A context manager, for one namespace. It also checks, on every round, that no two Pods are labelled primary."""

    def __init__(self, plane: ControlPlane, image: Image, folder: Path, namespace: str) -> None:
        super().__init__(daemon=True)
        self._plane, self._api, self._namespace = plane, plane.api, namespace
        self._closing = contextlib.ExitStack()
        self._storage = Storage(plane.api, folder / "volumes")
        self._services = Services(folder / "hosts", plane.port)
        self._node = Node(plane.api, image, self._storage, folder, plane.ca_file, self._services.hosts_file)
        for part in (self._storage, self._services, exec_server.ExecServer(folder, self._container)):
            self._closing.callback(part.close)
        self._running: dict[str, Pod] = {}
        self._lists: dict[Kind, list[Json]] = {}
        self._numbers = itertools.count(1)
        self._changed, self._stopping = threading.Event(), False
        self._error: BaseException | None = None
        status = {
            "addresses": [{"type": "InternalIP", "address": NODE_IP}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": exec_server.PORT}},
        }
        for number in (1, 2, 3, 4):
            self._api.create(
                {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"node-{number}"}, "status": status}
            )

    def __enter__(self) -> "Runner":
        for kind in WATCHED:
            self._closing.enter_context(Watch(self._plane, kind, self._namespace, lambda _: self._changed.set()))
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._changed.set()
        self.join()
        self._closing.close()

    def check(self) -> None:
        """Not an AssertionError, which eventually() would wait out."""
        if self._error:
            raise RuntimeError(f"the pod runner has stopped: {self._error}") from self._error

    def pod(self, name: str) -> Pod:
        for pod in list(self._running.values()):
            if pod.name == name and pod.is_alive():
                return pod
        raise ProcessLookupError(f"no Pod {name} is running")

    def service_ip(self, name: str) -> str:
        return self._services.address_of(name)

    def has_endpoint(self, service: str) -> bool:
        return self._services.endpoint(self.service_ip(service)) is not None

    def _container(self, pod: str, name: str) -> Container:
        return self.pod(pod).container_named(name)

    def run(self) -> None:
        try:
            while not self._stopping:
                self._changed.clear()
                try:
                    self._round()
                except ApiError as error:
                    if ": 404 " not in str(error) and ": 409 " not in str(error):  # Lost a race with reckon.
                        raise
                    self._changed.set()
                time.sleep(0.2)
                self._changed.wait(2)
        except BaseException as error:
            self._error = error
        finally:
            for pod in self._running.values():
                pod.shut_down(0)
            for pod in self._running.values():
                pod.join()

    def _round(self) -> None:
        self._lists = {kind: self._api.items(kind, self._namespace) for kind in WATCHED}
        pods = self._lists[PODS]
        claims = {name_of(claim): claim for claim in self._lists[CLAIMS]}
        labels = [pod["metadata"].get("labels", {}) for pod in pods]
        primaries = [each["cnpg.io/cluster"] for each in labels if each.get("cnpg.io/instanceRole") == "primary"]
        assert len(primaries) == len(set(primaries)), "two Pods of one Cluster are labelled primary"

        self._services.update(self._lists[SERVICES], pods)
        for name, claim in claims.items():
            self._storage.provision(claim, in_use=bool(self._users_of(name)))
        for kind, run in ((JOBS, run_job), (DEPLOYMENTS, run_deployment)):
            for workload in self._lists[kind]:
                if "deletionTimestamp" not in workload["metadata"]:
                    run(self._api, workload, [pod for pod in pods if owner_of(pod).get("uid") == uid(workload)])
        self._run_pods(claims)
        for snapshot in self._lists[SNAPSHOTS]:
            if not snapshot.get("status"):
                name = snapshot["spec"]["source"]["persistentVolumeClaimName"]
                running = [self._running.get(uid(pod)) for pod in self._users_of(name)]
                self._storage.cut(snapshot, claims[name], [pod.container for pod in running if pod and pod.is_alive()])

    def _users_of(self, claim: str) -> list[Json]:
        return [pod for pod in self._lists[PODS] if pod["spec"].get("nodeName") and claim in claims_of(pod)]

    def _run_pods(self, claims: dict[str, Json]) -> None:
        usable = {
            name
            for name, claim in claims.items()
            if claim["status"]["phase"] == "Bound" and "deletionTimestamp" not in claim["metadata"]
        }
        for gone in set(self._running) - set(map(uid, self._lists[PODS])):
            self._running[gone].shut_down(0)
            self._running.pop(gone).join()
        for pod in self._lists[PODS]:
            running = self._running.get(uid(pod))
            if running and running.error:
                raise running.error
            if "deletionTimestamp" in pod["metadata"]:
                self._remove(pod, running)
            elif not running and set(claims_of(pod)) <= usable:
                self._start(pod)

    def _remove(self, pod: Json, running: Pod | None) -> None:
        if not (running and running.is_alive()):
            self._api.call("DELETE", self._api.path(pod), {"gracePeriodSeconds": 0, "preconditions": {"uid": uid(pod)}})
        elif not running.node_lost:
            running.shut_down(pod["metadata"]["deletionGracePeriodSeconds"])
            self._changed.set()  # Its end is no event.

    def _start(self, pod: Json) -> None:
        # Without a Node a deletion would be immediate, and two servers could share a directory.
        taken = [
            other["spec"].get("nodeName") for other in self._lists[PODS] if owner_of(other).get("kind") == "Cluster"
        ]
        node = min((name_of(n) for n in self._api.items(NODES) if not n["spec"].get("unschedulable")), key=taken.count)
        binding = {"metadata": {"name": name_of(pod), "uid": uid(pod)}, "target": {"kind": "Node", "name": node}}
        self._api.call("POST", self._api.path(pod) + "/binding", binding)
        pod["spec"]["nodeName"] = node
        self._running[uid(pod)] = Pod(self._node, pod, next(self._numbers))
        self._running[uid(pod)].start()
