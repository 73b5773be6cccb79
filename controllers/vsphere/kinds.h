// Private to this controller.
#pragma once

#include <string>

#include "reckon/controller.h"

namespace reckon::vsphere {

constexpr std::string_view kV1Beta1 = "infrastructure.cluster.x-k8s.io/v1beta1";
constexpr std::string_view kVersions[] = {"infrastructure.cluster.x-k8s.io/v1beta2", kV1Beta1};
constexpr std::string_view kClusterVersions[] = {"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"};

constexpr Kind kVSphereCluster{
    .api_version = kV1Beta1, .kind = "VSphereCluster", .resource = "vsphereclusters", .versions = kVersions};
constexpr Kind kIdentity{.api_version = kV1Beta1,
                         .kind = "VSphereClusterIdentity",
                         .resource = "vsphereclusteridentities",
                         .scope = Scope::kCluster,
                         .versions = kVersions};
constexpr Kind kCluster{
    .api_version = "cluster.x-k8s.io/v1beta1", .kind = "Cluster", .resource = "clusters", .versions = kClusterVersions};

// A read that must succeed: `problem` says why it did not.
struct Needed {
  Object object;
  std::string problem;
};

Needed need(const View& view, const Kind& kind, std::string_view ns, std::string_view name);

// Empty unless the VSphereCluster's identityRef is a Secret.
std::string_view own_secret_name(const Object& cluster);

// Empty unless another VSphereCluster or identity has claimed the Secret.
std::string rival_claim(const Object& secret, const Object& claimant);
Change claim(const Object& secret, const Object& claimant);

// Deletes the Secret if the claimant owns it, and then lets the claimant go.
Plan release(const View& view, const Object& claimant, std::string_view finalizer, std::string_view secret_namespace,
             std::string_view secret_name);

Plan reduce_identity(const View& view, const Key& key);

// Lets go of each claimed Secret that is being deleted and that no claimant names any longer, as when someone has
// removed a claimant by force. It is one task for all of them, since such a Secret has no object left to be a task.
Plan reduce_claims(const View& view, const Key& key);

}  // namespace reckon::vsphere
