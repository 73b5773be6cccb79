"""Objects for the aks-pool controller, and the part that Azure Service Operator would play."""

import base64
from dataclasses import dataclass

from harness import EXAMPLES, Json
from harness.api import Api, Kind, ref

CRDS = EXAMPLES / "crds/aks-pool"
CLUSTER = ("cluster.x-k8s.io/v1beta1", "Cluster")
MACHINE_POOL = ("cluster.x-k8s.io/v1beta1", "MachinePool")
CONTROL_PLANE = ("infrastructure.cluster.x-k8s.io/v1beta1", "AzureManagedControlPlane")
POOL = ("infrastructure.cluster.x-k8s.io/v1beta1", "AzureManagedMachinePool")
AGENT_POOL = ("containerservice.azure.com/v1api20231001", "ManagedClustersAgentPool")
SECRET = ("v1", "Secret")
NODE = ("v1", "Node")


def condition(kind: str, field: str = "status") -> str:
    return f"/status/conditions/[type={kind}]/{field}"


def report_ready(api: Api, agent_pool: Json, **status: object) -> None:
    """Azure Service Operator's verdict on the present generation, with further status fields."""
    ready = {"type": "Ready", "status": "True", "reason": "Succeeded", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    api.patch_status(agent_pool, {"conditions": [{**ready, "observedGeneration": "$generation"}], **status})


@dataclass
class AksCluster:
    """A Cluster named `shop`, for the example CRDs. A pool, its MachinePool and its agent pool share a name."""

    api: Api
    namespace: str

    def __post_init__(self) -> None:
        self.api.install_crds(CRDS)
        self._cluster = self._create(CLUSTER, "shop", spec={"controlPlaneRef": {"name": "shop"}})
        spec = {"subscriptionID": "sub", "resourceGroupName": "rg", "nodeResourceGroupName": self.namespace}
        self._create(CONTROL_PLANE, "shop", spec=spec, status={"initialized": True})

    def _create(self, kind: Kind, name: str, owner: Json | None = None, **body: object) -> Json:
        meta: Json = {"namespace": self.namespace, "name": name}
        if owner:
            identity = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
            meta["ownerReferences"] = [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity}]
        return self.api.create({"apiVersion": kind[0], "kind": kind[1], "metadata": meta, **body})

    def ref(self, kind: Kind, name: str) -> Json:
        return ref(kind, self.namespace, name)

    def add_pool(self, name: str, **spec: object) -> Json:
        template = {"spec": {"version": "v1.30.4"}}
        owner = self._create(MACHINE_POOL, name, self._cluster, spec={"replicas": 2, "template": template})
        return self._create(POOL, name, owner, spec={"mode": "User", "sku": "Standard_D2s_v3", **spec})

    def make_ready(self, name: str) -> None:
        """Waits for the agent pool, reports it as ready, and waits until the pool says so."""
        report_ready(self.api, self.api.wait_for(self.ref(AGENT_POOL, name)), count=2)
        self.api.wait_for(self.ref(POOL, name), {condition("AgentPoolsReady"): "True"})

    def set_kubeconfig(self, text: str) -> None:
        secret, data = self.ref(SECRET, "shop-kubeconfig"), {"value": base64.b64encode(text.encode()).decode()}
        if self.api.get(secret):
            self.api.patch(secret, {"data": data})
        else:
            self._create(SECRET, secret["name"], data=data)

    def node(self, pool: str, name: str, provider_id: str) -> Json:
        """To be created in the workload cluster."""
        labels = {"kubernetes.azure.com/agentpool": pool, "kubernetes.azure.com/cluster": self.namespace}
        spec = {"providerID": provider_id}
        return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": spec}
