# Written by scripts/chart_rights.py from `reckon rbac`. Do not edit.
operator:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups"], "verbs": ["create", "delete", "get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["databaseroles", "databases", "publications", "subscriptions"], "verbs": ["get", "list", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters", "failoverquorums", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/status", "databaseroles/status", "databases/status", "publications/status", "subscriptions/status"], "verbs": ["get", "patch", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters/status", "failoverquorums/status", "poolers/status"], "verbs": ["get", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["poolers"], "verbs": ["get", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/status"], "verbs": ["patch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/finalizers"], "verbs": ["update"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
    watched:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups"], "verbs": ["create", "delete", "get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["databaseroles", "databases", "publications", "subscriptions"], "verbs": ["get", "list", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters", "failoverquorums", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/status", "databaseroles/status", "databases/status", "publications/status", "subscriptions/status"], "verbs": ["get", "patch", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters/status", "failoverquorums/status", "poolers/status"], "verbs": ["get", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["poolers"], "verbs": ["get", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/status"], "verbs": ["patch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/finalizers"], "verbs": ["update"]}
    home:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
shadow:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups", "clusters", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
    watched:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups", "clusters", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
    home:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
webhooks:
  everywhere:
    cluster:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "watch"]}
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-mutating-webhook-configuration"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-mutating-webhook-configuration-RELEASE_NAMESPACE"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-validating-webhook-configuration"], "resources": ["validatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-validating-webhook-configuration-RELEASE_NAMESPACE"], "resources": ["validatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups"], "verbs": ["create", "delete", "get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["databaseroles", "databases", "publications", "subscriptions"], "verbs": ["get", "list", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters", "failoverquorums", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/status", "databaseroles/status", "databases/status", "publications/status", "subscriptions/status"], "verbs": ["get", "patch", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters/status", "failoverquorums/status", "poolers/status"], "verbs": ["get", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["poolers"], "verbs": ["get", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/status"], "verbs": ["patch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/finalizers"], "verbs": ["update"]}
    home:
      - {"apiGroups": ["apps"], "resources": ["deployments/finalizers"], "verbs": ["update"]}
  namespaced:
    cluster:
      - {"apiGroups": [""], "resourceNames": ["kube-system"], "resources": ["namespaces"], "verbs": ["get"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-mutating-webhook-configuration"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-mutating-webhook-configuration-RELEASE_NAMESPACE"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-validating-webhook-configuration"], "resources": ["validatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
      - {"apiGroups": ["admissionregistration.k8s.io"], "resourceNames": ["cnpg-validating-webhook-configuration-RELEASE_NAMESPACE"], "resources": ["validatingwebhookconfigurations"], "verbs": ["get", "list", "patch", "watch"]}
    watched:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups"], "verbs": ["create", "delete", "get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["databaseroles", "databases", "publications", "subscriptions"], "verbs": ["get", "list", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters", "failoverquorums", "scheduledbackups"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["backups/status", "databaseroles/status", "databases/status", "publications/status", "subscriptions/status"], "verbs": ["get", "patch", "update"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["clusters/status", "failoverquorums/status", "poolers/status"], "verbs": ["get", "patch", "update", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["poolers"], "verbs": ["get", "watch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/status"], "verbs": ["patch"]}
      - {"apiGroups": ["postgresql.cnpg.io"], "resources": ["scheduledbackups/finalizers"], "verbs": ["update"]}
    home:
      - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "get", "list", "patch", "watch"]}
      - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]}
      - {"apiGroups": ["apps"], "resources": ["deployments/finalizers"], "verbs": ["update"]}
