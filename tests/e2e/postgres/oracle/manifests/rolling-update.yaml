kind: Cluster
metadata: {name: db}
spec:
  instances: 3
  imageName: registry.example/postgresql:17.2
  primaryUpdateMethod: switchover
  enableSuperuserAccess: true
  storage: {size: 1Gi}
  monitoring: {enablePodMonitor: true}
  managed: {services: {additional: [{selectorType: r, serviceTemplate: {metadata: {name: extra}}}]}}
---
kind: Cluster
metadata: {name: db}
spec:
  imageName: registry.example/postgresql:17.3
  enableSuperuserAccess: false
  storage: {size: 2Gi}
  monitoring: {enablePodMonitor: false}
  managed: {services: {additional: null, disabledDefaultServices: [ro]}}
