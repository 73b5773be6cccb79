// The fields that people write and the reducers read.
#pragma once

#include "reckon/controller.h"

namespace reckon::telemetry {

constexpr std::string_view kOpenStackName = "OpenStackControlPlane.core.openstack.org";

constexpr FieldTypes kFieldTypes[] = {
    {kOpenStackName, "spec/", "secret storageClass nodeSelector/*", "",
     "applicationCredential/enabled heat/enabled telemetry/enabled tls/ingress/enabled tls/podLevel/enabled"},
    {kOpenStackName, "spec/telemetry/template/", "", "logging/port logging/targetPort",
     "autoscaling/enabled ceilometer/enabled ceilometer/mysqldExporterEnabled logging/enabled metricStorage/enabled"},
    {"OpenStackVersion.core.openstack.org", "spec/", "targetVersion"},
};

}  // namespace reckon::telemetry
