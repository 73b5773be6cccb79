"""One ready pool under `reckon run`, for the tests that put a fault between reckon and the API server."""

import json
from pathlib import Path

from harness import PATIENCE, Json
from harness.aks import AGENT_POOL, POOL, AksCluster
from harness.audit import undecided
from harness.control_plane import ControlPlane
from harness.reckon import Operator, Reckon


def kubeconfig_with(plane: ControlPlane, reckon: Reckon, cluster: Json, user: Json | None = None) -> Path:
    """The plane's own with these fields replaced, or removed where they are None."""
    config = json.loads(plane.kubeconfig_text())
    fields = config["clusters"][0]["cluster"] | cluster
    config["clusters"][0]["cluster"] = {name: value for name, value in fields.items() if value is not None}
    config["users"][0]["user"] = user or config["users"][0]["user"]
    (file := reckon.folder / "kubeconfig").write_text(json.dumps(config))
    return file


class SteadyPool:
    operator: Operator

    def __init__(self, plane: ControlPlane, reckon: Reckon, namespace: str) -> None:
        self.plane, self.reckon = plane, reckon
        self.shop = AksCluster(plane.api, namespace)
        self.since = plane.audit_mark()
        self._edits = 0

    def start(self, cluster: Json, *flags: str, user: Json | None = None, env: dict[str, str] | None = None) -> None:
        self.shop.add_pool("web")
        kubeconfig = kubeconfig_with(self.plane, self.reckon, cluster, user)
        self.operator = self.reckon.run(kubeconfig, "--controllers=aks-pool", *flags, env=env)
        self.operator.wait_for_output('"started"')
        self.shop.make_ready("web")

    def edit(self) -> None:
        self._edits += 1
        self.plane.api.patch(self.shop.ref(POOL, "web"), {"spec": {"sku": f"size{self._edits}"}})

    def await_edit(self, seconds: float = PATIENCE) -> None:
        self.plane.api.wait_for(self.shop.ref(AGENT_POOL, "web"), {"/spec/vmSize": f"size{self._edits}"}, seconds)

    def follows(self, seconds: float = PATIENCE) -> None:
        self.edit()
        self.await_edit(seconds)

    def finish(self) -> None:
        """It stops cleanly, has sent no write twice or without a decision, and its log replays."""
        self.operator.stop()
        # The server does nothing with a request whose body never came.
        received = [event for event in self.plane.write_events(self.since) if "requestObject" in event]
        assert received and undecided(received, self.reckon.records()) == []
        self.reckon.check_replay()
