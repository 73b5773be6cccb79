// Private to this controller.
#pragma once

#include "reckon/controller.h"

namespace reckon::release_image {

constexpr std::string_view kV1 = "machineconfiguration.openshift.io/v1";
constexpr std::string_view kReleaseVersions[] = {kV1, "machineconfiguration.openshift.io/v1alpha1"};

constexpr Kind kRelease{.api_version = kV1,
                        .kind = "InternalReleaseImage",
                        .resource = "internalreleaseimages",
                        .scope = Scope::kCluster,
                        .versions = kReleaseVersions};
constexpr Kind kControllerConfig{kV1, "ControllerConfig", "controllerconfigs", Scope::kCluster};
constexpr Kind kMachineConfig{kV1, "MachineConfig", "machineconfigs", Scope::kCluster, false};
constexpr Kind kClusterVersion{"config.openshift.io/v1", "ClusterVersion", "clusterversions", Scope::kCluster};

constexpr std::string_view kReleaseName = "cluster";
constexpr std::string_view kControllerConfigName = "machine-config-controller";
constexpr std::string_view kMasterName = "02-master-internalreleaseimage";
constexpr std::string_view kClusterVersionName = "version";

// Keeps the InternalReleaseImage `Degraded` while a kind is not served. It is a task of its own, since an installation
// reads each kind only when it gets that far, and there may be no InternalReleaseImage yet.
Plan report_missing_kinds(const View& view, const Key& key);

// Whether status.releases says more than the names that the CRD requires beside a condition.
bool has_release_status(const Object& release);

}  // namespace reckon::release_image
