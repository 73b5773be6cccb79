"""An audit log that a test writes down, in the namespace `shop`."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness import Json

START = datetime(2026, 1, 1, tzinfo=UTC)
KUBELET = "system:node:node-1"
CONTROLLER = "system:serviceaccount:kube-system:statefulset-controller"
READY = {"conditions": [{"type": "Ready", "status": "True"}], "phase": "Running"}


class AuditLog:
    def __init__(self, path: Path) -> None:
        self.path, self.seconds = path, 0
        self.entries: list[Json] = []
        self.made: dict[tuple[str, str], str] = {}

    def time(self, ago: int = 0) -> str:
        return (START + timedelta(seconds=self.seconds - ago)).strftime("%Y-%m-%dT%H:%M:%SZ")

    def write(
        self, user: str, kind: str, name: str, after: int = 2, metadata: Json | None = None, **parts: object
    ) -> None:
        self.seconds += after
        group = "apps" if kind in ("StatefulSet", "Deployment") else ""
        verb = "update" if (kind, name) in self.made else "create"
        own = {"name": name, "namespace": "shop", "uid": kind + name, "resourceVersion": str(len(self.entries) + 1)}
        own["creationTimestamp"] = self.made.setdefault((kind, name), self.time())
        body = {"apiVersion": f"{group}/v1".lstrip("/"), "kind": kind, "metadata": own | (metadata or {}), **parts}
        resource = kind.lower().removesuffix("s") + "s"
        self.entries.append({
            "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "RequestResponse", "stage": "ResponseComplete",
            "auditID": str(len(self.entries)), "verb": verb, "user": {"username": user}, "responseObject": body,
            "objectRef": {"resource": resource, "apiGroup": group, "apiVersion": "v1"} | own,
            "responseStatus": {"code": 201 if verb == "create" else 200}, "stageTimestamp": self.time()[:-1] + ".5Z",
        })  # fmt: skip

    def request(self, user: str, verb: str, kind: str, name: str, code: int, message: str = "") -> None:
        """One whose reply is no object."""
        known = dict(self.made)
        self.write(user, kind, name)
        status = {"kind": "Status", "apiVersion": "v1", "code": code, "message": message}
        status["status"] = "Success" if code < 400 else "Failure"
        self.entries[-1] |= {"verb": verb, "responseObject": status, "responseStatus": status}
        self.made = known

    def deploy(self, user: str, name: str, **container: object) -> Json:
        spec = {"containers": [{"name": "app", "image": "app:1", **container}]}
        template = {"metadata": {"labels": {"app": name}}, "spec": spec}
        self.write(user, "StatefulSet", name, spec={"replicas": 1, "template": template})
        return spec

    def pod(self, name: str, number: int, spec: Json, status: Json, after: int = 2) -> None:
        owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "controller": True}
        metadata = {"labels": {"app": name}, "ownerReferences": [owner]}
        if ("Pod", f"{name}-{number}") not in self.made:
            self.write(CONTROLLER, "Pod", f"{name}-{number}", metadata=metadata, spec=spec)
        placed = spec | {"nodeName": "node-1"}
        self.write(KUBELET, "Pod", f"{name}-{number}", after, metadata, spec=placed, status=status)

    def crashed(self, restarts: int = 1, ran: int = 1, ready: bool = False) -> Json:
        ended = {"exitCode": 1, "startedAt": self.time(), "finishedAt": self.time(-ran)}
        state: Json = {"running": {}} if ready else {"waiting": {"reason": "CrashLoopBackOff"}}
        own = {"name": "app", "ready": ready, "restartCount": restarts, "state": state}
        conditions = [{"type": "Ready", "status": str(ready)}]
        return {"conditions": conditions, "containerStatuses": [own | {"lastState": {"terminated": ended}}]}

    def saved(self) -> Path:
        self.path.write_text("".join(json.dumps(entry) + "\n" for entry in self.entries))
        return self.path
