- group: infrastructure.cluster.x-k8s.io
  kind: VSphereCluster
  versions: [v1beta1]
  fields:
    spec: &cluster {identityRef: {kind, name}, server, thumbprint}
    status:
      conditions: &old [{lastTransitionTime, message, reason, severity, status, type}]
      ready:
      vCenterVersion:

- group: infrastructure.cluster.x-k8s.io
  kind: VSphereCluster
  versions: [v1beta2]
  fields:
    spec: *cluster
    status:
      conditions: &new [{lastTransitionTime, message, observedGeneration, reason, status, type}]
      deprecated: {v1beta1: {conditions: *old}}
      initialization: {provisioned}
      vCenterVersion:

- group: infrastructure.cluster.x-k8s.io
  kind: VSphereClusterIdentity
  versions: [v1beta1]
  fields:
    spec: &identity {allowedNamespaces, secretName}
    status: {conditions: *old, ready}

- group: infrastructure.cluster.x-k8s.io
  kind: VSphereClusterIdentity
  versions: [v1beta2]
  fields:
    spec: *identity
    status: {conditions: *new, deprecated: {v1beta1: {conditions: *old}}, ready}

- {group: cluster.x-k8s.io, kind: Cluster, versions: [v1beta1, v1beta2], fields: {spec: {paused}}}
- {kind: Secret, versions: [v1], fields: {data: {"*"}}}
- {kind: Namespace, versions: [v1], fields: {}}
