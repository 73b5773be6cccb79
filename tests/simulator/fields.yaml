# The fields that the controllers read and that the stand-ins in deploy/examples/crds leave open. The simulator merges
# these parts of CRDs into those.
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: AzureManagedMachinePool}
  versions:
    - name: v1beta1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              required: [mode, sku]
              properties:
                additionalTags: &texts {type: object, additionalProperties: &text {type: string}}
                asoManagedClustersAgentPoolPatches:
                  type: array
                  items: {enum: ['{"spec": {"osSKU": "Ubuntu"}}', "spec: {count: null}", "metadata: {labels: {a: b}}", "{"]}
                availabilityZones: &list {type: array, items: *text}
                enableEncryptionAtHost: &flag {type: boolean}
                enableFIPS: *flag
                enableNodePublicIP: *flag
                enableUltraSSD: *flag
                kubeletConfig:
                  type: object
                  properties: {allowedUnsafeSysctls: *list, failSwapOn: *flag, podMaxPids: &number {type: integer}}
                kubeletDiskType: {enum: [OS, Temporary]}
                linuxOSConfig:
                  type: object
                  properties:
                    swapFileSizeMB: *number
                    sysctls: {type: object, properties: {netIpv4TCPTwReuse: *flag, vmSwappiness: *number}}
                maxPods: *number
                mode: {enum: [System, User]}
                name: *text
                nodeLabels: *texts
                nodePublicIPPrefixID: *text
                osDiskSizeGB: *number
                osType: {enum: [Linux, Windows]}
                providerIDList: *list
                scaleSetPriority: {enum: [Regular, Spot]}
                scaling: {type: object, properties: {maxSize: *number, minSize: *number}}
                sku: *text
                spotMaxPrice: {x-kubernetes-int-or-string: true}
                subnetName: *text
                taints:
                  type: array
                  items: {type: object, properties: {effect: {enum: [NoSchedule, NoExecute]}, key: *text, value: *text}}
---
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: AzureManagedControlPlane}
  versions:
    - name: v1beta1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                enablePreviewFeatures: {type: boolean}
                nodeResourceGroupName: &text {type: string}
                resourceGroupName: *text
                subscriptionID: *text
                virtualNetwork:
                  type: object
                  properties: {name: *text, resourceGroup: *text, subnet: {type: object, properties: {name: *text}}}
---
spec:
  group: cluster.x-k8s.io
  names: {kind: MachinePool}
  versions:
    - name: v1beta1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                replicas: {type: integer, minimum: 0}
                template: {type: object, properties: {spec: {type: object, properties: {version: {type: string}}}}}
---
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: VSphereCluster}
  versions:
    - name: v1beta1
      schema: &schema
        openAPIV3Schema:
          properties:
            spec:
              properties:
                identityRef:
                  type: object
                  required: [kind, name]
                  properties: {kind: {enum: [Secret, VSphereClusterIdentity]}, name: &text {type: string}}
                server: *text
                thumbprint: *text
    - {name: v1beta2, schema: *schema}
---
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: VSphereClusterIdentity}
  versions:
    - name: v1beta1
      schema: &schema
        openAPIV3Schema:
          properties:
            spec:
              properties:
                secretName: &text {type: string}
                allowedNamespaces:
                  type: object
                  properties:
                    selector:
                      type: object
                      properties:
                        matchLabels: {type: object, additionalProperties: *text}
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              {key: *text, operator: {enum: [In, NotIn, Exists, a]}, values: {type: array, items: *text}}
    - {name: v1beta2, schema: *schema}
---
spec:
  group: core.openstack.org
  names: {kind: OpenStackControlPlane}
  versions:
    - name: v1beta1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                applicationCredential: &switch {type: object, properties: {enabled: &flag {type: boolean}}}
                messagingBus: &bus {type: object, properties: {cluster: &text {type: string}}}
                nodeSelector: &texts {type: object, additionalProperties: *text}
                notificationsBus: *bus
                secret: *text
                storageClass: *text
                tls: {type: object, properties: {ingress: *switch, podLevel: *switch}}
                topologyRef: {type: object, properties: {name: *text}}
                telemetry:
                  type: object
                  properties:
                    enabled: *flag
                    applicationCredentialAodh: *switch
                    aodhApiOverride:
                      type: object
                      properties:
                        tls: {type: object, properties: {secretName: *text}}
                        route:
                          type: object
                          properties:
                            metadata: {type: object, properties: {annotations: *texts, labels: *texts}}
                            spec: {type: object, properties: {host: *text}}
                    template:
                      type: object
                      properties:
                        autoscaling: {type: object, properties: {enabled: *flag, heatInstance: *text}}
                        ceilometer:
                          type: object
                          properties: {customServiceConfig: *text, enabled: *flag, mysqldExporterEnabled: *flag, secret: *text}
                        cloudkitty: *switch
                        logging: *switch
                        metricStorage: *switch
                        nodeSelector: *texts
---
spec:
  group: machineconfiguration.openshift.io
  names: {kind: InternalReleaseImage}
  versions:
    - name: v1
      schema: &schema
        openAPIV3Schema:
          properties:
            spec:
              properties:
                releases: {type: array, items: {type: object, required: [name], properties: {name: {type: string}}}}
    - {name: v1alpha1, schema: *schema}
---
spec:
  group: machineconfiguration.openshift.io
  names: {kind: ControllerConfig}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                cloudProviderConfig: &text {type: string}
                dns: {type: object, properties: {spec: {type: object, properties: {baseDomain: *text}}}}
                images: {type: object, properties: {dockerRegistryImage: *text}}
                proxy: {type: object, properties: {httpProxy: *text}}
                rootCAData: *text
---
spec:
  group: postgresql.cnpg.io
  names: {kind: Cluster}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              required: [instances]
              properties:
                description: &text {type: string}
                enablePDB: &flag {type: boolean}
                enableSuperuserAccess: *flag
                env: {type: array, items: {type: object, required: [name], properties: {name: *text, value: *text}}}
                failoverDelay: &number {type: integer}
                imagePullPolicy: {enum: [Always, IfNotPresent]}
                inheritedMetadata:
                  type: object
                  properties: {annotations: &texts {type: object, additionalProperties: *text}, labels: *texts}
                instances: {minimum: 1}
                logLevel: {enum: [info, debug]}
                minSyncReplicas: *number
                postgresql:
                  type: object
                  properties:
                    enableAlterSystem: *flag
                    parameters: *texts
                    pg_hba: {type: array, items: *text}
                    synchronous:
                      type: object
                      required: [method, number]
                      properties: {method: {enum: [any, first]}, number: *number}
                primaryUpdateMethod: {enum: [restart, switchover]}
                primaryUpdateStrategy: {enum: [supervised, unsupervised]}
                priorityClassName: *text
                resources: {type: object, properties: {requests: {type: object, properties: {cpu: *text, memory: *text}}}}
                stopDelay: *number
                switchoverDelay: *number
