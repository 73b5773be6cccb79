# Roles, Services, monitoring, and what only the instance manager acts on.
kind: Cluster
metadata: {name: db}
spec:
  instances: 3
  storage: {size: 1Gi}
  failoverDelay: 20
  primaryLease: {leaseDurationSeconds: 30, renewDeadlineSeconds: 20}
  certificates: {serverAltDNSNames: [db.example, "*.db.example"]}
  replicationSlots: {updateInterval: 10, synchronizeReplicas: {enabled: true, excludePatterns: [^cdc_]}}
  podSelectorRefs: [{name: own, selector: {matchLabels: {cnpg.io/instanceName: db-1}}}]
  postgresql:
    enableAlterSystem: true
    pg_hba: ["host all all ${podselector:own} scram-sha-256"]
    pg_ident: [staff alice app]
    synchronous: {method: any, number: 1, failoverQuorum: true, maxStandbyNamesFromCluster: 2}
    ldap: {server: ldap.example, bindSearchAuth: {baseDN: dc=example, bindPassword: {name: ldap, key: password}}}
  monitoring:
    enablePodMonitor: true
    tls: {enabled: true}
    metricsQueriesTTL: 1m0s
    customQueriesSecret: [{name: queries, key: mine}]
    customQueriesConfigMap: [{name: queries, key: mine}]
    podMonitorRelabelings: [{targetLabel: team, replacement: shop}]
    podMonitorMetricRelabelings: [{action: drop, sourceLabels: [__name__], regex: go_.*}]
  managed:
    roles:
      - {name: reader, login: true, passwordSecret: {name: reader}}
      - {name: former, ensure: absent, passwordSecret: {name: former}}
      - {name: robot, disablePassword: true}
    services:
      disabledDefaultServices: [r]
      additional:
        - selectorType: rw
          serviceTemplate:
            metadata: {name: outside, labels: {exposed: "yes"}, annotations: {example.com/address: db}}
            spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{name: postgres, port: 15432}]}
        - selectorType: ro
          updateStrategy: replace
          serviceTemplate: {metadata: {name: headless}, spec: {clusterIP: None, ports: [{name: metrics, port: 9187}]}}
---
kind: DatabaseRole
metadata: {name: writer}
spec: {cluster: {name: db}, name: writer, login: true, passwordSecret: {name: writer}}
