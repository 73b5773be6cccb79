kind: Cluster
metadata: {name: from-backup}
spec:
  instances: 1
  storage: {size: 1Gi}
  bootstrap:
    recovery: {backup: {name: first, endpointCA: {name: store-ca, key: ca.crt}}, recoveryTarget: {targetLSN: 0/3000000}}
---
kind: Cluster
metadata: {name: from-snapshots}
spec:
  instances: 2
  storage: {size: 1Gi}
  walStorage: {size: 1Gi}
  tablespaces: [{name: cold, storage: {size: 1Gi}}]
  bootstrap:
    recovery:
      database: shop
      volumeSnapshots:
        storage: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: data}
        walStorage: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: wal}
        tablespaceStorage: {cold: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: cold}}
---
kind: Cluster
metadata: {name: delayed}
spec:
  instances: 2
  storage: {size: 1Gi}
  bootstrap: {pg_basebackup: {source: origin, owner: shop, secret: {name: owner}}}
  replica: {enabled: true, source: origin, minApplyDelay: 8h}
  externalClusters:
    - name: origin
      connectionParameters: {host: origin, user: streaming_replica}
      sslCert: {name: client, key: tls.crt}
      sslKey: {name: client, key: tls.key}
      sslRootCert: {name: authority, key: ca.crt}
