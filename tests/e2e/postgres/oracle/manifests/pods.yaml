# All that shapes a Pod.
kind: Cluster
metadata:
  name: db
  labels: {team: shop}
  annotations: {kubectl.kubernetes.io/restartedAt: "2026-01-01T00:00:00Z"}
spec:
  instances: 3
  imageName: registry.example/postgresql:17.2
  imagePullPolicy: Always
  imagePullSecrets: [{name: registry}]
  logLevel: debug
  storage: {size: 1024Mi, storageClass: fast}
  inheritedMetadata: {labels: {tier: data}, annotations: {example.com/owner: shop}}
  serviceAccountTemplate: {metadata: {labels: {identity: db}, annotations: {example.com/role: backups}}}
  env: [{name: TZ, value: UTC}, {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}, {name: EMPTY, value: ""}]
  envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: proxy, optional: true}, prefix: PROXY_}]
  resources: {requests: {cpu: "0.5", memory: 1024Mi}, limits: {cpu: 1000m, memory: 2Gi, hugepages-2Mi: 128Mi}}
  priorityClassName: system-cluster-critical
  schedulerName: careful
  seccompProfile: {type: Localhost, localhostProfile: postgres.json}
  postgresUID: 999
  postgresGID: 998
  startDelay: 45
  stopDelay: 90
  livenessProbeTimeout: 55
  ephemeralVolumesSizeLimit: {shm: 256Mi, temporaryData: 1Gi}
  projectedVolumeTemplate: {defaultMode: 288, sources: [{downwardAPI: {items: [{path: name, fieldRef: {apiVersion: v1, fieldPath: metadata.name}}]}}]}
  affinity:
    podAntiAffinityType: required
    topologyKey: topology.kubernetes.io/zone
    nodeSelector: {disk: ssd}
    tolerations: [{key: dedicated, operator: Equal, value: db, effect: NoSchedule}]
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [db]}]}]
    additionalPodAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 5, podAffinityTerm: {topologyKey: rack, labelSelector: {matchLabels: {app: shop}}}}
    additionalPodAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: batch}}}]
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]
