# Written by scripts/chart_rights.py from `reckon rbac`. Do not edit.
operator:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["persistentvolumeclaims", "pods", "secrets", "services"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create", "get"]}
      - {"apiGroups": [""], "resources": ["configmaps", "serviceaccounts"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create", "get", "list", "update", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["failoverquorums"], "verbs": ["create", "delete", "get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["databaseroles", "databases", "publications", "subscriptions"], "verbs": ["get", "list", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusterimagecatalogs", "imagecatalogs", "poolers", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/status", "databaseroles/status", "databases/status", "publications/status", "subscriptions/status"], "verbs": ["get", "patch", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters/status", "failoverquorums/status", "poolers/status"], "verbs": ["get", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/status"], "verbs": ["patch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/finalizers", "clusters/finalizers", "databaseroles/finalizers", "databases/finalizers", "poolers/finalizers", "publications/finalizers", "scheduledbackups/finalizers", "subscriptions/finalizers"], "verbs": ["update"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["create", "get", "list", "patch", "watch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusterimagecatalogs"], "verbs": ["get", "list", "watch"]}
    watched:
      - {"apiGroups": [""], "resources": ["persistentvolumeclaims", "pods", "secrets", "services"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create", "get"]}
      - {"apiGroups": [""], "resources": ["configmaps", "serviceaccounts"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create", "get", "list", "update", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["failoverquorums"], "verbs": ["create", "delete", "get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["databaseroles", "databases", "publications", "subscriptions"], "verbs": ["get", "list", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["imagecatalogs", "poolers", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/status", "databaseroles/status", "databases/status", "publications/status", "subscriptions/status"], "verbs": ["get", "patch", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters/status", "failoverquorums/status", "poolers/status"], "verbs": ["get", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/status"], "verbs": ["patch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/finalizers", "clusters/finalizers", "databaseroles/finalizers", "databases/finalizers", "poolers/finalizers", "publications/finalizers", "scheduledbackups/finalizers", "subscriptions/finalizers"], "verbs": ["update"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["create", "get", "list", "patch", "watch"]}
    home:
      - {"apiGroups": [""], "resources": ["persistentvolumeclaims", "pods", "secrets", "services"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create", "get"]}
      - {"apiGroups": [""], "resources": ["configmaps", "serviceaccounts"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create", "get", "list", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["imagecatalogs"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["create", "get", "list", "patch", "watch"]}
shadow:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["configmaps", "nodes", "persistentvolumeclaims", "pods", "secrets", "serviceaccounts", "services"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups", "clusterimagecatalogs", "clusters", "databaseroles", "databases", "failoverquorums", "imagecatalogs", "poolers", "publications", "scheduledbackups", "subscriptions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["get", "list", "watch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusterimagecatalogs"], "verbs": ["get", "list", "watch"]}
    watched:
      - {"apiGroups": [""], "resources": ["configmaps", "persistentvolumeclaims", "pods", "secrets", "serviceaccounts", "services"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups", "clusters", "databaseroles", "databases", "failoverquorums", "imagecatalogs", "poolers", "publications", "scheduledbackups", "subscriptions"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["get", "list", "watch"]}
    home:
      - {"apiGroups": [""], "resources": ["configmaps", "persistentvolumeclaims", "pods", "secrets", "serviceaccounts", "services"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["imagecatalogs"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["get", "list", "watch"]}
webhooks:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["persistentvolumeclaims", "pods", "secrets", "services"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create", "get"]}
      - {"apiGroups": [""], "resources": ["configmaps", "serviceaccounts"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-mutating-webhook-configuration"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-mutating-webhook-configuration-RELEASE_NAMESPACE"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-validating-webhook-configuration"], "resources": ["validatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-validating-webhook-configuration-RELEASE_NAMESPACE"], "resources": ["validatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create", "get", "list", "update", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["failoverquorums"], "verbs": ["create", "delete", "get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["databaseroles", "databases", "publications", "subscriptions"], "verbs": ["get", "list", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusterimagecatalogs", "imagecatalogs", "poolers", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/status", "databaseroles/status", "databases/status", "publications/status", "subscriptions/status"], "verbs": ["get", "patch", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters/status", "failoverquorums/status", "poolers/status"], "verbs": ["get", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/status"], "verbs": ["patch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/finalizers", "clusters/finalizers", "databaseroles/finalizers", "databases/finalizers", "poolers/finalizers", "publications/finalizers", "scheduledbackups/finalizers", "subscriptions/finalizers"], "verbs": ["update"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["create", "get", "list", "patch", "watch"]}
    home:
      - {"apiGroups": ["apps"], "resources": ["deployments/finalizers"], "verbs": ["update"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-mutating-webhook-configuration"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-mutating-webhook-configuration-RELEASE_NAMESPACE"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-validating-webhook-configuration"], "resources": ["validatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-validating-webhook-configuration-RELEASE_NAMESPACE"], "resources": ["validatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusterimagecatalogs"], "verbs": ["get", "list", "watch"]}
    watched:
      - {"apiGroups": [""], "resources": ["persistentvolumeclaims", "pods", "secrets", "services"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create", "get"]}
      - {"apiGroups": [""], "resources": ["configmaps", "serviceaccounts"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create", "get", "list", "update", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["failoverquorums"], "verbs": ["create", "delete", "get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["databaseroles", "databases", "publications", "subscriptions"], "verbs": ["get", "list", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["imagecatalogs", "poolers", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/status", "databaseroles/status", "databases/status", "publications/status", "subscriptions/status"], "verbs": ["get", "patch", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters/status", "failoverquorums/status", "poolers/status"], "verbs": ["get", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/status"], "verbs": ["patch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/finalizers", "clusters/finalizers", "databaseroles/finalizers", "databases/finalizers", "poolers/finalizers", "publications/finalizers", "scheduledbackups/finalizers", "subscriptions/finalizers"], "verbs": ["update"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["create", "get", "list", "patch", "watch"]}
    home:
      - {"apiGroups": [""], "resources": ["persistentvolumeclaims", "pods", "secrets", "services"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create", "get"]}
      - {"apiGroups": [""], "resources": ["configmaps", "serviceaccounts"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments/finalizers"], "verbs": ["update"]}
      - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create", "get", "list", "watch"]}
      - {"apiGroups": ["monitoring.coreos.com"], "resources": ["podmonitors"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["create", "delete", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["imagecatalogs"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots"], "verbs": ["create", "get", "list", "patch", "watch"]}
