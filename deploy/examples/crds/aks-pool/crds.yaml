# Small stand-ins for the kinds that aks-pool uses, for the demo and the tests.
# Never apply them to a cluster that runs Cluster API or Azure Service Operator: they would replace the real ones.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.cluster.x-k8s.io
spec:
  group: cluster.x-k8s.io
  scope: Namespaced
  names: {kind: Cluster, plural: clusters}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machinepools.cluster.x-k8s.io
spec:
  group: cluster.x-k8s.io
  scope: Namespaced
  names: {kind: MachinePool, plural: machinepools, shortNames: [mp]}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremanagedcontrolplanes.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: AzureManagedControlPlane, plural: azuremanagedcontrolplanes, shortNames: [amcp]}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremanagedmachinepools.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: AzureManagedMachinePool, plural: azuremanagedmachinepools, shortNames: [ammp]}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                osDiskType: {type: string, default: Managed}
                scaleDownMode: {type: string, default: Delete}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedclustersagentpools.containerservice.azure.com
spec:
  group: containerservice.azure.com
  scope: Namespaced
  names: {kind: ManagedClustersAgentPool, plural: managedclustersagentpools}
  versions:
    - name: v1api20230202preview
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    # This version names its fields, so that it drops unknown ones as the real one does.
    - name: v1api20231001
      served: true
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                availabilityZones: {type: array, items: {type: string}}
                azureName: {type: string, pattern: '^[a-z][a-z0-9]{0,11}$'}
                count: {type: integer}
                enableAutoScaling: {type: boolean}
                enableEncryptionAtHost: {type: boolean}
                enableFIPS: {type: boolean}
                enableNodePublicIP: {type: boolean}
                enableUltraSSD: {type: boolean}
                kubeletConfig: {type: object, x-kubernetes-preserve-unknown-fields: true}
                kubeletDiskType: {type: string}
                linuxOSConfig: {type: object, x-kubernetes-preserve-unknown-fields: true}
                maxCount: {type: integer}
                maxPods: {type: integer}
                minCount: {type: integer}
                mode: {type: string}
                nodeLabels: {type: object, additionalProperties: {type: string}}
                nodePublicIPPrefixReference: {type: object, x-kubernetes-preserve-unknown-fields: true}
                nodeTaints: {type: array, items: {type: string}}
                orchestratorVersion: {type: string}
                osDiskSizeGB: {type: integer}
                osDiskType: {type: string}
                osSKU: {type: string}
                osType: {type: string}
                owner: {type: object, x-kubernetes-preserve-unknown-fields: true}
                powerState: {type: object, x-kubernetes-preserve-unknown-fields: true}
                scaleDownMode: {type: string}
                scaleSetPriority: {type: string}
                spotMaxPrice: {type: number}
                tags: {type: object, additionalProperties: {type: string}}
                type: {type: string}
                upgradeSettings: {type: object, x-kubernetes-preserve-unknown-fields: true}
                vmSize: {type: string}
                vnetSubnetReference: {type: object, x-kubernetes-preserve-unknown-fields: true}
