kind: Cluster
metadata: {name: db}
spec:
  instances: 2
  storage: {size: 1Gi}
  walStorage: {size: 1Gi}
  plugins:
    - {name: barman-cloud.cloudnative-pg.io, isWALArchiver: true, parameters: {barmanObjectName: new}}
    - {name: absent.example, enabled: false}
  bootstrap: {recovery: {source: origin}}
  externalClusters:
    - {name: origin, plugin: {name: barman-cloud.cloudnative-pg.io, parameters: {barmanObjectName: old, serverName: db}}}
---
apiVersion: barmancloud.cnpg.io/v1
kind: ObjectStore
metadata: {name: new}
spec:
  configuration:
    destinationPath: s3://backups/
    endpointCA: {name: store-ca, key: ca.crt}
    s3Credentials: {inheritFromIAMRole: true}
  instanceSidecarConfiguration:
    env: [{name: AWS_REGION, value: north}]
    resources: {requests: {cpu: 100m, memory: 128Mi}}
---
kind: Backup
metadata: {name: first}
spec: {cluster: {name: db}, method: plugin, pluginConfiguration: {name: barman-cloud.cloudnative-pg.io}}
