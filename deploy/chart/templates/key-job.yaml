{{- /*
The Secret itself must stay out of these manifests: applying it without its data would delete the key of a release whose
manifests once held it. The Job is a hook, so that it has disowned such a Secret before anything is pruned.
*/}}
{{- if eq (include "reckon.keyMaker" .) "job" }}
{{- $secret := include "reckon.keySecret" . }}
{{- /* With a dot, so that no shard can have this name. */}}
{{- $name := printf "%s.key" (include "reckon.name" .) }}
{{- $hook := dict
      "helm.sh/hook" "pre-install,pre-upgrade"
      "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded"
      "argocd.argoproj.io/hook" "PreSync"
      "argocd.argoproj.io/hook-delete-policy" "BeforeHookCreation,HookSucceeded" }}
{{- $metadata := set (include "reckon.metadata" (list . $name) | fromYaml) "annotations" $hook }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- toYaml $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  # A rule cannot name an object that is yet to be created.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ quote $secret }}], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote .Release.Namespace }}}
---
{{- /* A Job's template cannot change, so other values make another Job. */}}
{{- $digest := list .Values .Chart.Version | toJson | sha256sum | trunc 6 }}
apiVersion: batch/v1
kind: Job
metadata: {{- merge (dict "name" (printf "%s-%s" $secret $digest)) $metadata | toYaml | nindent 2 }}
spec:
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      # Not the replicas' labels, which the Services select.
      labels: {{- merge (dict "app.kubernetes.io/name" "reckon-key") .Values.podLabels | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ quote $name }}
      restartPolicy: OnFailure
      {{- include "reckon.pod" . | nindent 6 }}
      {{- with (.Values.affinity | default dict).nodeAffinity }}
      affinity: {nodeAffinity: {{ toJson . }}}
      {{- end }}
      containers:
        - name: reckon
          {{- include "reckon.container" . | nindent 10 }}
          args: [ensure-key, {{ printf "--secret=%s/%s" .Release.Namespace $secret | quote }}]
{{- end }}
