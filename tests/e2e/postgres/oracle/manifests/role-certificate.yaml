kind: Cluster
metadata: {name: db}
spec: {instances: 1, storage: {size: 1Gi}}
---
kind: DatabaseRole
metadata: {name: robot}
spec: {cluster: {name: db}, name: robot, login: true, clientCertificate: {enabled: true}}
