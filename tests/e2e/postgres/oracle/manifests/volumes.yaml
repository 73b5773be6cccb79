# Three kinds of volume, and snapshots of them.
kind: Cluster
metadata: {name: db}
spec:
  instances: 2
  storage:
    resizeInUseVolumes: false
    pvcTemplate: {accessModes: [ReadWriteOncePod], storageClassName: fast, resources: {requests: {storage: 2Gi}}}
  walStorage: {size: 1Gi, storageClass: log, pvcTemplate: {storageClassName: overridden, volumeMode: Filesystem}}
  tablespaces:
    - {name: Cold_Data, owner: {name: archivist}, storage: {size: 3Gi}}
    - {name: scratch, temporary: true, storage: {pvcTemplate: {resources: {requests: {storage: 1Gi}}}}}
  backup:
    volumeSnapshot:
      className: data
      walClassName: log
      tablespaceClassName: {Cold_Data: cold}
      labels: {kept: long}
      annotations: {example.com/reason: nightly}
      snapshotOwnerReference: backup
      onlineConfiguration: {immediateCheckpoint: true, waitForArchive: false}
---
kind: Backup
metadata: {name: online}
spec: {cluster: {name: db}, method: volumeSnapshot, target: primary}
