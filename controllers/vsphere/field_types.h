// The fields that people write and the reducers read.
#pragma once

#include "reckon/controller.h"

namespace reckon::vsphere {

constexpr FieldTypes kFieldTypes[] = {
    {"VSphereCluster.infrastructure.cluster.x-k8s.io", "spec/", "identityRef/kind identityRef/name server thumbprint",
     "controlPlaneEndpoint/port"},
    {"VSphereClusterIdentity.infrastructure.cluster.x-k8s.io", "spec/", "secretName"},
};

}  // namespace reckon::vsphere
