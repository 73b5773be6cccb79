#include "controllers/postgres/cluster/versions.h"

#include <fmt/core.h>

namespace reckon::postgres {

void report_secret_version(ClusterPass& pass, std::string_view field, const Object& secret) {
  pass.status.set(fmt::format("/status/secretsResourceVersion/{}", field), secret.at("/metadata/resourceVersion"));
}

void report_versions(ClusterPass& pass, const Kind& kind, const Value& names, std::string_view pointer) {
  Value versions;
  for (const Value& name : names.items()) {
    const Attempt<Object> source = pass.view.try_get(kind, pass.cluster.ns(), name.str());
    const Value version =
        source.known() ? source.value.at("/metadata/resourceVersion") : pass.cluster.at(pointer)[name.str()];
    versions = versions.with_member(name.str(), version);
  }
  pass.status.set(pointer, versions.unless_empty());
}

}  // namespace reckon::postgres
