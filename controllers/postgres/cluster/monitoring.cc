// Custom monitoring queries. Each instance manager reads them from the API server and serves their metrics.
#include <fmt/core.h>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/name_list.h"

namespace reckon::postgres {
namespace {

// The instance manager watches neither kind: a change here is what makes it read them again. It skips one that is
// missing, so such an object holds nothing up.
void report_versions(ClusterPass& pass, const Kind& kind, std::string_view pointer) {
  Value versions;
  for (const Value& name : custom_query_names(pass.cluster, kind).items()) {
    const Attempt<Object> source = pass.view.try_get(kind, pass.cluster.ns(), name.str());
    const Value version =
        source.known() ? source.value.at("/metadata/resourceVersion") : pass.cluster.at(pointer)[name.str()];
    versions = versions.with_member(name.str(), version);
  }
  pass.status.set(pointer, versions.unless_empty());
}

}  // namespace

Value custom_query_names(const Object& cluster, const Kind& kind) {
  Value names;
  for (const Value& reference : cluster.at(fmt::format("/spec/monitoring/customQueries{}", kind.kind)).items())
    names = including(names, reference["name"]);
  return names;
}

void report_custom_queries(ClusterPass& pass) {
  report_versions(pass, kConfigMap, "/status/configMapResourceVersion/metrics");
  report_versions(pass, kSecret, "/status/secretsResourceVersion/metrics");
}

}  // namespace reckon::postgres
