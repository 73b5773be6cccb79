kind: Cluster
metadata: {name: db}
spec:
  instances: 2
  storage: {size: 1Gi}
  imageCatalogRef: {apiGroup: postgresql.cnpg.io, kind: ImageCatalog, name: images, major: 18}
  minSyncReplicas: 1
  maxSyncReplicas: 1
  certificates: {serverCASecret: authority, clientCASecret: clients}
  nodeMaintenanceWindow: {inProgress: true, reusePVC: true}
  postgresql:
    syncReplicaElectionConstraint: {enabled: true, nodeLabelsAntiAffinity: [topology.kubernetes.io/zone]}
    extensions:
      - {name: vector, bin_path: [bin]}
      - name: post_gis
        image: {reference: "registry.example/postgis:3", pullPolicy: Always}
        ld_library_path: [system]
        env: [{name: PROJ_DATA, value: "${image_root}/share"}]
