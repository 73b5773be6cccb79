# Written by scripts/chart_rights.py from `reckon rbac`. Do not edit.
operator:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["config.openshift.io"], "resources": ["clusterversions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["machineconfigs"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["internalreleaseimages"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["controllerconfigs"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["internalreleaseimages/status"], "verbs": ["patch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["internalreleaseimages/finalizers"], "verbs": ["update"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["config.openshift.io"], "resources": ["clusterversions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["machineconfigs"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["internalreleaseimages"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["controllerconfigs"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["internalreleaseimages/status"], "verbs": ["patch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["internalreleaseimages/finalizers"], "verbs": ["update"]}
    watched:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "patch", "watch"]}
    default:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
shadow:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["config.openshift.io"], "resources": ["clusterversions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["controllerconfigs", "internalreleaseimages", "machineconfigs"], "verbs": ["get", "list", "watch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["config.openshift.io"], "resources": ["clusterversions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["machineconfiguration.openshift.io"], "resources": ["controllerconfigs", "internalreleaseimages", "machineconfigs"], "verbs": ["get", "list", "watch"]}
    watched:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
