#pragma once

#include <string>

#include "controllers/telemetry/progress.h"

namespace reckon::telemetry {

struct RouteRequest {
  Object service;
  Object telemetry;
  Value overrides;  // {route: {metadata, spec}, tls: {secretName}}
  Value labels;
  bool wanted = false;
  bool tls = false;
};

// Writes the Service's Route and sets `url`, or removes the Route if the Service declines one.
Step expose(Progress& progress, const RouteRequest& request, Value& url);

// Removes our Routes whose Service is gone, and their Certificates.
Step sweep_routes(Progress& progress);

constexpr std::string_view kCreateRoute = "core.openstack.org/ingress_create";

}  // namespace reckon::telemetry
