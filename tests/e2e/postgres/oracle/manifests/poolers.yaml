kind: Cluster
metadata: {name: db}
spec:
  instances: 1
  storage: {size: 1Gi}
  imagePullSecrets: [{name: registry}]
  inheritedMetadata: {labels: {tier: data}, annotations: {example.com/owner: shop}}
---
kind: Pooler
metadata: {name: templated}
spec:
  cluster: {name: db}
  type: ro
  instances: 2
  pgbouncer: {poolMode: transaction, paused: true, pg_hba: [host all all all md5]}
  monitoring: {enablePodMonitor: true, podMonitorRelabelings: [{targetLabel: team, replacement: shop}]}
  serviceTemplate: {metadata: {annotations: {example.com/address: pool}}, spec: {type: NodePort}}
  template:
    metadata: {labels: {app: pool}, annotations: {example.com/scrape: "true"}}
    spec:
      nodeSelector: {pool: edge}
      securityContext: {runAsUser: 2000}
      volumes: [{name: extra, emptyDir: {}}]
      initContainers: [{name: bootstrap-controller, resources: {requests: {cpu: 10m}}}]
      containers:
        - {name: sidecar, image: "registry.example/sidecar:1"}
        - name: pgbouncer
          image: registry.example/pgbouncer:1.24.0
          env: [{name: TZ, value: UTC}, {name: PGUSER, value: mine}]
          resources: {limits: {memory: 128Mi}}
          volumeMounts: [{name: extra, mountPath: /extra}]
---
kind: Pooler
metadata: {name: own-certificates}
spec:
  cluster: {name: db}
  serviceAccountName: shared
  monitoring: {enablePodMonitor: true, tls: {enabled: true}}
  pgbouncer:
    authQuery: select * from lookup($1)
    serverTLSSecret: {name: to-server}
    serverCASecret: {name: server-authority}
    clientTLSSecret: {name: to-clients}
    clientCASecret: {name: client-authority}
