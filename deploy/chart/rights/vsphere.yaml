# Written by scripts/chart_rights.py from `reckon rbac`. Do not edit.
operator:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["clusters"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusteridentities", "vsphereclusters"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusteridentities/status", "vsphereclusters/status"], "verbs": ["patch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusteridentities"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusteridentities/status"], "verbs": ["patch"]}
    watched:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["clusters"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusters"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusters/status"], "verbs": ["patch"]}
    default:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
    home:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["delete", "get", "list", "patch", "watch"]}
shadow:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["namespaces", "secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["clusters"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusteridentities", "vsphereclusters"], "verbs": ["get", "list", "watch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusteridentities"], "verbs": ["get", "list", "watch"]}
    watched:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["cluster.x-k8s.io"], "resources": ["clusters"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["infrastructure.cluster.x-k8s.io"], "resources": ["vsphereclusters"], "verbs": ["get", "list", "watch"]}
    home:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
