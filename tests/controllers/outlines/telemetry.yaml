- group: core.openstack.org
  kind: OpenStackControlPlane
  versions: [v1beta1]
  fields:
    spec:
      applicationCredential: {enabled}
      messagingBus:
      nodeSelector:
      notificationsBus:
      secret:
      storageClass:
      telemetry:
        alertmanagerOverride: &override {route: {spec: {tls: {key}}}}
        aodhApiOverride: *override
        applicationCredentialAodh: {enabled}
        applicationCredentialCeilometer: {enabled}
        applicationCredentialCloudKitty: {enabled}
        cloudKittyApiOverride: *override
        enabled:
        prometheusOverride: *override
        template:
          autoscaling: {aodh: {tls: {api: {public: {secretName}}}}, enabled}
          ceilometer: {enabled}
      tls: {ingress: {enabled}, podLevel: {enabled, internal}}
      topologyRef:
    status:
      conditions: &conditions [{lastTransitionTime, message, reason, severity, status, type}]
      containerImages: &images
        {aodhAPIImage, aodhEvaluatorImage, aodhListenerImage, aodhNotifierImage, ceilometerCentralImage,
         ceilometerComputeImage, ceilometerIpmiImage, ceilometerMysqldExporterImage, ceilometerNotificationImage,
         ceilometerProxyImage, ceilometerSgcoreImage, cloudkittyAPIImage, cloudkittyProcImage, ksmImage}
      deployedVersion:
      tls: {caBundleSecretName}

- group: core.openstack.org
  kind: OpenStackVersion
  versions: [v1beta1]
  fields:
    spec: {targetVersion}
    status: {conditions: *conditions, containerImages: *images}

- group: telemetry.openstack.org
  kind: Telemetry
  versions: [v1beta1]
  fields:
    spec:
      autoscaling:
        aodh: {apiImage, databaseInstance, evaluatorImage, listenerImage, notificationsBus: {cluster}, notifierImage,
               override: &services {service: {"*": {endpointURL, metadata: {labels: {"*"}}}}}, secret,
               tls: &apiTls {api: {internal: {secretName}, public: {secretName}}, caBundleSecretName}}
        enabled:
        heatInstance:
      ceilometer: {apiTimeout, centralImage, computeImage, enabled, ipmiImage, ksmImage,
                   ksmTls: &tls {caBundleSecretName, secretName}, mysqldExporterEnabled, mysqldExporterImage,
                   mysqldExporterTLS: *tls, notificationImage, notificationsBus: {cluster}, proxyImage, secret,
                   serviceUser, sgCoreImage, tls: *tls}
      cloudkitty:
        cloudKittyAPI: {containerImage, override: *services, tls: *apiTls}
        cloudKittyProc: {containerImage, tls: *tls}
        messagingBus: {cluster}
        secret:
        storageClass:
      logging:
      metricStorage: {prometheusTls: *tls}
      nodeSelector: {"*"}
      topologyRef: {name}
    status: {conditions: *conditions, observedGeneration}

- group: route.openshift.io
  kind: Route
  versions: [v1]
  fields:
    spec:
      host:
      port: {targetPort}
      tls: {caCertificate, certificate, destinationCACertificate, insecureEdgeTerminationPolicy, key, termination}
      to: {kind, name, weight}
      wildcardPolicy:
    status: {ingress: [{host}]}

- group: cert-manager.io
  kind: Certificate
  versions: [v1]
  fields:
    spec: {dnsNames: [], duration, issuerRef: {group, kind, name}, renewBefore, secretName,
           secretTemplate: {labels: {"*"}}, usages: []}

- {group: cert-manager.io, kind: Issuer, versions: [v1], fields: {}}
- {kind: Secret, versions: [v1], fields: {data: {"*"}}}
- {kind: Service, versions: [v1], fields: {spec: {type}}}
