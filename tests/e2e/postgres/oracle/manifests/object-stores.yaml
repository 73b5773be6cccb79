kind: Cluster
metadata: {name: s3}
spec:
  instances: 2
  storage: {size: 1Gi}
  backup:
    retentionPolicy: 4w
    barmanObjectStore:
      destinationPath: s3://backups/shop
      endpointURL: https://s3.example
      endpointCA: {name: store-ca, key: ca.crt}
      tags: {kept: long}
      s3Credentials:
        accessKeyId: {name: id, key: id}
        secretAccessKey: {name: key, key: key}
        region: {name: region, key: region}
        sessionToken: {name: token, key: token}
---
kind: Backup
metadata: {name: first}
spec: {cluster: {name: s3}}
---
kind: Cluster
metadata: {name: azure}
spec:
  instances: 1
  storage: {size: 1Gi}
  backup:
    barmanObjectStore:
      destinationPath: https://blob.example/shop
      endpointCA: {name: store-ca, key: ca.crt}
      azureCredentials: {storageAccount: {name: account, key: name}, storageSasToken: {name: sas, key: token}}
  bootstrap:
    recovery: {source: google, secret: {name: owner}, recoveryTarget: {targetName: before, backupID: first, exclusive: true}}
  externalClusters:
    - name: google
      barmanObjectStore:
        destinationPath: gs://backups/shop
        endpointCA: {name: other-ca, key: ca.crt}
        googleCredentials: {applicationCredentials: {name: google, key: json}}
