- group: postgresql.cnpg.io
  kind: Cluster
  versions: [v1]
  fields:
    spec:
      {affinity: {nodeSelector, podAntiAffinityType, tolerations}, backup: {target, volumeSnapshot},
       bootstrap: {initdb: {database, encoding, localeCType, localeCollate, owner}, pg_basebackup: {database, owner},
                   recovery: {database, owner}},
       certificates, enablePDB, enableSuperuserAccess, env, externalClusters, failoverDelay, imageName,
       imagePullSecrets, inheritedMetadata: {annotations, labels}, instances, logLevel, managed: {roles},
       maxSyncReplicas, minSyncReplicas,
       monitoring: {customQueriesConfigMap: [{key, name}], customQueriesSecret: [{key, name}]},
       postgresql: {parameters: {"*"}, synchronous: {dataDurability, failoverQuorum}},
       primaryUpdateMethod, primaryUpdateStrategy,
       probes: {liveness: {isolationCheck: {connectionTimeout, enabled, requestTimeout}}}, replica,
       replicationSlots: {highAvailability: {enabled, slotPrefix}, synchronizeReplicas: {enabled}},
       superuserSecret: {name}, tablespaces: [{name, owner: {name}, storage: {size}}], walStorage}
    status:
      {certificates: {clientCASecret, expirations: {"*"}, replicationTLSSecret, serverAltDNSNames: [], serverCASecret,
                      serverTLSSecret},
       conditions: &conditions [{lastTransitionTime, message, reason, status, type}],
       configMapResourceVersion: {metrics: {"*"}}, currentPrimary, currentPrimaryFailingSinceTimestamp,
       danglingPVC: [], firstRecoverabilityPoint, firstRecoverabilityPointByMethod: {"*"}, healthyPVC: [], image,
       initializingPVC: [], instanceNames: [], instances, instancesReportedState: {"*": {ip, isPrimary, timeLineID}},
       instancesStatus: {"*": []}, jobCount, lastFailedBackup, lastSuccessfulBackup,
       lastSuccessfulBackupByMethod: {"*"}, latestGeneratedNode, operatorCertificateFingerprint,
       demotionToken, lastPromotionToken, switchReplicaClusterStatus: {inProgress}, tablespacesStatus,
       pgDataImageInfo: &image {extensions: [{dynamic_library_path: [], image: {reference}, name}], image, majorVersion},
       targetPgDataImageInfo: *image, pluginStatus: [{capabilities: [], name, version}],
       podSelectorRefs: [{ips: [], name}], topology: {instances: {"*": {"*"}}, nodesUsed, successfullyExtracted}, phase, phaseReason,
       poolerIntegrations: {pgBouncerIntegration: {secrets: []}}, pvcCount, readService, readyInstances,
       resizingPVC: [], unusablePVC: [],
       secretsResourceVersion: {applicationSecretVersion, clientCaSecretVersion, metrics: {"*"},
                                replicationSecretVersion, serverCaSecretVersion, serverSecretVersion,
                                superuserSecretVersion, barmanEndpointCA, externalClusterSecretVersion: {"*"},
                                managedRoleSecretVersion: {"*"}},
       selector, systemID, targetPrimary, targetPrimaryTimestamp, timelineID, writeService}

- group: postgresql.cnpg.io
  kind: Backup
  versions: [v1]
  fields:
    spec: {cluster: {name}, method, online, onlineConfiguration, pluginConfiguration, target}
    status: {backupId, backupLabelFile, backupName, beginLSN, beginWal, endLSN, endWal, error,
             instanceID: {ContainerID, podName, sessionID}, majorVersion, method, online, phase, reconciliationStartedAt,
             reconciliationTerminatedAt, snapshotBackupStatus: {elements: [{name, tablespaceName, type}]}, startedAt, stoppedAt,
             tablespaceMapFile}

- group: postgresql.cnpg.io
  kind: ScheduledBackup
  versions: [v1]
  fields:
    spec: {backupOwnerReference, cluster: {name}, immediate, method, online, onlineConfiguration, pluginConfiguration,
           schedule, suspend, target}
    status: {error, lastCheckTime, lastScheduleTime, nextScheduleTime}

- group: postgresql.cnpg.io
  kind: Pooler
  versions: [v1]
  fields:
    spec: {cluster: {name}, pgbouncer}
    status:
      {error, image, instances, phase, phaseReason,
       secrets: {clientCA: &secret {name, version}, clientTLS: *secret, pgBouncerSecrets: {authQuery: *secret},
                 serverCA: *secret, serverTLS: *secret}}

- group: postgresql.cnpg.io
  kind: Database
  versions: [v1]
  fields: &applied {spec: {cluster: {name}}, status: {applied, message, observedGeneration}}

- {group: postgresql.cnpg.io, kind: Publication, versions: [v1], fields: *applied}
- {group: postgresql.cnpg.io, kind: Subscription, versions: [v1], fields: *applied}
- {group: postgresql.cnpg.io, kind: ImageCatalog, versions: [v1], fields: &catalog {spec: {images}}}
- {group: postgresql.cnpg.io, kind: ClusterImageCatalog, versions: [v1], fields: *catalog}

- group: monitoring.coreos.com
  kind: PodMonitor
  versions: [v1]
  fields: {spec: {podMetricsEndpoints: [{port, scheme, tlsConfig: {ca: {secret: {key, name}}, insecureSkipVerify, serverName}}],
                  selector: {matchLabels: {"*"}}}}

- group: postgresql.cnpg.io
  kind: DatabaseRole
  versions: [v1]
  fields:
    spec: {clientCertificate, cluster: {name}, name, passwordSecret: {name}}
    status: {applied, clientCertificate: {expiration, message}, conditions: *conditions, message, observedGeneration}

- {group: postgresql.cnpg.io, kind: FailoverQuorum, versions: [v1], fields: {status}}

- group: snapshot.storage.k8s.io
  kind: VolumeSnapshot
  versions: [v1]
  fields:
    spec: {source: {persistentVolumeClaimName}, volumeSnapshotClassName}
    status: {boundVolumeSnapshotContentName, creationTime, error: {message}, readyToUse}

- kind: Pod
  versions: [v1]
  fields:
    spec: &pod
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {podAffinityTerm: {labelSelector: {matchExpressions: [{key, operator, values: []}]}, topologyKey}, weight}
      containers: &containers
        - command: []
          env: [{name, value, valueFrom: {secretKeyRef: {key, name, optional}}}]
          args: []
          image:
          resources: {limits: {"*"}, requests: {"*"}}
          restartPolicy:
          livenessProbe: &probe
            {failureThreshold, httpGet: {path, port, scheme}, periodSeconds, tcpSocket: {port}, timeoutSeconds}
          name:
          ports: [{containerPort, name, protocol}]
          readinessProbe: *probe
          securityContext: {allowPrivilegeEscalation, capabilities: {drop: []}, privileged, readOnlyRootFilesystem,
                            runAsNonRoot, seccompProfile: {type}}
          startupProbe: *probe
          volumeMounts: [{mountPath, name, readOnly, subPath}]
      hostname:
      initContainers: *containers
      nodeName:
      restartPolicy:
      securityContext: {fsGroup, runAsGroup, runAsNonRoot, runAsUser, seccompProfile: {type}}
      serviceAccountName:
      terminationGracePeriodSeconds:
      volumes:
        - {emptyDir: {medium}, image: {reference}, name, persistentVolumeClaim: {claimName},
           secret: {items: [{key, path}], secretName}}
    status:
      conditions: *conditions
      containerStatuses: [{containerID, lastState: &state {terminated: {exitCode}}, name, ready, state: *state}]
      phase:
      initContainerStatuses:
      podIP:
      podIPs:

- group: batch
  kind: Job
  versions: [v1]
  fields:
    spec: {backoffLimit, suspend, template: &template {metadata: {annotations: {"*"}, labels: {"*"}}, spec: *pod}}
    status: {conditions: *conditions, succeeded}

- group: apps
  kind: Deployment
  versions: [v1]
  fields:
    spec: {replicas, selector: {matchLabels: {"*"}}, strategy, template: *template}
    status: {replicas}

- kind: PersistentVolumeClaim
  versions: [v1]
  fields:
    spec: {accessModes: [], dataSource: {apiGroup, kind, name}, resources: {requests: {storage}}, storageClassName,
           volumeAttributesClassName}
    status: {conditions: *conditions, phase}

- group: policy
  kind: PodDisruptionBudget
  versions: [v1]
  fields: {spec: {minAvailable, selector: {matchLabels: {"*"}}}}

- group: rbac.authorization.k8s.io
  kind: Role
  versions: [v1]
  fields: {rules: [{apiGroups: [], resourceNames: [], resources: [], verbs: []}]}

- group: rbac.authorization.k8s.io
  kind: RoleBinding
  versions: [v1]
  fields: {roleRef: {apiGroup, kind, name}, subjects: [{kind, name, namespace}]}

- group: admissionregistration.k8s.io
  kind: MutatingWebhookConfiguration
  versions: [v1]
  fields: &webhooks {webhooks: [{clientConfig: {caBundle}, name}]}

- {group: admissionregistration.k8s.io, kind: ValidatingWebhookConfiguration, versions: [v1], fields: *webhooks}
- {group: coordination.k8s.io, kind: Lease, versions: [v1], fields: {spec: {renewTime}}}
- {kind: ConfigMap, versions: [v1], fields: {data: {"*"}}}
- {kind: Node, versions: [v1], fields: {spec: {taints, unschedulable}}}
- {kind: Secret, versions: [v1], fields: {data: {"*"}, type}}
- kind: Service
  versions: [v1]
  fields:
    spec: {clusterIP, loadBalancerClass, ports: [{name, nodePort, port, protocol, targetPort}], selector: {"*"}, type}
- {kind: ServiceAccount, versions: [v1], fields: {imagePullSecrets: [{name}]}}
