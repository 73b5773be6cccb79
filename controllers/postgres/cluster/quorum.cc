#include "controllers/postgres/cluster/quorum.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/protocol/spec.h"
#include "reckon/json.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr const char* kCondition = "SynchronousQuorum";

// A quorum is {number, standbyNames}, where the names are those listed beside the instances. It is absent if no write
// is promised to survive.
Value quorum_of(int64_t number, const Value& some_names, const Value& more_names) {
  Value names;
  for (const Value& list : {some_names, more_names}) {
    // PostgreSQL matches these names without regard to case.
    for (const Value& name : list.items()) names = including(names, to_lower(name.str()));
  }
  return number > 0 ? Value::object({{"number", number}, {"standbyNames", names ? sorted(names) : names}}) : Value();
}

Value weakest(const Value& a, const Value& b) {
  if (!a || !b) return a.or_else(b);
  return quorum_of(std::min(a["number"].integer(), b["number"].integer()), a["standbyNames"], b["standbyNames"]);
}

Value specified(const Object& cluster) {
  const Value synchronous = cluster.at("/spec/postgresql/synchronous");
  if (synchronous["dataDurability"] == "preferred" || is_replica_cluster(cluster.at("/spec/replica"), cluster.name()))
    return {};
  // The older form lets `number` fall to the lower of the two.
  if (!synchronous.is_object() && cluster.at("/spec/maxSyncReplicas").integer() > 0)
    return quorum_of(cluster.at("/spec/minSyncReplicas").integer(), {}, {});
  return quorum_of(synchronous["number"].integer(), synchronous["standbyNamesPre"], synchronous["standbyNamesPost"]);
}

// A quorum, and the hash of the `configuration` that the primary last had under it.
Value memory_of(const auto& cluster) {
  const Value message = cluster.at(fmt::format("/status/conditions/[type={}]/message", kCondition));
  return message.empty() ? Value() : parse_json(message.str()).value_or(Value());
}

Value configuration_of(const Report& report) { return report.status["loadedConfigurationHash"].unless_empty(); }

Value quorum_in(const Value& memory) { return quorum_of(memory["number"].integer(), memory["standbyNames"], {}); }

Value remembered(const auto& cluster) { return quorum_in(memory_of(cluster)); }

// The primary's instance manager writes it from PostgreSQL's own setting, but only under failoverQuorum.
Value published(const ClusterPass& pass) {
  if (!pass.cluster.at(kUsesFailoverQuorum).is_true()) return {};
  const Value status = get_if_readable(pass.view, kFailoverQuorum, pass.cluster, pass.cluster.name()).at("/status");
  return status["primary"] == pass.current() ? quorum_of(status["standbyNumber"].integer(), status["standbyNames"], {})
                                             : Value();
}

// No instance says which `number` it has loaded. But each renders the configuration from the spec by itself, so they
// have loaded it once their hashes are new, agree and stay so. Earlier writes are covered when enough standbys have
// caught up.
bool runs_with(const ClusterPass& pass, const Value& quorum, const Value& old_configuration) {
  const Report primary = pass.round.of(pass.current());
  if (!pass.round.steady || pass.is_switching() || !primary.serves() || !pass.refusal.loadable) return false;
  if (old_configuration && old_configuration == configuration_of(primary)) return false;
  const auto disagrees = [&](const Report& report) { return disagree(primary, report); };
  const int64_t needed = std::min(quorum["number"].integer(), std::ssize(pass.instances.volumes) - 1);
  return std::ranges::none_of(pass.round.ranking, disagrees) &&
         std::ranges::count_if(pass.round.ranking, &Report::streams) >= needed;
}

}  // namespace

bool quorum_is_changing(const Object& cluster) {
  const Value quorum = remembered(cluster);
  return quorum && quorum != specified(cluster);
}

void report_quorum(ClusterPass& pass) {
  const Value memory = memory_of(pass.cluster);
  const Value known = memory["configuration"];
  Value before = quorum_in(memory);
  if (!before && (pass.current().empty() || !pass.round.covers_replication)) return;
  const Value wanted = specified(pass.cluster);
  const Report primary = pass.round.of(pass.current());
  // Taken over during an outage, with a spec that may have been edited since it began.
  if (!before && wanted && !primary.serves() && pass.instances.volumes.size() > 1 &&
      pass.cluster.at("/metadata/generation") != 1)
    before = quorum_of(1, {}, {});
  const Value quorum = runs_with(pass, wanted, known) ? wanted : weakest(before, wanted);
  if (!quorum) {
    pass.status.remove_condition(kCondition);
    return;
  }
  const Value configuration = quorum == wanted ? configuration_of(primary).or_else(known) : known;
  pass.status.set_condition({kCondition,
                             "True",
                             quorum == wanted ? "AsSpecified" : "Changing",
                             {},
                             to_json(quorum.with_member("configuration", configuration))},
                            ConditionStyle::kKubernetes);
}

bool is_synchronous(const Object& cluster) {
  return cluster.at("/spec/postgresql/synchronous").is_object() || cluster.at("/spec/maxSyncReplicas").integer() > 0 ||
         remembered(cluster);
}

std::vector<std::string> possible_sole_holders(const ClusterPass& pass, std::vector<std::string> left_out) {
  const Value quorum = weakest(weakest(remembered(pass.status), specified(pass.cluster)), published(pass));
  for (const Value& name : quorum["standbyNames"].items()) {
    if (name != pass.current() && !named(pass.instances.volumes, name.str())) left_out.emplace_back(name.str());
  }
  // Any number of standbys can match a star.
  const bool enough = std::ssize(left_out) >= quorum["number"].integer() || quorum["standbyNames"].contains("*");
  return quorum && enough ? left_out : std::vector<std::string>();
}

}  // namespace reckon::postgres
