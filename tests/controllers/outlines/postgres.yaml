- group: postgresql.cnpg.io
  kind: Cluster
  versions: [v1]
  fields:
    spec:
      {affinity: {nodeSelector, podAntiAffinityType, tolerations}, backup: {target, volumeSnapshot},
       bootstrap: {initdb: {database, encoding, localeCType, localeCollate, owner}, pg_basebackup,
                   recovery: {database, owner, volumeSnapshots: {storage}}},
       certificates: {clientCASecret, replicationTLSSecret, serverAltDNSNames, serverCASecret, serverTLSSecret},
       enablePDB, enableSuperuserAccess, env, envFrom, failoverDelay, imageName, imagePullPolicy, imagePullSecrets,
       inheritedMetadata: {annotations, labels}, instances, logLevel, managed: {services: {disabledDefaultServices}},
       maxSyncReplicas, minSyncReplicas, monitoring: {customQueriesConfigMap, customQueriesSecret}, postgresGID,
       postgresUID, postgresql: {parameters: {"*"}, synchronous: {dataDurability, failoverQuorum}},
       primaryUpdateMethod, primaryUpdateStrategy, priorityClassName,
       probes: {liveness: {isolationCheck: {connectionTimeout, enabled, requestTimeout}}}, replica,
       replicationSlots: {highAvailability: {enabled, slotPrefix}, synchronizeReplicas: {enabled}}, resources,
       schedulerName, seccompProfile, serviceAccountName, startDelay, stopDelay,
       storage: {resizeInUseVolumes, size, storageClass}, superuserSecret: {name},
       tablespaces: [{name, owner: {name}}], topologySpreadConstraints}
    status:
      {certificates: {clientCASecret, expirations: {"*"}, replicationTLSSecret, serverAltDNSNames: [], serverCASecret,
                      serverTLSSecret},
       conditions: &conditions [{lastTransitionTime, message, reason, status, type}],
       configMapResourceVersion: {metrics: {"*"}}, currentPrimary, currentPrimaryFailingSinceTimestamp,
       danglingPVC: [], firstRecoverabilityPoint, firstRecoverabilityPointByMethod: {"*"}, healthyPVC: [], image,
       initializingPVC: [], instanceNames: [], instances, instancesReportedState: {"*": {ip, isPrimary, timeLineID}},
       instancesStatus: {"*": []}, jobCount, lastFailedBackup, lastSuccessfulBackup,
       lastSuccessfulBackupByMethod: {"*"}, latestGeneratedNode, operatorCertificateFingerprint,
       pgDataImageInfo: {image, majorVersion}, phase, phaseReason,
       poolerIntegrations: {pgBouncerIntegration: {secrets: []}}, pvcCount, readService, readyInstances,
       resizingPVC: [],
       secretsResourceVersion: {applicationSecretVersion, clientCaSecretVersion, metrics: {"*"},
                                replicationSecretVersion, serverCaSecretVersion, serverSecretVersion,
                                superuserSecretVersion},
       selector, systemID, targetPrimary, targetPrimaryTimestamp, timelineID, writeService}

- group: postgresql.cnpg.io
  kind: Backup
  versions: [v1]
  fields:
    spec: {cluster: {name}, method, online, onlineConfiguration, pluginConfiguration, target}
    status: {backupId, backupLabelFile, backupName, beginLSN, beginWal, endLSN, endWal, error,
             instanceID: {ContainerID, podName}, majorVersion, method, online, phase, reconciliationStartedAt,
             reconciliationTerminatedAt, snapshotBackupStatus: {elements: [{name, type}]}, startedAt, stoppedAt}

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
    spec: {cluster: {name}, deploymentStrategy, instances, pgbouncer: {image, paused}}
    status:
      {error, image, instances, phase, phaseReason,
       secrets: {clientCA: &secret {name, version}, clientTLS: *secret, pgBouncerSecrets: {authQuery: *secret},
                 serverCA: *secret}}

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
          image:
          livenessProbe: &probe
            {failureThreshold, httpGet: {path, port, scheme}, periodSeconds, tcpSocket: {port}, timeoutSeconds}
          name:
          ports: [{containerPort, name, protocol}]
          readinessProbe: *probe
          securityContext: {allowPrivilegeEscalation, capabilities: {drop: []}, privileged, readOnlyRootFilesystem,
                            runAsNonRoot, seccompProfile: {type}}
          startupProbe: *probe
          volumeMounts: [{mountPath, name}]
      hostname:
      initContainers: *containers
      nodeName:
      restartPolicy:
      securityContext: {fsGroup, runAsGroup, runAsNonRoot, runAsUser, seccompProfile: {type}}
      serviceAccountName:
      terminationGracePeriodSeconds:
      volumes: [{emptyDir: {medium}, name, persistentVolumeClaim: {claimName}, secret: {secretName}}]
    status:
      conditions: *conditions
      containerStatuses: [{containerID, lastState: &state {terminated: {exitCode}}, name, ready, state: *state}]
      phase:
      podIP:

- group: batch
  kind: Job
  versions: [v1]
  fields:
    spec: {template: &template {metadata: {annotations: {"*"}, labels: {"*"}}, spec: *pod}}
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
    spec: {accessModes: [], dataSource: {apiGroup, kind, name}, resources: {requests: {storage}}, storageClassName}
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
- {kind: ConfigMap, versions: [v1], fields: {}}
- {kind: Node, versions: [v1], fields: {spec: {taints, unschedulable}}}
- {kind: Secret, versions: [v1], fields: {data: {"*"}, type}}
- {kind: Service, versions: [v1], fields: {spec: {ports: [{name, port, protocol, targetPort}], selector: {"*"}, type}}}
- {kind: ServiceAccount, versions: [v1], fields: {imagePullSecrets: [{name}]}}
