kind: Cluster
metadata: {name: db}
spec: {instances: 3, storage: {size: 1Gi}}
---
kind: Cluster
metadata: {name: db}
spec: {instances: 2, walStorage: {size: 1Gi}, tablespaces: [{name: cold, storage: {size: 1Gi}}]}
