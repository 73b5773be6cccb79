kind: Cluster
metadata: {name: builtin}
spec:
  instances: 1
  storage: {size: 1Gi}
  enableSuperuserAccess: true
  bootstrap:
    initdb:
      database: shop
      owner: shop keeper
      dataChecksums: false
      locale: en_US.utf8
      localeProvider: builtin
      builtinLocale: C.UTF-8
      walSegmentSize: 64
      postInitSQL: ["create role \"o'brien\"", select 1]
      postInitTemplateSQL: [create extension citext]
      postInitSQLRefs: {secretRefs: [{name: sql, key: a.sql}], configMapRefs: [{name: sql, key: b.sql}]}
      postInitTemplateSQLRefs: {configMapRefs: [{name: sql, key: c.sql}, {name: more, key: d.sql}]}
      postInitApplicationSQLRefs: {secretRefs: [{name: sql, key: e.sql}]}
---
kind: Cluster
metadata: {name: options}
spec:
  instances: 1
  imageName: registry.example/postgresql:14.9
  storage: {size: 1Gi}
  bootstrap: {initdb: {options: [-k, --locale=en_US], secret: {name: owner}}}
---
kind: Cluster
metadata: {name: monolith}
spec:
  instances: 1
  storage: {size: 1Gi}
  bootstrap:
    initdb:
      import: {type: monolith, databases: ["*"], roles: ["*"], source: {externalCluster: old}, pgRestoreDataOptions: [-j2]}
  externalClusters:
    - {name: old, connectionParameters: {host: old, user: postgres}, password: {name: old, key: password}}
