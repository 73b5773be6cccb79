- group: machineconfiguration.openshift.io
  kind: InternalReleaseImage
  versions: [v1alpha1, v1]
  fields:
    spec: {releases}
    status:
      conditions: &conditions [{lastTransitionTime, message, reason, status, type}]
      releases: [{conditions: *conditions, image, name}]

- group: machineconfiguration.openshift.io
  kind: ControllerConfig
  versions: [v1]
  fields:
    spec: {cloudProviderConfig, dns: {spec: {baseDomain}}, images: {dockerRegistryImage}, internalRegistryPullSecret,
           proxy, rootCAData}

# Upstream's CRD leaves spec.config open. These are the names of Ignition's specification.
- group: machineconfiguration.openshift.io
  kind: MachineConfig
  versions: [v1]
  fields:
    spec:
      config:
        ignition: {config, proxy, security, version}
        passwd:
        storage: {files: [{append, contents: {httpHeaders, source}, mode, overwrite, path}], luks}
        systemd: {units: [{contents, dropins, enabled, name}]}

- {group: config.openshift.io, kind: ClusterVersion, versions: [v1], fields: {status: {desired: {image}}}}
- {kind: Secret, versions: [v1], fields: {data: {"*"}}}
