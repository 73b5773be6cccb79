kind: Cluster
metadata: {name: db}
spec: {instances: 2, imageName: "registry.example/postgresql:16.4", storage: {size: 1Gi}, walStorage: {size: 1Gi}}
---
kind: Cluster
metadata: {name: db}
spec: {imageName: "registry.example/postgresql:17.2"}
