#pragma once

#include "reckon/key.h"

namespace reckon::telemetry {

constexpr Kind kControlPlane{"core.openstack.org/v1beta1", "OpenStackControlPlane", "openstackcontrolplanes"};
constexpr Kind kVersion{"core.openstack.org/v1beta1", "OpenStackVersion", "openstackversions"};
constexpr Kind kTelemetry{"telemetry.openstack.org/v1beta1", "Telemetry", "telemetries"};
constexpr Kind kRoute{"route.openshift.io/v1", "Route", "routes"};
constexpr Kind kCertificate{"cert-manager.io/v1", "Certificate", "certificates"};
constexpr Kind kIssuer{"cert-manager.io/v1", "Issuer", "issuers"};

}  // namespace reckon::telemetry
