kind: Cluster
metadata:
  name: db
  annotations:
    cnpg.io/skipWalArchiving: enabled
    cnpg.io/skipEmptyWalArchiveCheck: enabled
    cnpg.io/reconcilePodSpec: disabled
spec: {instances: 1, storage: {size: 1Gi}}
