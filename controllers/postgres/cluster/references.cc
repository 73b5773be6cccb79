#include "controllers/postgres/cluster/references.h"

#include <fmt/core.h>

namespace reckon::postgres {

Object get_if_readable(const View& view, const Kind& kind, const Object& cluster, std::string_view name) {
  const Attempt<Object> attempt = view.try_get(kind, cluster.ns(), name);
  return attempt.failed() ? attempt.value : view.get(kind, cluster.ns(), name);
}

std::string certificate_secret_name(const Object& cluster, std::string_view field, std::string_view suffix) {
  const Value name = cluster.at(fmt::format("/status/certificates/{}", field))
                         .or_else(cluster.at(fmt::format("/spec/certificates/{}", field)));
  return name.empty() ? fmt::format("{}-{}", cluster.name(), suffix) : std::string(name.str());
}

}  // namespace reckon::postgres
