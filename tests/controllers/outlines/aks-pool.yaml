- group: infrastructure.cluster.x-k8s.io
  kind: AzureManagedMachinePool
  versions: [v1beta1]
  fields:
    spec: {providerIDList: [], subnetName}
    status: {conditions: [{lastTransitionTime, message, reason, severity, status, type}], ready, replicas}

- group: infrastructure.cluster.x-k8s.io
  kind: AzureManagedControlPlane
  versions: [v1beta1]
  fields:
    spec: {enablePreviewFeatures, location, nodeResourceGroupName, resourceGroupName, subscriptionID,
           virtualNetwork: {name, resourceGroup, subnet: {name}}}
    status: {autoUpgradeVersion, initialized}

- group: cluster.x-k8s.io
  kind: Cluster
  versions: [v1beta1]
  fields:
    spec: {controlPlaneRef: {name, namespace}, paused}

- group: cluster.x-k8s.io
  kind: MachinePool
  versions: [v1beta1]
  fields:
    spec: {replicas, template: {spec: {version}}}

- group: containerservice.azure.com
  kind: ManagedClustersAgentPool
  versions: [v1api20230202preview, v1api20231001, v1api20250801]
  fields:
    spec: {azureName, count, enableAutoScaling, mode, orchestratorVersion, osDiskSizeGB, osType, owner: {name}, type,
           vmSize, vnetSubnetReference: {armId}}
    status: {conditions: [{message, observedGeneration, reason, status, type}], count, enableAutoScaling}

- {kind: Node, versions: [v1], fields: {spec: {providerID}}}
- {kind: Secret, versions: [v1], fields: {}}
