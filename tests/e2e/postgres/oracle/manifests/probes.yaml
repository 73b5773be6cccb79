# Probes, security contexts, an account of the user's, and an ephemeral volume.
kind: Cluster
metadata: {name: db}
spec:
  instances: 2
  storage: {size: 1Gi}
  enablePDB: false
  serviceAccountName: shared
  affinity: {enablePodAntiAffinity: false}
  podSecurityContext: {runAsUser: 1000, supplementalGroups: [5], fsGroupChangePolicy: OnRootMismatch}
  securityContext: {readOnlyRootFilesystem: false, capabilities: {add: [IPC_LOCK]}}
  ephemeralVolumeSource:
    volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  livenessProbeTimeout: 50
  probes:
    startup: {periodSeconds: 7, initialDelaySeconds: 3, type: query}
    readiness: {type: streaming, maximumLag: 32Mi, timeoutSeconds: 2, successThreshold: 2, failureThreshold: 6}
    liveness: {periodSeconds: 4, terminationGracePeriodSeconds: 20, isolationCheck: {enabled: false}}
