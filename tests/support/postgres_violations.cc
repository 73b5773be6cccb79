#include "tests/support/postgres_violations.h"

#include <algorithm>
#include <string_view>

#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/workload/fake_postgres.h"

namespace reckon {
namespace {

using namespace postgres;

Value label(const Value& object, std::string_view name) { return object.at("/metadata/labels")[name]; }
bool deleting(const Value& object) { return !object.at("/metadata/deletionTimestamp").empty(); }

}  // namespace

std::vector<std::string> postgres_violations(const FakeCluster& cluster) {
  std::vector<std::string> breaches;
  for (const Value& database : cluster.list({kCluster, "", ""})) {
    const std::string_view ns = database.member("metadata").member("namespace").str();
    const std::string title = Key::of(database).to_string();
    const auto is_its_primary = [&](const Value& pod) {
      return label(pod, "cnpg.io/cluster") == database.at("/metadata/name") &&
             label(pod, "cnpg.io/instanceRole") == "primary";
    };
    if (std::ranges::count_if(cluster.list({kPod, ns, ""}), is_its_primary) > 1)
      breaches.push_back(title + ": two Pods are labelled primary");
    const Value primary = database.at("/status/currentPrimary");
    const Value volume = cluster.get({kClaim, ns, primary.str()});
    if (primary && !deleting(database) && (!volume || deleting(volume)))
      breaches.push_back(title + ": the primary's volume is deleted");
  }
  for (const Value& job : cluster.list({kJob, "", ""})) {
    const Value volume =
        cluster.get({kClaim, Key::of(job).ns(),
                     job.at("/spec/template/spec/volumes/[name=pgdata]/persistentVolumeClaim/claimName").str()});
    const bool erases = !job.at("/spec/suspend").is_true() && label(job, "cnpg.io/jobRole") != kMajorUpgradeRole;
    if (erases && !job.at("/status/succeeded") && volume.at(kHoldsData).is_true()) {
      breaches.push_back(Key::of(job).to_string() + ": its volume holds data");
    }
  }
  return breaches;
}

}  // namespace reckon
