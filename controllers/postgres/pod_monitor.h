#pragma once

#include <optional>

#include "reckon/plan.h"

namespace reckon::postgres {

struct MetricsSource {
  Value monitoring;  // That member of the owner's spec.
  Value labels;
  Value annotations;
  Value selector;
  Value ca_secret;  // With the next, for metrics that are served over TLS.
  Value server_name;
};

// Makes or removes the PodMonitor of the owner's name. Nothing if the kind is not served or a namesake is someone
// else's.
std::optional<Change> keep_pod_monitor(const View& view, const Object& owner, const MetricsSource& source);

}  // namespace reckon::postgres
