#include "controllers/postgres/pod_monitor.h"

#include <optional>

#include "controllers/postgres/metadata.h"

namespace reckon::postgres {

std::optional<Change> keep_pod_monitor(const View& view, const Object& owner, const MetricsSource& source) {
  const Value monitoring = source.monitoring;
  const bool wanted = monitoring["enablePodMonitor"].is_true();
  const Value served = view.setting("capabilities")["podMonitors"];
  if (served == false || (!wanted && !served)) return std::nullopt;
  const Attempt<Object> read = view.try_get(kPodMonitor, owner.ns(), owner.name());
  if (!read.known() || (read.value && !may_keep(read.value, owner))) return std::nullopt;
  if (!wanted) return is_owned(read.value, owner) ? std::optional(Change::remove(read.value)) : std::nullopt;

  Value endpoint = Value::object({{"port", "metrics"},
                                  {"metricRelabelings", monitoring["podMonitorMetricRelabelings"].unless_empty()},
                                  {"relabelings", monitoring["podMonitorRelabelings"].unless_empty()}});
  if (monitoring.at("/tls/enabled").is_true()) {
    // Prometheus reaches a Pod by its address, which no certificate names.
    const Value tls = Value::object({{"serverName", source.server_name}, {"insecureSkipVerify", true}})
                          .with("/ca/secret", Value::object({{"name", source.ca_secret}, {"key", "ca.crt"}}));
    endpoint = endpoint.with_member("scheme", "https").with_member("tlsConfig", tls);
  }
  Change change = ensure_controlled(read.value, owner);
  add_labels(change, source.labels);
  add_annotations(change, source.annotations);
  return change.set("/spec/selector/matchLabels", source.selector)
      .set("/spec/podMetricsEndpoints", Value::array({endpoint}));
}

}  // namespace reckon::postgres
