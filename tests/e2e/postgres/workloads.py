"""The controllers of Jobs and Deployments."""

import hashlib
import json

from harness import Json
from harness.api import Api
from postgres.objects import is_ready, name_of, now, uid

JOB_TRIES = 4


def run_job(api: Api, job: Json, pods: list[Json]) -> None:
    def finish(types: list[str], **status: object) -> None:
        conditions = [{"type": each, "status": "True"} for each in types]
        api.patch_status(job, {"startTime": job["metadata"]["creationTimestamp"], "conditions": conditions, **status})

    phases = [pod["status"]["phase"] for pod in pods]
    if job["status"].get("conditions") or job["spec"].get("suspend"):
        return
    if "Succeeded" in phases:
        finish(["SuccessCriteriaMet", "Complete"], succeeded=1, completionTime=now())
    elif phases.count("Failed") == min(JOB_TRIES, job["spec"]["backoffLimit"] + 1):
        finish(["FailureTarget", "Failed"], failed=phases.count("Failed"))
    elif phases.count("Failed") == len(phases):
        _create_pod(api, job, {})


def run_deployment(api: Api, deployment: Json, pods: list[Json]) -> None:
    """A changed template replaces every Pod at once."""
    template = json.dumps(deployment["spec"]["template"], sort_keys=True)
    label = {"pod-template-hash": hashlib.sha256(template.encode()).hexdigest()[:10]}
    for pod in pods:
        if not label.items() <= pod["metadata"]["labels"].items() and "deletionTimestamp" not in pod["metadata"]:
            api.delete(pod)
    status = {"replicas": len(pods), "readyReplicas": sum(map(is_ready, pods))}
    if len(pods) < deployment["spec"]["replicas"]:
        _create_pod(api, deployment, label)
    elif any(deployment["status"].get(field, 0) != count for field, count in status.items()):
        api.patch_status(deployment, status)


def _create_pod(api: Api, workload: Json, labels: dict[str, str]) -> None:
    template = workload["spec"]["template"]
    owner = {key: workload[key] for key in ("apiVersion", "kind")} | {"name": name_of(workload), "uid": uid(workload)}
    metadata = template["metadata"] | {
        "generateName": f"{name_of(workload)}-",
        "labels": template["metadata"].get("labels", {}) | labels,
        "ownerReferences": [{**owner, "controller": True}],
    }
    path = f"/api/v1/namespaces/{workload['metadata']['namespace']}/pods"
    api.call("POST", path, {"metadata": metadata, "spec": template["spec"]})
