# Objects on either side of each rule of upstream's webhooks. All pass the CRDs, so only a webhook can refuse them.
# A row is a merge patch of `base`, the spec. A pair is the object as it is stored, and then an update of it.
Cluster:
  base: {instances: 3, imageName: "pg:17.2", storage: {size: 1Gi}}
  invalid:
    name with a dot: {metadata.name: a.b}
    name that starts with a digit: {metadata.name: 1db}
    name of 51 characters: {metadata.name: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeef}

    image tagged latest: {imageName: "pg:latest"}
    image without a tag: {imageName: pg}
    image with a port and no tag: {imageName: "registry.example:5000/pg"}
    image by digest alone: {imageName: "pg@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
    image tag that is no version: {imageName: "pg:bookworm"}
    PostgreSQL 12: {imageName: "pg:12.9"}
    PostgreSQL 12 from a catalog: {imageName: null, imageCatalogRef: {apiGroup: postgresql.cnpg.io, kind: ImageCatalog, name: c, major: 12}}
    unknown pull policy: {imagePullPolicy: Sometimes}

    WAL segment size of 3: {bootstrap.initdb.walSegmentSize: 3}
    SQL Secret without a key: {bootstrap.initdb.postInitApplicationSQLRefs.secretRefs: [{name: s, key: ""}]}
    SQL ConfigMap without a name: {bootstrap.initdb.postInitApplicationSQLRefs.configMapRefs: [{name: "", key: k}]}
    initdb and recovery: {bootstrap: {initdb: {}, recovery: {backup: {name: b}}}}
    initdb and pg_basebackup: {bootstrap: {initdb: {}, pg_basebackup: {source: origin}}, externalClusters: &origin [{name: origin, connectionParameters: {host: origin}}]}
    initdb's owner without a database: {bootstrap.initdb: {owner: o, import: {type: monolith, databases: [a], source: &source {externalCluster: origin}}}}
    superuser's Secret without a name: {superuserSecret.name: ""}

    microservice of two databases: {bootstrap.initdb.import: {type: microservice, databases: [a, b], source: *source}}
    microservice of no database: {bootstrap.initdb.import: {type: microservice, databases: [], source: *source}}
    microservice with roles: {bootstrap.initdb.import: {type: microservice, databases: [a], roles: [r], source: *source}}
    microservice with a wildcard: {bootstrap.initdb.import: {type: microservice, databases: ["a*"], source: *source}}
    monolith of no database: {bootstrap.initdb.import: {type: monolith, databases: [], source: *source}}
    monolith with a wildcard among databases: {bootstrap.initdb.import: {type: monolith, databases: [a, "*"], source: *source}}
    monolith with a wildcard among roles: {bootstrap.initdb.import: {type: monolith, databases: [a], roles: [r, "*"], source: *source}}
    monolith with SQL afterwards: {bootstrap.initdb.import: {type: monolith, databases: [a], postImportApplicationSQL: [select 1], source: *source}}

    pg_basebackup from an unknown source: {bootstrap.pg_basebackup.source: elsewhere, externalClusters: *origin}
    recovery from an unknown source: {bootstrap.recovery.source: elsewhere}
    recovery from a snapshot and a Backup: {bootstrap.recovery: {backup: {name: b}, volumeSnapshots: {storage: &snapshot {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: s}}}}
    recovery from a snapshot with a backup ID: {bootstrap.recovery: {recoveryTarget: {backupID: x}, volumeSnapshots: {storage: *snapshot}}}
    recovery from a Secret: {bootstrap.recovery.volumeSnapshots.storage: {apiGroup: "", kind: Secret, name: s}}
    recovery from a snapshot without its group: {bootstrap.recovery.volumeSnapshots.storage: {apiGroup: "", kind: VolumeSnapshot, name: s}}
    WAL snapshot without WAL storage: {bootstrap.recovery.volumeSnapshots: {storage: *snapshot, walStorage: *snapshot}}
    WAL snapshot of another kind: {walStorage.size: 1Gi, bootstrap.recovery.volumeSnapshots: {storage: *snapshot, walStorage: {apiGroup: "", kind: Secret, name: s}}}
    two targets: {bootstrap.recovery.recoveryTarget: {targetLSN: 0/1, targetTime: "2026-01-01T00:00:00Z"}}
    targetImmediate false and another target: {bootstrap.recovery.recoveryTarget: {backupID: x, targetImmediate: false, targetLSN: 0/1}}
    target time in words: {bootstrap.recovery.recoveryTarget.targetTime: yesterday}
    target time on February 30: {bootstrap.recovery.recoveryTarget.targetTime: "2026-02-30T00:00:00Z"}
    target time with a zone's name: {bootstrap.recovery.recoveryTarget.targetTime: "2026-01-01 00:00:00 UTC"}
    target LSN without a slash: {bootstrap.recovery.recoveryTarget.targetLSN: "1234"}
    target LSN that is not hexadecimal: {bootstrap.recovery.recoveryTarget.targetLSN: 0/XYZ}
    target XID of 33 bits: {bootstrap.recovery.recoveryTarget: {backupID: x, targetXID: "4294967296"}}
    negative target XID: {bootstrap.recovery.recoveryTarget: {backupID: x, targetXID: "-1"}}
    target name of 64 bytes: {bootstrap.recovery.recoveryTarget: {backupID: x, targetName: aaaaaaaabbbbbbbbccccccccddddddddeeeeeeeeffffffffgggggggghhhhhhhh}}
    target name with a line break: {bootstrap.recovery.recoveryTarget: {backupID: x, targetName: "a\nb"}}
    target name without a backup ID: {bootstrap.recovery.recoveryTarget.targetName: before}
    target XID without a backup ID: {bootstrap.recovery.recoveryTarget.targetXID: "7"}
    targetImmediate without a backup ID: {bootstrap.recovery.recoveryTarget.targetImmediate: true}
    targetImmediate false without a backup ID: {bootstrap.recovery.recoveryTarget.targetImmediate: false}
    timeline 0: {bootstrap.recovery.recoveryTarget.targetTLI: "0"}
    timeline current: {bootstrap.recovery.recoveryTarget.targetTLI: current}

    external cluster with no way to it: {externalClusters: [{name: origin}]}
    external clusters of one name: {externalClusters: [{name: a, connectionParameters: {host: a}}, {name: a, connectionParameters: {host: b}}]}
    external cluster with a slash: {externalClusters: [{name: a/b, connectionParameters: {host: a}}]}
    external cluster named two dots: {externalClusters: [{name: "..", connectionParameters: {host: a}}]}
    external key with a backslash: {externalClusters: [{name: a, connectionParameters: {host: a}, sslKey: {name: s, key: 'a\b'}}]}
    external authority named a dot: {externalClusters: [{name: a, connectionParameters: {host: a}, sslRootCert: {name: ".", key: k}}]}

    replica made by initdb: {replica: {enabled: true, source: origin}, externalClusters: *origin}
    replica of an unknown source: {replica: {enabled: false, source: elsewhere}}
    replica both enabled and with a primary: {replica: {enabled: false, primary: origin, source: origin}, externalClusters: *origin}
    replica with an unknown self: {replica: {self: me, primary: origin, source: origin}, bootstrap.pg_basebackup.source: origin, externalClusters: *origin}
    replica with an unknown primary: {replica: {primary: other, source: origin}, bootstrap.pg_basebackup.source: origin, externalClusters: *origin}
    promotion token that is not base64: {replica: {enabled: false, source: origin, promotionToken: "?"}, externalClusters: *origin}
    promotion token that is empty JSON: {replica: {enabled: false, source: origin, promotionToken: e30=}, externalClusters: *origin}
    promotion token on a replica: {replica: {enabled: true, source: origin, promotionToken: &token eyJsYXRlc3RDaGVja3BvaW50VGltZWxpbmVJRCI6IjEiLCJyZWRvV2FsRmlsZSI6IjEiLCJkYXRhYmFzZVN5c3RlbUlkZW50aWZpZXIiOiIxIiwibGF0ZXN0Q2hlY2twb2ludFJFRE9Mb2NhdGlvbiI6IjAvMSIsInRpbWVPZkxhdGVzdENoZWNrcG9pbnQiOiIxIiwib3BlcmF0b3JWZXJzaW9uIjoiMSJ9}, bootstrap.pg_basebackup.source: origin, externalClusters: *origin}
    promotion token with a delay: {replica: {enabled: false, source: origin, promotionToken: *token, minApplyDelay: 1h}, externalClusters: *origin}

    server certificate without its CA: {certificates.serverTLSSecret: s}
    server certificate with more names: {certificates: {serverTLSSecret: s, serverCASecret: c, serverAltDNSNames: [a]}}
    replication certificate without its CA: {certificates.replicationTLSSecret: r}

    supervised single instance: {instances: 1, primaryUpdateStrategy: supervised}
    as many synchronous replicas as instances: {maxSyncReplicas: 3}
    minSyncReplicas above the maximum: {minSyncReplicas: 2, maxSyncReplicas: 1}
    both forms of synchronous replication: {maxSyncReplicas: 1, postgresql.synchronous: {method: any, number: 1}}
    synchronous number of all instances: {postgresql.synchronous: {method: any, number: 3}}
    synchronous number of all instances and names: {postgresql.synchronous: {method: first, number: 4, standbyNamesPre: [a]}}
    failover quorum that outside names can meet: {postgresql.synchronous: {method: any, number: 1, failoverQuorum: true, standbyNamesPost: [a]}}
    failover quorum annotation without synchronous: {metadata.annotations: {alpha.cnpg.io/failoverQuorum: "true"}}
    failover quorum annotation that is no boolean: {metadata.annotations: {alpha.cnpg.io/failoverQuorum: maybe}}
    election constraint without labels: {postgresql.syncReplicaElectionConstraint.enabled: true}

    storage without a size: {storage.size: null}
    storage size that is no quantity: {storage.size: 1GB}
    storage template that asks for nothing: {storage: {size: null, pvcTemplate: {resources: {requests: {storage: "0"}}}}}
    WAL storage without a size: {walStorage: {}}
    WAL storage size that is no quantity: {walStorage.size: big}
    two kinds of ephemeral volume: {ephemeralVolumeSource: {}, ephemeralVolumesSizeLimit.temporaryData: 1Gi}
    tablespace without a size: {tablespaces: [{name: a, storage: {}}]}
    tablespaces that differ in case: {tablespaces: [{name: a, storage: &small {size: 1Gi}}, {name: A, storage: *small}]}
    tablespaces with one volume name: {tablespaces: [{name: a_b, storage: *small}, {name: a$b, storage: *small}]}
    tablespace named pg_: {tablespaces: [{name: pg_mine, storage: *small}]}
    tablespace with a hyphen: {tablespaces: [{name: a-b, storage: *small}]}
    tablespace of 64 characters: {tablespaces: [{name: aaaaaaaabbbbbbbbccccccccddddddddeeeeeeeeffffffffgggggggghhhhhhhh, storage: *small}]}
    snapshot class for an unknown tablespace: {backup.volumeSnapshot.tablespaceClassName: {a: fast}}

    unknown anti-affinity: {affinity.podAntiAffinityType: strict}
    toleration with a bad key: {affinity.tolerations: [{key: "a b", operator: Exists}]}
    toleration with no key: {affinity.tolerations: [{operator: Equal, value: v}]}
    toleration with a bad value: {affinity.tolerations: [{key: k, value: "a b"}]}
    toleration of existence with a value: {affinity.tolerations: [{key: k, operator: Exists, value: v}]}
    toleration with an unknown operator: {affinity.tolerations: [{key: k, operator: In}]}
    toleration with an unknown effect: {affinity.tolerations: [{key: k, effect: Never}]}
    toleration with seconds and no eviction: {affinity.tolerations: [{key: k, effect: NoSchedule, tolerationSeconds: 0}]}

    object store without credentials: {backup.barmanObjectStore: {destinationPath: "s3://b"}}
    object store with two credentials: {backup.barmanObjectStore: {destinationPath: "s3://b", s3Credentials: {inheritFromIAMRole: true}, googleCredentials: {gkeEnvironment: true}}}
    S3 without a method: {backup.barmanObjectStore: {destinationPath: "s3://b", s3Credentials: {}}}
    S3 with half a key: {backup.barmanObjectStore: {destinationPath: "s3://b", s3Credentials: {accessKeyId: &key {name: s, key: k}}}}
    S3 with a key and a role: {backup.barmanObjectStore: {destinationPath: "s3://b", s3Credentials: {accessKeyId: *key, secretAccessKey: *key, inheritFromIAMRole: true}}}
    Azure without a method: {backup.barmanObjectStore: {destinationPath: "https://b", azureCredentials: {storageAccount: *key}}}
    Azure with two methods: {backup.barmanObjectStore: {destinationPath: "https://b", azureCredentials: {inheritFromAzureAD: true, useDefaultAzureCredentials: true}}}
    Azure with a connection string and an account: {backup.barmanObjectStore: {destinationPath: "https://b", azureCredentials: {connectionString: *key, storageAccount: *key}}}
    Azure with a key and no account: {backup.barmanObjectStore: {destinationPath: "https://b", azureCredentials: {storageKey: *key}}}
    Google without a method: {backup.barmanObjectStore: {destinationPath: "gs://b", googleCredentials: {}}}
    Google with two methods: {backup.barmanObjectStore: {destinationPath: "gs://b", googleCredentials: {gkeEnvironment: true, applicationCredentials: *key}}}
    two archiving plugins: {plugins: [{name: a, isWALArchiver: true}, {name: b, isWALArchiver: true}]}
    archiving plugin and an object store: {plugins: [{name: a, isWALArchiver: true}], backup.barmanObjectStore: &store {destinationPath: "s3://b", s3Credentials: {inheritFromIAMRole: true}}}

    parameter with a space: {postgresql.parameters: {"work mem": 4MB}}
    parameter with two dots: {postgresql.parameters: {a.b.c: "1"}}
    fixed port: {postgresql.parameters: {port: "5433"}}
    fixed archive_command: {postgresql.parameters: {archive_command: "true"}}
    fixed log_destination: {postgresql.parameters: {log_destination: stderr}}
    fixed shared_preload_libraries: {postgresql.parameters: {shared_preload_libraries: pgaudit}}
    fixed temp_tablespaces: {postgresql.parameters: {temp_tablespaces: a}}
    unknown wal_level: {postgresql.parameters: {wal_level: archive}}
    minimal wal_level with an archive: {instances: 1, postgresql.parameters: {wal_level: minimal, max_wal_senders: "0"}}
    minimal wal_level with standbys: {metadata.annotations: &unarchived {cnpg.io/skipWalArchiving: enabled}, postgresql.parameters: {wal_level: minimal, max_wal_senders: "0"}}
    minimal wal_level with senders: {metadata.annotations: *unarchived, instances: 1, postgresql.parameters: {wal_level: minimal}}
    shared_buffers in Kubernetes' units: {postgresql.parameters: {shared_buffers: 1Gi}}
    hot_standby_feedback that is no boolean: {postgresql.parameters: {hot_standby_feedback: maybe}}
    sync_replication_slots that is no boolean: {postgresql.parameters: {sync_replication_slots: ""}}
    wal_log_hints off with standbys: {postgresql.parameters: {wal_log_hints: "off"}}
    min_wal_size that is no size: {postgresql.parameters: {min_wal_size: small}}
    min_wal_size at the default maximum: {postgresql.parameters: {min_wal_size: 1GB}}
    max_wal_size below the default minimum: {postgresql.parameters: {max_wal_size: "64"}}
    max_wal_size that fills its volume: {walStorage.size: 2Gi, postgresql.parameters: {max_wal_size: 2GB}}
    min_wal_size that fills its volume: {walStorage.pvcTemplate.resources.requests.storage: 100Mi, postgresql.parameters: {min_wal_size: 100MB}}
    LDAP without a server: {postgresql.ldap.port: 389}
    LDAP with two ways to bind: {postgresql.ldap: {server: l, bindAsAuth: {prefix: p}, bindSearchAuth: {baseDN: b}}}

    unclosed pattern of slots: {replicationSlots.synchronizeReplicas: {enabled: true, excludePatterns: ["(a"]}}
    pattern of slots that looks ahead: {replicationSlots.synchronizeReplicas: {enabled: true, excludePatterns: ["a(?=b)"]}}
    pattern of slots that refers back: {replicationSlots.synchronizeReplicas: {enabled: true, excludePatterns: ['(a)\1']}}
    logical slots on 16: {imageName: "pg:16.1", replicationSlots.highAvailability.synchronizeLogicalDecoding: true}
    logical slots without feedback: {replicationSlots.highAvailability.synchronizeLogicalDecoding: true, postgresql.parameters: {sync_replication_slots: "on"}}
    logical slots without synchronization: {replicationSlots.highAvailability.synchronizeLogicalDecoding: true, postgresql.parameters: {hot_standby_feedback: "on"}}
    pg_failover_slots without feedback: {postgresql.parameters: {pg_failover_slots.drop_extra_slots: "on"}}
    pg_failover_slots without slots: {replicationSlots.highAvailability.enabled: false, postgresql.parameters: {pg_failover_slots.drop_extra_slots: "on", hot_standby_feedback: "on"}}

    variable that starts with PG: {env: [{name: pgport, value: "1"}]}
    variable that starts with CNPG_: {env: [{name: CNPG_X, value: "1"}]}
    variable NAMESPACE: {env: [{name: NAMESPACE, value: "1"}]}
    CPU above its limit: {resources: {requests: {cpu: "2"}, limits: {cpu: 1500m}}}
    memory above its limit: {resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}}
    ephemeral storage above its limit: {resources: {requests: {ephemeral-storage: 2Gi}, limits: {ephemeral-storage: 1Gi}}}
    memory below shared_buffers: {resources.requests.memory: 128Mi, postgresql.parameters: {shared_buffers: 256MB}}
    huge pages alone: {resources.limits.hugepages-2Mi: 100Mi}
    huge pages below their limit: {resources: {requests: {cpu: "1", hugepages-2Mi: 50Mi}, limits: {hugepages-2Mi: 100Mi}}}
    Lease no longer than its deadline: {primaryLease.leaseDurationSeconds: 10}
    Lease deadline too close to its retries: {primaryLease: {renewDeadlineSeconds: 6, retryPeriodSeconds: 5}}
    account both named and templated: {serviceAccountName: mine, serviceAccountTemplate.metadata.labels: {a: b}}

    disabled rw Service: {managed.services.disabledDefaultServices: [rw]}
    Service named as a default one: {managed.services.additional: [{selectorType: r, serviceTemplate: {metadata: {name: db-any}}}]}
    Service without a name: {managed.services.additional: [{selectorType: r, serviceTemplate: {spec: {type: NodePort}}}]}
    Service with a selector: {managed.services.additional: [{selectorType: r, serviceTemplate: {metadata: {name: s}, spec: {selector: {a: b}}}}]}
    Services of one name: {managed.services.additional: [{selectorType: r, serviceTemplate: {metadata: {name: s}}}, {selectorType: ro, serviceTemplate: {metadata: {name: s}}}]}
    roles of one name: {managed.roles: [{name: a}, {name: a}]}
    role with a limit of -2: {managed.roles: [{name: a, connectionLimit: -2}]}
    role postgres: {managed.roles: [{name: postgres}]}
    role streaming_replica: {managed.roles: [{name: streaming_replica}]}
    role named cnpg_: {managed.roles: [{name: cnpg_mine}]}
    role named pg_: {managed.roles: [{name: pg_mine}]}
    role with a disabled password: {managed.roles: [{name: a, disablePassword: true, passwordSecret: {name: s}}]}

    extensions with one volume name: {postgresql.extensions: [{name: a_b, image: &image {reference: e}}, {name: a-b, image: *image}]}
    extension without an image: {postgresql.extensions: [{name: a}]}
    extension with an empty path: {postgresql.extensions: [{name: a, image: *image, bin_path: [""]}]}
    extension with a path twice: {postgresql.extensions: [{name: a, image: *image, ld_library_path: [lib, lib]}]}
    extension with a path that leaves it: {postgresql.extensions: [{name: a, image: *image, dynamic_library_path: [lib/../../x]}]}
    extension with a path that starts with dots: {postgresql.extensions: [{name: a, image: *image, extension_control_path: [..share]}]}
    extension with a reserved variable: {postgresql.extensions: [{name: a, image: *image, env: [{name: PGDATA, value: x}]}]}
    extension with PATH: {postgresql.extensions: [{name: a, image: *image, env: [{name: PATH, value: x}]}]}
    extension with an unknown placeholder: {postgresql.extensions: [{name: a, image: *image, env: [{name: A, value: "${home}"}]}]}

    pg_hba with an unknown selector: {postgresql.pg_hba: ["host all all ${podselector:apps} md5"]}
    pg_hba with an unknown descriptor: {postgresql.pg_hba: ["host all all ${node:apps} md5"]}
    pg_hba with two selectors: {podSelectorRefs: &apps [{name: apps, selector: {}}], postgresql.pg_hba: ["host all ${podselector:apps} ${podselector:apps} md5"]}
    selector with a bad label: {podSelectorRefs: [{name: apps, selector: {matchLabels: {a: "b c"}}}]}
    selector with In and no values: {podSelectorRefs: [{name: apps, selector: {matchExpressions: [{key: a, operator: In}]}}]}
    selector with Exists and values: {podSelectorRefs: [{name: apps, selector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}}]}
    selector with an unknown operator: {podSelectorRefs: [{name: apps, selector: {matchExpressions: [{key: a, operator: Like}]}}]}

    hibernation that is neither on nor off: {metadata.annotations: {cnpg.io/hibernation: "true"}}
    empty hibernation: {metadata.annotations: {cnpg.io/hibernation: ""}}
    Pod patch that is no JSON: {metadata.annotations: {cnpg.io/podPatch: "{"}}
    Pod patch that does not apply: {metadata.annotations: {cnpg.io/podPatch: '[{"op": "remove", "path": "/spec/nothing"}]'}}
    pinger without enabled: {metadata.annotations: {alpha.cnpg.io/livenessPinger: "{}"}}

    storage shrinks: [{}, {storage.size: 1G}]
    storage shrinks through its template: [{}, {storage: {size: null, pvcTemplate: {resources: {requests: {storage: 1Mi}}}}}]
    WAL storage shrinks: [{walStorage.size: 2Gi}, {walStorage.size: 1Gi}]
    WAL storage goes: [{walStorage.size: 2Gi}, {walStorage: null}]
    tablespaces go: [{tablespaces: [{name: a, storage: *small}]}, {tablespaces: null}]
    a tablespace is renamed: [{tablespaces: [{name: a, storage: *small}]}, {tablespaces: [{name: b, storage: *small}]}]
    a tablespace shrinks: [{tablespaces: [{name: a, storage: *small}]}, {tablespaces: [{name: a, storage: {size: 1Mi}}]}]
    user ID changes: [{}, {postgresUID: 27}]
    group ID changes: [{}, {postgresGID: 27}]
    slot prefix changes: [{}, {replicationSlots.highAvailability.slotPrefix: mine_}]
    image and parameters change under switchover: [{primaryUpdateMethod: switchover}, {imageName: "pg:17.3", postgresql.parameters: {work_mem: 8MB}}]
    major version falls: [{status.pgDataImageInfo: &on17 {image: "pg:17.2", majorVersion: 17}}, {imageName: "pg:16.4"}]
    major version rises to 15: [{imageName: "pg:14.1", status.pgDataImageInfo: {image: "pg:14.1", majorVersion: 14}}, {imageName: "pg:15.1"}]
    wal_level becomes minimal: [{metadata.annotations: *unarchived, instances: 1}, {postgresql.parameters: {wal_level: minimal, max_wal_senders: "0"}}]
    promotion during a demotion: [{replica: {enabled: true, source: origin}, bootstrap.pg_basebackup.source: origin, externalClusters: *origin, status.switchReplicaClusterStatus.inProgress: true}, {replica.enabled: false}]

  valid:
    nothing but the base: {}
    no image: {imageName: null}
    name of 50 characters: {metadata.name: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeee}
    image with a tag and a digest: {imageName: "registry.example:5000/pg:13-bookworm@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
    image of a beta: {imageName: "pg:19beta1"}
    image from a catalog: {imageName: null, imageCatalogRef: &catalog {apiGroup: postgresql.cnpg.io, kind: ImageCatalog, name: c, major: 16}}
    empty strings: {imageName: "", imagePullPolicy: "", affinity.podAntiAffinityType: "", bootstrap.initdb: {database: "", owner: "", encoding: ""}}
    empty sections: {bootstrap: {}, backup: {}, monitoring: {}, probes: {}, managed: {}, certificates: {}, replicationSlots: {}, postgresql: {}}
    storage of size 0: {storage.size: "0"}
    storage by template: {storage: {size: null, pvcTemplate: {resources: {requests: {storage: 1024Mi}}}}}
    quantities in other spellings: {resources: {requests: {cpu: "0.5", memory: 1024Mi}, limits: {cpu: 1000m, memory: "2147483648"}}}
    durations in other spellings: {monitoring.metricsQueriesTTL: 90s}
    no anti-affinity: {affinity.enablePodAntiAffinity: false}
    a database without an owner: {bootstrap.initdb.database: shop}
    an owner without a database: {bootstrap.initdb.owner: shopkeeper}
    a locale: {bootstrap.initdb.locale: en_US.utf8}
    WAL segment size of 64: {bootstrap.initdb.walSegmentSize: 64}
    monolith of everything: {bootstrap.initdb.import: {type: monolith, databases: ["*"], roles: ["*"], source: *source}, externalClusters: *origin}
    monolith with a tablespace: {tablespaces: [{name: a, storage: *small}], bootstrap.initdb.import: {type: monolith, databases: [a], source: *source}, externalClusters: *origin}
    import from an unknown source: {bootstrap.initdb.import: {type: microservice, databases: [a], source: *source}}
    tablespace of a recovered database: {tablespaces: [{name: _A$1, storage: *small}], bootstrap.recovery: {database: shop, backup: {name: b}}}
    tablespace with an owner: {tablespaces: [{name: a, owner: {name: o}, storage: *small}, {name: b, owner: {}, storage: *small}]}
    pg_basebackup: {bootstrap.pg_basebackup: {source: origin, database: shop}, externalClusters: *origin}
    recovery from nothing: {bootstrap.recovery: {}}
    recovery from a claim: {bootstrap.recovery.volumeSnapshots.storage: {apiGroup: "", kind: PersistentVolumeClaim, name: c}}
    recovery from a snapshot to a name: {bootstrap.recovery: {volumeSnapshots: {storage: *snapshot}, recoveryTarget: {targetName: before}}}
    target time as PostgreSQL prints it: {bootstrap.recovery: {backup: &backup {name: b}, recoveryTarget: {targetTime: "2026-01-01 10:00:00.123456+02"}}}
    target time with an offset in minutes: {bootstrap.recovery: {backup: *backup, recoveryTarget: {targetTime: "2026-01-01 10:00:00+05:30"}}}
    target time without a time: {bootstrap.recovery: {backup: *backup, recoveryTarget: {targetTime: "2026-01-01"}}}
    target time without a zone: {bootstrap.recovery: {backup: *backup, recoveryTarget: {targetTime: "2026-01-01T10:00:00"}}}
    target time with a space and no zone: {bootstrap.recovery: {backup: *backup, recoveryTarget: {targetTime: "2026-01-01 10:00:00"}}}
    target LSN on the latest timeline: {bootstrap.recovery: {backup: *backup, recoveryTarget: {targetLSN: a/FF, targetTLI: latest}}}
    highest target XID: {bootstrap.recovery: {backup: *backup, recoveryTarget: {backupID: x, targetXID: "4294967295", targetTLI: "2"}}}
    replica: {replica: {enabled: true, source: origin, minApplyDelay: 8h}, bootstrap.pg_basebackup.source: origin, externalClusters: *origin}
    primary of a distributed topology: {replica: {self: origin, primary: origin, source: origin}, externalClusters: *origin}
    promotion token: {replica: {enabled: false, source: origin, promotionToken: *token}, externalClusters: *origin}
    synchronous with outside names: {postgresql.synchronous: {method: first, number: 3, standbyNamesPre: [a]}}
    failover quorum: {postgresql.synchronous: {method: any, number: 2, failoverQuorum: true, standbyNamesPost: [a]}}
    failover quorum by annotation: {metadata.annotations: {alpha.cnpg.io/failoverQuorum: "true"}, postgresql.synchronous: {method: any, number: 1}}
    pinger by annotation: {metadata.annotations: {alpha.cnpg.io/livenessPinger: '{"enabled": false, "requestTimeout": 5}'}}
    isolation check off: {probes.liveness.isolationCheck.enabled: false}
    archive_mode off: {postgresql.parameters: {archive_mode: "off"}}
    no archive: {metadata.annotations: *unarchived}
    minimal wal_level: {metadata.annotations: *unarchived, instances: 1, postgresql.parameters: {wal_level: minimal, max_wal_senders: "0"}}
    fixed parameters at their values: {postgresql.parameters: {log_destination: csvlog, shared_preload_libraries: ""}}
    parameters of extensions: {postgresql.parameters: {pg_stat_statements.max: "1000", pgaudit.log: all, auto_explain.log_min_duration: 1s}}
    ALTER SYSTEM: {postgresql.enableAlterSystem: true}
    sizes without units: {postgresql.parameters: {shared_buffers: "128", max_wal_size: "2048", min_wal_size: 81920 kB}}
    wal_log_hints off alone: {instances: 1, postgresql.parameters: {wal_log_hints: "no"}}
    WAL volume below the default max_wal_size: {walStorage.size: 64Mi}
    shared_buffers in huge pages: {resources: {requests: {memory: 128Mi}, limits: {hugepages-2Mi: 512Mi}}, postgresql.parameters: {shared_buffers: 256MB}}
    limit of zero: {resources: {requests: {cpu: "1"}, limits: {cpu: "0"}}}
    other resource above its limit: {resources: {requests: {example.com/gpu: "2"}, limits: {example.com/gpu: "1"}}}
    pattern of slots with flags: {replicationSlots.synchronizeReplicas: {enabled: true, excludePatterns: ['(?i)^(?P<x>\pL+)\z']}}
    bad pattern with slots off: {replicationSlots: {highAvailability: {enabled: false}, synchronizeReplicas: {enabled: false, excludePatterns: ["(a"]}}}
    logical slots: {replicationSlots.highAvailability.synchronizeLogicalDecoding: true, postgresql.parameters: {hot_standby_feedback: "on", sync_replication_slots: "yes"}}
    logical slots by pg_failover_slots: {imageName: "pg:16.1", replicationSlots.highAvailability.synchronizeLogicalDecoding: true, postgresql.parameters: {hot_standby_feedback: "1", pg_failover_slots.drop_extra_slots: "on"}}
    no default queries: {monitoring.disableDefaultQueries: true}
    own queries: {monitoring.customQueriesConfigMap: [*key]}
    default queries named last: {monitoring.customQueriesConfigMap: [*key, {name: cnpg-default-monitoring, key: other}]}
    disabled archiving plugin and an object store: {plugins: [{name: a, isWALArchiver: true, enabled: false}], backup.barmanObjectStore: *store}
    retention without an object store: {backup.retentionPolicy: 4w}
    external store without credentials: {externalClusters: [{name: a, barmanObjectStore: {destinationPath: "s3://b"}}]}
    extension from a catalog: {imageName: null, imageCatalogRef: *catalog, postgresql.extensions: [{name: a}]}
    extension with an escaped placeholder: {postgresql.extensions: [{name: a, image: *image, env: [{name: A, value: "${image_root}/$${home}"}], bin_path: [a/../b]}]}
    pg_hba with a selector: {podSelectorRefs: *apps, postgresql.pg_hba: ["host all all ${podselector:apps} md5"]}
    role with false values: {managed.roles: [{name: a, login: false, inherit: false, connectionLimit: 0, validUntil: "2030-01-01T01:00:00+01:00"}]}
    delays of zero: {startDelay: 0, stopDelay: 0, switchoverDelay: 0, smartShutdownTimeout: 0}
    user ID of zero: {postgresUID: 0, postgresGID: 0}
    hibernation off: {metadata.annotations: {cnpg.io/hibernation: "off"}}
    validation disabled: {metadata.annotations: {cnpg.io/validation: disabled}}
    Pod patch: {metadata.annotations: {cnpg.io/podPatch: '[{"op": "add", "path": "/spec/hostUsers", "value": false}]'}}

    storage grows: [{}, {storage.size: 2G}]
    WAL storage comes: [{}, {walStorage.size: 1Gi}]
    a tablespace comes first: [{tablespaces: [{name: a, storage: *small}]}, {tablespaces: [{name: b, storage: *small}, {name: a, storage: *small}]}]
    slots section goes: [{}, {replicationSlots: null}]
    slot prefix changes with slots off: [{replicationSlots.highAvailability.enabled: false}, {replicationSlots.highAvailability.slotPrefix: mine_}]
    image and parameters change under restart: [{}, {imageName: "pg:17.3", postgresql.parameters: {work_mem: 8MB}}]
    major version rises: [{status.pgDataImageInfo: *on17}, {imageName: "pg:18.1"}]
    demotion: [{externalClusters: *origin}, {replica: {enabled: true, source: origin}}]
    promotion: [{replica: {enabled: true, source: origin}, bootstrap.pg_basebackup.source: origin, externalClusters: *origin}, {replica.enabled: false}]

Pooler:
  base: {cluster: {name: shop}, pgbouncer: {}}
  invalid:
    no Cluster: {cluster.name: ""}
    its Cluster's name: {cluster.name: db}
    reserved parameter: {pgbouncer.parameters: {listen_port: "1"}}
    query without a Secret: {pgbouncer.authQuery: select 1}
    Secret without a query: {pgbouncer.authQuerySecret.name: s}
    certificate without a query: {pgbouncer.serverTLSSecret.name: s}
    monitored over TLS without a certificate: {monitoring: {enablePodMonitor: true, tls: {enabled: true}}}
  valid:
    nothing but the base: {}
    parameters: {pgbouncer.parameters: {max_client_conn: "10", max_prepared_statements: "5", server_tls_sslmode: require}}
    query with a certificate: {pgbouncer: {authQuery: select 1, serverTLSSecret: {name: s}}}
    TLS without a PodMonitor: {monitoring.tls.enabled: true}

Backup:
  base: {cluster: {name: shop}}
  invalid:
    online to an object store: {online: true}
    offline to an object store: {online: false}
    online settings for an object store: {onlineConfiguration: {}}
    plugin without a configuration: {method: plugin}
    plugin without a name: {method: plugin, pluginConfiguration.name: ""}
    deadline that is no integer: {metadata.annotations: {cnpg.io/volumeSnapshotDeadline: 10m}}
  valid:
    nothing but the base: {}
    offline snapshot: {method: volumeSnapshot, online: false, metadata.annotations: {cnpg.io/volumeSnapshotDeadline: "5"}}
    online by plugin: {method: plugin, online: true, pluginConfiguration.name: p}

ScheduledBackup:
  base: {cluster: {name: shop}, schedule: "0 0 3 * * *"}
  invalid:
    four fields: {schedule: "0 0 3 *"}
    hour 24: {schedule: "0 0 24 * * *"}
    Sunday as 7: {schedule: "0 0 3 * * 7"}
    unknown descriptor: {schedule: "@sometimes"}
    online to an object store: {online: true}
    online settings for an object store: {onlineConfiguration: {}}
  valid:
    nothing but the base: {}
    five fields: {schedule: "0 3 * * *"}
    an interval: {schedule: "@every 90m"}
    plugin without a configuration: {method: plugin}
