"""What a cluster does beside its API server: scheduling, Jobs, Deployments, volumes, snapshots and Services."""

import itertools
import shutil
import subprocess
import threading
import time
from pathlib import Path

from harness import Json
from harness.api import ApiError
from harness.control_plane import ControlPlane
from postgres.container import Image
from postgres.network import NODE_IP, Address, Proxy
from postgres.pod import API_HOST, Node, Pod

PODS, CLAIMS, SERVICES, NODES = ("v1", "Pod"), ("v1", "PersistentVolumeClaim"), ("v1", "Service"), ("v1", "Node")
JOBS, DEPLOYMENTS = ("batch/v1", "Job"), ("apps/v1", "Deployment")
SNAPSHOTS = ("snapshot.storage.k8s.io/v1", "VolumeSnapshot")
JOB_TRIES = 4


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


def owner_of(pod: Json) -> Json:
    found: Json = pod["metadata"].get("ownerReferences", [{}])[0]
    return found


class Runner(threading.Thread):
    """A context manager, for one namespace. It also checks, on every round, that no two Pods are labelled primary."""

    def __init__(self, plane: ControlPlane, image: Image, folder: Path, namespace: str) -> None:
        super().__init__(daemon=True)
        self._api, self._namespace = plane.api, namespace
        self._node = Node(plane.api, image, folder, plane.ca_file)
        self._api_proxy = Proxy((NODE_IP, 443), lambda: ("127.0.0.1", plane.port))
        self._services: dict[str, Proxy] = {}
        self._selectors: dict[str, Json] = {}
        self._running: dict[str, Pod] = {}
        self._pods: list[Json] = []
        self._claims: dict[str, Json] = {}
        self._numbers = itertools.count(1)
        self._stopping = threading.Event()
        self._error: BaseException | None = None
        for number in (1, 2, 3, 4):
            self._api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"node-{number}"}})

    def __enter__(self) -> "Runner":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.join()
        for pod in self._running.values():
            pod.shut_down(0)
        for pod in self._running.values():
            pod.join()
        for proxy in [self._api_proxy, *self._services.values()]:
            proxy.close()
        shutil.rmtree(self._node.folder / "volumes", ignore_errors=True)

    def check(self) -> None:
        """Not an AssertionError, which eventually() would wait out."""
        if self._error:
            raise RuntimeError(f"the pod runner has stopped: {self._error}") from self._error

    def pod(self, name: str) -> Pod:
        return next(pod for pod in list(self._running.values()) if pod.name == name and pod.is_alive())

    def service_ip(self, name: str) -> str:
        assert name in self._services, f"there is no Service {name}"
        return self._services[name].ip

    def run(self) -> None:
        try:
            while not self._stopping.wait(0.4):
                try:
                    self._round()
                except ApiError as error:
                    if ": 404 " not in str(error) and ": 409 " not in str(error):  # Lost a race with reckon.
                        raise
        except BaseException as error:
            self._error = error

    def _round(self) -> None:
        self._pods = self._items(PODS)
        self._claims = {name_of(claim): claim for claim in self._items(CLAIMS)}
        labels = [pod["metadata"].get("labels", {}) for pod in self._pods]
        primaries = [each["cnpg.io/cluster"] for each in labels if each.get("cnpg.io/instanceRole") == "primary"]
        assert len(primaries) == len(set(primaries)), "two Pods of one Cluster are labelled primary"
        for service in self._items(SERVICES):
            self._serve(service)
        for claim in self._claims.values():
            self._provision(claim)
        self._run_workloads()
        self._run_pods()
        for snapshot in self._items(SNAPSHOTS):
            if not snapshot.get("status"):
                self._cut(snapshot)

    def _items(self, kind: tuple[str, str]) -> list[Json]:
        return self._api.items(kind, self._namespace)

    def _serve(self, service: Json) -> None:
        name = name_of(service)
        self._selectors[name] = service["spec"]["selector"]
        if name not in self._services:
            self._services[name] = Proxy((f"10.99.1.{len(self._services) + 1}", 5432), lambda: self._endpoint(name))

    def _endpoint(self, service: str) -> Address | None:
        for pod in self._pods:
            if is_ready(pod) and self._selectors[service].items() <= pod["metadata"].get("labels", {}).items():
                return pod["status"]["podIP"], 5432
        return None

    def _provision(self, claim: Json) -> None:
        folder = self._node.volume(claim)
        if "deletionTimestamp" in claim["metadata"]:
            if not any(name_of(claim) in claims_of(pod) for pod in self._pods if pod["spec"].get("nodeName")):
                shutil.rmtree(folder, ignore_errors=True)
                self._api.patch(claim, {"metadata": {"uid": uid(claim), "finalizers": None}})
        elif claim["status"]["phase"] == "Pending":
            folder.mkdir(parents=True, exist_ok=True)
            if source := claim["spec"].get("dataSource"):
                subprocess.run(["cp", "-aT", self._snapshot_folder(source["name"]), folder], check=True)
            self._api.patch_status(claim, {"phase": "Bound"})

    def _snapshot_folder(self, name: str) -> Path:
        return self._node.folder / "volumes" / f"snapshot-{name}"

    def _cut(self, snapshot: Json) -> None:
        claim = snapshot["spec"]["source"]["persistentVolumeClaimName"]
        container = self.pod(claim).container
        assert container
        with container.frozen():
            source, target = self._node.volume(self._claims[claim]), self._snapshot_folder(name_of(snapshot))
            subprocess.run(["cp", "-aT", source, target], check=True)
        cut = {"boundVolumeSnapshotContentName": f"content-{uid(snapshot)}", "creationTime": now(), "readyToUse": True}
        self._api.patch_status(snapshot, cut)

    def _run_workloads(self) -> None:
        workloads = self._items(JOBS) + self._items(DEPLOYMENTS)
        for workload in workloads:
            pods = [pod for pod in self._pods if owner_of(pod).get("uid") == uid(workload)]
            if workload["kind"] == "Job":
                self._run_job(workload, [pod["status"]["phase"] for pod in pods])
            elif len(pods) < workload["spec"]["replicas"]:
                self._create_pod(workload)
            elif workload["status"].get("replicas") != len(pods):
                self._api.patch_status(workload, {"replicas": len(pods)})
        for pod in self._pods:
            if owner_of(pod)["kind"] != "Cluster" and owner_of(pod)["uid"] not in map(uid, workloads):
                self._api.delete(pod)

    def _run_job(self, job: Json, phases: list[str]) -> None:
        def finish(types: list[str], **status: object) -> None:
            conditions = [{"type": each, "status": "True"} for each in types]
            self._api.patch_status(
                job, {"startTime": job["metadata"]["creationTimestamp"], "conditions": conditions, **status}
            )

        if job["status"].get("conditions"):
            return
        if "Succeeded" in phases:
            finish(["SuccessCriteriaMet", "Complete"], succeeded=1, completionTime=now())
        elif phases.count("Failed") == JOB_TRIES:
            finish(["FailureTarget", "Failed"], failed=JOB_TRIES)
        elif phases.count("Failed") == len(phases):
            self._create_pod(job)

    def _create_pod(self, workload: Json) -> None:
        template = workload["spec"]["template"]
        owner = {key: workload[key] for key in ("apiVersion", "kind")} | {
            "name": name_of(workload),
            "uid": uid(workload),
        }
        metadata = {"generateName": f"{name_of(workload)}-", "ownerReferences": [{**owner, "controller": True}]}
        pod = {"metadata": template["metadata"] | metadata, "spec": template["spec"]}
        self._api.call("POST", f"/api/v1/namespaces/{self._namespace}/pods", pod)

    def _run_pods(self) -> None:
        for gone in set(self._running) - set(map(uid, self._pods)):
            self._running[gone].shut_down(0)
            self._running.pop(gone).join()
        for pod in self._pods:
            running = self._running.get(uid(pod))
            if running and running.error:
                raise running.error
            if "deletionTimestamp" in pod["metadata"]:
                self._remove(pod, running)
            elif not running and all(self._is_usable(claim) for claim in claims_of(pod)):
                self._start(pod)

    def _is_usable(self, name: str) -> bool:
        claim = self._claims.get(name)
        return (
            claim is not None and claim["status"]["phase"] == "Bound" and "deletionTimestamp" not in claim["metadata"]
        )

    def _remove(self, pod: Json, running: Pod | None) -> None:
        if running and running.is_alive():
            running.shut_down(pod["metadata"]["deletionGracePeriodSeconds"])
        else:
            self._api.call("DELETE", self._api.path(pod), {"gracePeriodSeconds": 0, "preconditions": {"uid": uid(pod)}})

    def _start(self, pod: Json) -> None:
        # Without a Node a deletion would be immediate, and two servers could share a directory.
        taken = [other["spec"].get("nodeName") for other in self._pods if owner_of(other)["kind"] == "Cluster"]
        node = min((name_of(n) for n in self._api.items(NODES) if not n["spec"].get("unschedulable")), key=taken.count)
        binding = {"metadata": {"name": name_of(pod), "uid": uid(pod)}, "target": {"kind": "Node", "name": node}}
        self._api.call("POST", self._api.path(pod) + "/binding", binding)
        hosts = {"localhost": "127.0.0.1", API_HOST: NODE_IP} | {
            name: proxy.ip for name, proxy in self._services.items()
        }
        text = "".join(f"{address} {name}\n" for name, address in hosts.items())
        self._running[uid(pod)] = Pod(self._node, pod, next(self._numbers), text)
        self._running[uid(pod)].start()
