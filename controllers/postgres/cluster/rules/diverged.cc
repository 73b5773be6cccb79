#include "controllers/postgres/cluster/rules/diverged.h"

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/fence.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr const char* kDiverged = "StandbysDiverged";

std::vector<std::string> diverged_names(const Object& cluster) {
  std::vector<std::string> names;
  for (const std::string_view name : split(cluster.condition(kDiverged, "message").str(), ',')) {
    if (!trim(name).empty()) names.emplace_back(trim(name));
  }
  return names;
}

}  // namespace

bool has_diverged(const Object& cluster, std::string_view instance) {
  return std::ranges::count(diverged_names(cluster), instance) != 0;
}

void report_diverged(ClusterPass& pass, std::string_view found) {
  const std::vector<std::string> before = diverged_names(pass.cluster);
  std::vector<std::string> names = before;
  std::erase_if(names, [&](const std::string& name) {
    const bool promoted_by_hand = name == pass.current() && name == pass.target();
    return promoted_by_hand || (!named(pass.instances.claims, name) && !named(pass.instances.pods, name));
  });
  if (!found.empty() && std::ranges::count(names, found) == 0) {
    names.emplace_back(found);
    pass.status.event("Warning", kDiverged, std::string(found) + " promoted itself, and will be cloned again");
  }
  if (!names.empty()) {
    pass.status.set_condition({kDiverged, "True", "PromotedItself", {}, join(names, ", ")},
                              ConditionStyle::kKubernetes);
  } else if (!before.empty()) {
    pass.status.remove_condition(kDiverged);
  }
}

Step discard_diverged(ClusterPass& pass) {
  const Report primary = pass.round.of(pass.current());
  if (!primary.serves() || !is_ready(primary.pod) || pass.instances.is_losing_storage(pass.current()))
    return Step::kContinue;
  Step step = Step::kContinue;
  for (const std::string& name : diverged_names(pass.cluster)) {
    if (pass.is_primary(name) || is_fenced(pass.cluster, name)) continue;
    for (const Object& object : {named(pass.instances.claims, name), named(pass.instances.pods, name)}) {
      if (object) step |= pass.act(Change::remove(object));
    }
  }
  return step;
}

}  // namespace reckon::postgres
