# Written by scripts/chart_rights.py from `reckon rbac`. Do not edit.
operator:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["secrets", "services"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["cert-manager.io"], "resources": ["certificates"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["cert-manager.io"], "resources": ["issuers"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["core.openstack.org"], "resources": ["openstackcontrolplanes", "openstackversions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["core.openstack.org"], "resources": ["openstackcontrolplanes/status"], "verbs": ["patch"]}
      - {"apiGroups": ["core.openstack.org"], "resources": ["openstackcontrolplanes/finalizers"], "verbs": ["update"]}
      - {"apiGroups": ["route.openshift.io"], "resources": ["routes"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["telemetry.openstack.org"], "resources": ["telemetries"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
    watched:
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["secrets", "services"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["cert-manager.io"], "resources": ["certificates"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["cert-manager.io"], "resources": ["issuers"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["core.openstack.org"], "resources": ["openstackcontrolplanes", "openstackversions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["core.openstack.org"], "resources": ["openstackcontrolplanes/status"], "verbs": ["patch"]}
      - {"apiGroups": ["core.openstack.org"], "resources": ["openstackcontrolplanes/finalizers"], "verbs": ["update"]}
      - {"apiGroups": ["route.openshift.io"], "resources": ["routes"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["telemetry.openstack.org"], "resources": ["telemetries"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
shadow:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["secrets", "services"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["cert-manager.io"], "resources": ["certificates", "issuers"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["core.openstack.org"], "resources": ["openstackcontrolplanes", "openstackversions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["route.openshift.io"], "resources": ["routes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["telemetry.openstack.org"], "resources": ["telemetries"], "verbs": ["get", "list", "watch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
    watched:
      - {"apiGroups": [""], "resources": ["secrets", "services"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["cert-manager.io"], "resources": ["certificates", "issuers"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["core.openstack.org"], "resources": ["openstackcontrolplanes", "openstackversions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["route.openshift.io"], "resources": ["routes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["telemetry.openstack.org"], "resources": ["telemetries"], "verbs": ["get", "list", "watch"]}
