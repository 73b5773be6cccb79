# Written by scripts/chart_rights.py from `reckon rbac`. Do not edit.
operator:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["machinepools"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["clusters"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["containerservice.azure.com"], "resources": ["managedclustersagentpools"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedmachinepools"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedcontrolplanes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedmachinepools/status"], "verbs": ["patch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedmachinepools/finalizers"], "verbs": ["update"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
    watched:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["machinepools"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["clusters"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["containerservice.azure.com"], "resources": ["managedclustersagentpools"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedmachinepools"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedcontrolplanes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedmachinepools/status"], "verbs": ["patch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedmachinepools/finalizers"], "verbs": ["update"]}
shadow:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["clusters", "machinepools"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["containerservice.azure.com"], "resources": ["managedclustersagentpools"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedcontrolplanes", "azuremanagedmachinepools"], "verbs": ["get", "list", "watch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
    watched:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["clusters", "machinepools"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["containerservice.azure.com"], "resources": ["managedclustersagentpools"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["azuremanagedcontrolplanes", "azuremanagedmachinepools"], "verbs": ["get", "list", "watch"]}
