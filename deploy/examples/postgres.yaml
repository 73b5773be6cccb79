# Three instances that acknowledge a commit only once a standby has it, a pooler, and a snapshot each night.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: db
spec:
  instances: 3
  storage:
    size: 10Gi
  postgresql:
    synchronous: {method: any, number: 1}
  backup:
    volumeSnapshot: {}
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata:
  name: db-pool
spec:
  cluster: {name: db}
  pgbouncer: {poolMode: session}
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata:
  name: nightly
spec:
  cluster: {name: db}
  method: volumeSnapshot
  schedule: "0 30 2 * * *"
