// What upstream's defaulter gives a Cluster.
#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/admission/parameters.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/protocol/settings.h"
#include "controllers/postgres/protocol/spec.h"

namespace reckon::postgres {
namespace {

Value with_fallback(const Value& spec, std::string_view pointer, const Value& fallback) {
  return spec.with(pointer, spec.at(pointer).or_else(fallback));
}

std::string_view bootstrap_pointer(const Value& spec) {
  for (const std::string_view pointer : {"/bootstrap/recovery", "/bootstrap/pg_basebackup"}) {
    if (spec.at(pointer).is_object()) return pointer;
  }
  return "/bootstrap/initdb";
}

Value with_default_bootstrap(const Value& spec) {
  const std::string_view pointer = bootstrap_pointer(spec);
  Value method = spec.at(pointer);
  if (method.at("/import/type") != "monolith") method = with_fallback(method, "/database", "app");
  method = with_fallback(method, "/owner", method["database"]);
  if (pointer.ends_with("initdb")) {
    method = with_fallback(method, "/encoding", "UTF8");
    method = with_fallback(with_fallback(method, "/localeCollate", "C"), "/localeCType", "C");
  }
  return spec.with(pointer, method);
}

Value with_tablespace_owners(const Value& spec) {
  const Value owner = spec.at(bootstrap_pointer(spec))["owner"].or_else("postgres");
  Value tablespaces = spec["tablespaces"];
  for (size_t i = 0; i < tablespaces.size(); ++i)
    tablespaces = tablespaces.with_item(i, with_fallback(tablespaces.item(i), "/owner/name", owner));
  return spec.with_member("tablespaces", tablespaces);
}

Value with_annotated_failover_quorum(const Value& spec, const Value& annotations) {
  constexpr std::string_view kPointer = "/postgresql/synchronous/failoverQuorum";
  const std::string_view word = annotations[kFailoverQuorumAnnotation].str();
  const std::string_view opposites = spec.at(kPointer).is_true() ? "0 f F false False FALSE" : "1 t T true True TRUE";
  const bool differs = spec.at("/postgresql/synchronous").is_object() && has_word(opposites, word);
  return differs ? spec.with(kPointer, !spec.at(kPointer).is_true()) : spec;
}

// What the operator's configuration adds to every Cluster.
Value with_configured(Value spec, const Value& config) {
  for (const Value& name : config[kIncludePlugins.name].items()) {
    if (!item_named(spec["plugins"], name))
      spec = spec.with_member("plugins", spec["plugins"].appended(Value::object({{"name", name}, {"enabled", true}})));
  }
  if (spec.at("/monitoring/disableDefaultQueries").is_true()) return spec;
  for (const auto& [key, pointer] : {std::pair(kQueriesConfigMap.name, "/monitoring/customQueriesConfigMap"),
                                     {kQueriesSecret.name, "/monitoring/customQueriesSecret"}}) {
    if (config[key].empty() || item_named(spec.at(pointer), kDefaultQueries)) continue;
    spec = spec.with(
        pointer,
        concatenated(Value::array({Value::object({{"name", kDefaultQueries}, {"key", "queries"}})}), spec.at(pointer)));
  }
  return spec;
}

std::string_view archive_mode_of(const Value& cluster) {
  if (cluster.at("/metadata/annotations")["cnpg.io/skipWalArchiving"] == "enabled") return "off";
  return is_replica_cluster(cluster.at("/spec/replica"), cluster.at("/metadata/name").str()) ? "always" : "on";
}

}  // namespace

Value default_cluster(const AdmissionRequest& request) {
  Value spec = with_tablespace_owners(with_default_bootstrap(with_configured(request.object["spec"], request.config)));
  const auto fill = [&](std::string_view pointer, const Value& value) { spec = with_fallback(spec, pointer, value); };
  if (spec["imageCatalogRef"].empty()) {
    // A default of another major version must not reach the spec of a Cluster that has data.
    const Value image = request.config[kPostgresImage.name].or_else(kPostgresImage.fallback);
    const Value data = request.old_object["status"].or_else(request.object["status"])["pgDataImageInfo"];
    fill("/imageName", data["majorVersion"] == major_version(image.str()) ? image : data["image"].or_else(image));
  }
  fill("/logLevel", "info");
  fill("/monitoring", Value::object());
  fill("/replicationSlots/highAvailability", Value::object({{"enabled", true}, {"slotPrefix", "_cnpg_"}}));
  fill("/replicationSlots/synchronizeReplicas", Value::object({{"enabled", true}}));
  fill("/probes/liveness/isolationCheck",
       Value::object({{"enabled", true}, {"requestTimeout", 1000}, {"connectionTimeout", 1000}}));
  if (spec.at("/affinity/enablePodAntiAffinity") != false) fill("/affinity/podAntiAffinityType", "preferred");
  if (spec["backup"].is_object()) fill("/backup/target", "prefer-standby");
  if (spec.at("/postgresql/synchronous").is_object()) fill("/postgresql/synchronous/dataDurability", "required");
  spec = with_annotated_failover_quorum(spec, request.object.at("/metadata/annotations"));
  const Value parameters = with_default_parameters(spec.at("/postgresql/parameters"));
  spec = spec.with("/postgresql/parameters", parameters.with_member("archive_mode", archive_mode_of(request.object)));
  return request.object.with_member("spec", spec);
}

}  // namespace reckon::postgres
