// Telemetry's spec and images, as functions of the control plane and its OpenStackVersion.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reckon/view.h"

namespace reckon::telemetry {

struct Image {
  std::string_view status;  // In the status of both the version and the control plane.
  std::string_view spec;    // In Telemetry's spec.
  bool required = true;

  std::string_view name() const { return status.substr(status.rfind('/') + 1); }
};

constexpr Image kImages[] = {
    {"/status/containerImages/ceilometerCentralImage", "/ceilometer/centralImage"},
    {"/status/containerImages/ceilometerComputeImage", "/ceilometer/computeImage"},
    {"/status/containerImages/ceilometerIpmiImage", "/ceilometer/ipmiImage"},
    {"/status/containerImages/ceilometerNotificationImage", "/ceilometer/notificationImage"},
    {"/status/containerImages/ceilometerSgcoreImage", "/ceilometer/sgCoreImage"},
    {"/status/containerImages/ceilometerProxyImage", "/ceilometer/proxyImage"},
    {"/status/containerImages/ceilometerMysqldExporterImage", "/ceilometer/mysqldExporterImage", false},
    {"/status/containerImages/ksmImage", "/ceilometer/ksmImage", false},
    {"/status/containerImages/aodhAPIImage", "/autoscaling/aodh/apiImage"},
    {"/status/containerImages/aodhEvaluatorImage", "/autoscaling/aodh/evaluatorImage"},
    {"/status/containerImages/aodhNotifierImage", "/autoscaling/aodh/notifierImage"},
    {"/status/containerImages/aodhListenerImage", "/autoscaling/aodh/listenerImage"},
    {"/status/containerImages/cloudkittyAPIImage", "/cloudkitty/cloudKittyAPI/containerImage", false},
    {"/status/containerImages/cloudkittyProcImage", "/cloudkitty/cloudKittyProc/containerImage", false},
};

// The label by which an API's Services and Routes are found.
constexpr std::string_view kServiceLabel = "osctlplane-service";

bool is_enabled(const Object& plane);
bool has_pod_tls(const Object& plane);

// The images that the control plane does not yet report as the version has them. None if telemetry is disabled.
std::vector<std::string> differing_images(const Object& plane, const Object& version);

// What keeps a spec from being built, naming every field at fault, or "".
std::string input_problem(const Object& plane, const Object& version);

// All but what the endpoints add: their URLs and newly issued Secrets.
Value build_spec(const Object& plane, const Object& version, const Object& live);

}  // namespace reckon::telemetry
