// Monitoring queries, which each instance manager reads from the API server, and the PodMonitor for their metrics.
#include <fmt/core.h>

#include <optional>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/cluster/versions.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/pod_monitor.h"
#include "controllers/postgres/protocol/settings.h"

namespace reckon::postgres {
namespace {

// The Clusters of a namespace share the copy. One without the annotation is a user's own.
void copy_default_queries(ClusterPass& pass, const Kind& kind, const ConfigKey& source_name) {
  const Value home = pass.view.setting("OPERATOR_NAMESPACE");
  const Value name = pass.view.setting(source_name.name);
  if (home.empty() || name.empty() || (home == pass.cluster.ns() && name == kDefaultQueries)) return;
  const Value queries = pass.view.try_get(kind, home.str(), name.str()).value.at("/data/queries");
  if (!queries) return;
  const Object copy = get_if_readable(pass.view, kind, pass.cluster, kDefaultQueries);
  if (copy && (!copy.annotation(kVersionAnnotation) || copy.at("/data/queries") == queries)) return;
  pass.keep(Change::ensure(copy)
                .label(kReloadLabel, "true")
                .label(kManagedByLabel, kManagedBy)
                .annotate(kVersionAnnotation, kUpstreamVersion)
                .set("/data/queries", queries));
}

}  // namespace

void keep_monitoring(ClusterPass& pass) {
  const Object& cluster = pass.cluster;
  const Value monitoring = pass.spec()["monitoring"];
  if (!monitoring["disableDefaultQueries"].is_true()) {
    copy_default_queries(pass, kConfigMap, kQueriesConfigMap);
    copy_default_queries(pass, kSecret, kQueriesSecret);
  }
  report_versions(pass, kConfigMap, custom_query_names(cluster, kConfigMap),
                  "/status/configMapResourceVersion/metrics");
  report_versions(pass, kSecret, custom_query_names(cluster, kSecret), "/status/secretsResourceVersion/metrics");

  const MetricsSource source{monitoring,
                             merged(common_labels(pass.view, cluster), app_labels(cluster)),
                             common_annotations(pass.view, cluster),
                             Value::object({{kClusterLabel, cluster.name()}, {kPodRoleLabel, "instance"}}),
                             wanted_certificate_secret(cluster, "serverCASecret", "ca"),
                             fmt::format("{}-rw", cluster.name())};
  if (const std::optional<Change> change = keep_pod_monitor(pass.view, cluster, source)) pass.keep(*change);
}

}  // namespace reckon::postgres
