kind: Cluster
metadata: {name: db}
spec:
  instances: 2
  storage: {size: 1Gi}
  backup: {volumeSnapshot: {online: false, snapshotOwnerReference: cluster}}
---
kind: ScheduledBackup
metadata: {name: nightly}
spec: {cluster: {name: db}, method: volumeSnapshot, schedule: "@daily", immediate: true, backupOwnerReference: cluster}
---
kind: ScheduledBackup
metadata: {name: suspended}
spec: {cluster: {name: db}, method: volumeSnapshot, schedule: "@daily", immediate: true, suspend: true}
