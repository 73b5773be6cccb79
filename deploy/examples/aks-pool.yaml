# An AKS cluster with two node pools, for a throwaway API server that has crds/aks-pool.
#
# In a real cluster, Cluster API sets the owner references, and the Azure provider the control plane's status.
# Here the UIDs are placeholders, which reckon does not compare, and kubectl needs one more step for the status:
#   kubectl patch amcp shop --subresource status --type merge -p '{"status": {"initialized": true}}'
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {namespace: default, name: shop}
spec:
  controlPlaneRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlane, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {namespace: default, name: shop}
spec:
  subscriptionID: 00000000-0000-0000-0000-000000000000
  resourceGroupName: shop
  location: westeurope
  version: v1.30.4
status: {initialized: true}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata:
  namespace: default
  name: web
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: shop, uid: placeholder}]
spec:
  clusterName: shop
  replicas: 3
  template:
    spec: {clusterName: shop, version: v1.30.4}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  namespace: default
  name: web
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool, name: web, uid: placeholder}]
spec:
  mode: System
  sku: Standard_D4s_v5
  availabilityZones: ["1", "2", "3"]
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata:
  namespace: default
  name: batch
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: shop, uid: placeholder}]
spec:
  clusterName: shop
  replicas: 1
  template:
    spec: {clusterName: shop, version: v1.30.4}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  namespace: default
  name: batch
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool, name: batch, uid: placeholder}]
spec:
  mode: User
  sku: Standard_D16s_v5
  scaleSetPriority: Spot
  spotMaxPrice: 125m
  taints: [{key: work, value: batch, effect: NoSchedule}]
