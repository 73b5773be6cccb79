// The Services that lead to a Cluster's instances.
#include <fmt/core.h>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/service.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kManagedLabel = "cnpg.io/isManaged";
constexpr std::string_view kStrategyAnnotation = "cnpg.io/updateStrategy";

// `type` is rw, ro or r.
Value spec_for(const ClusterPass& pass, const Value& type, const Value& wishes = {}) {
  const Value selector = Value::object({{kClusterLabel, pass.cluster.name()},
                                        {type == "r" ? kPodRoleLabel : kRoleLabel, type == "r"    ? "instance"
                                                                                   : type == "rw" ? "primary"
                                                                                                  : "replica"}});
  return service_spec(wishes,
                      Value::object({{"name", "postgres"}, {"protocol", "TCP"}, {"port", 5432}, {"targetPort", 5432}}),
                      selector);
}

void keep_additional(ClusterPass& pass, const Value& wish) {
  const Value metadata = wish.at("/serviceTemplate/metadata");
  const std::string_view name = metadata.member("name").str();
  const Value spec = spec_for(pass, wish["selectorType"], wish.at("/serviceTemplate/spec"));
  const Value strategy = wish["updateStrategy"].or_else("patch");
  // Only a change of the template may cost a Service its address.
  const Object service = pass.view.get(kService, pass.cluster.ns(), name);
  if (strategy == "replace" && is_owned(service, pass.cluster) && service_spec_has_changed(service, spec))
    return pass.keep(Change::remove(service));
  keep_owned(pass, kService, name, [&](Change& change) {
    add_labels(change,
               merged(merged(metadata["labels"], app_labels(pass.cluster)), common_labels(pass.view, pass.cluster)));
    add_annotations(change, merged(metadata["annotations"], common_annotations(pass.view, pass.cluster)));
    set_service_spec(change.label(kManagedLabel, "true").annotate(kStrategyAnnotation, strategy), spec);
  });
}

}  // namespace

void keep_services(ClusterPass& pass) {
  const Value managed = pass.spec().at("/managed/services");
  for (const std::string_view type : {"rw", "ro", "r"}) {
    const std::string name = fmt::format("{}-{}", pass.cluster.name(), type);
    if (type == "rw" || !managed["disabledDefaultServices"].contains(type)) {
      keep_owned(pass, kService, name, [&](Change& service) {
        add_labels(service, app_labels(pass.cluster));
        set_service_spec(service, spec_for(pass, type));
      });
    } else if (!pass.refused()) {
      remove_if_owned(pass, pass.view.get(kService, pass.cluster.ns(), name));
    }
  }
  if (pass.refused()) return;
  Value names;
  for (const Value& wish : managed["additional"].items()) {
    keep_additional(pass, wish);
    names = names.appended(wish.at("/serviceTemplate/metadata/name"));
  }
  for (const Object& service : pass.view.list(kService, pass.cluster.ns(), fmt::format("{}=true", kManagedLabel))) {
    if (!names.contains(service.name())) remove_if_owned(pass, service);
  }
}

}  // namespace reckon::postgres
