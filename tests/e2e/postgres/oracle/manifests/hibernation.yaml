kind: Cluster
metadata: {name: db}
spec: {instances: 2, storage: {size: 1Gi}}
---
kind: Cluster
metadata: {name: db, annotations: {cnpg.io/hibernation: "on"}}
