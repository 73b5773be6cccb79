#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "controllers/aks_pool/aks_pool.h"
#include "controllers/postgres/postgres.h"
#include "controllers/release_image/controller.h"
#include "controllers/telemetry/controller.h"
#include "controllers/vsphere/vsphere.h"
#include "core/log/record.h"
#include "reckon/scenario.h"
#include "reckon/text.h"
#include "replay/bench/workload.h"

namespace reckon {
namespace {

struct Expected {
  Controller (*controller)();
  const char* converged;          // With no changes: lines of KIND/NAME POINTER=TEXT.
  std::vector<std::string> work;  // Writes that only the changes cause.
};

const Expected kExpected[] = {
    {aks_pool::controller,
     "ManagedClustersAgentPool/p7 /spec/mode=User",
     {"patch ManagedClustersAgentPool", "delete ManagedClustersAgentPool"}},
    {telemetry::controller,
     "OpenStackControlPlane/openstack-7/main "
     "/status/conditions/[type=OpenStackControlPlaneTelemetryReady]/status=True\n"
     "Route/openstack-7/aodh-public /spec/tls/termination=reencrypt",
     {"patch Telemetry", "create Route", "patch Route"}},
    {release_image::controller,
     "InternalReleaseImage/cluster /status/releases/0/image=registry.example.com/release",
     {"patch MachineConfig", "patch Secret"}},
    {vsphere::controller,
     "VSphereCluster/c0 /status/vCenterVersion=8.0.2\nVSphereCluster/c1 /status/vCenterVersion=8.0.2\n"
     "VSphereCluster/c2 /status/vCenterVersion=8.0.2",
     {"patch Secret", "patch-status VSphereCluster"}},
    {postgres_controller,
     "Cluster/db /status/phase=Cluster in healthy state\nBackup/db /status/phase=completed\n"
     "Deployment/pool /spec/template/spec/containers/0/name=pgbouncer\nSecret/db-client-cert /type=kubernetes.io/tls",
     {"delete Pod", "patch Service", "create PodDisruptionBudget", "patch Deployment", "create Backup"}}};

std::multiset<std::string> writes_in(const std::vector<Record>& records) {
  std::multiset<std::string> writes;
  for (const Record& record : records) {
    const auto* decision = record.as<Decision>();
    if (decision == nullptr) continue;
    EXPECT_FALSE(decision->error) << decision->error;
    for (const Write& write : decision->writes)
      writes.insert(std::string(name_of(write.verb)) + " " + std::string(write.key.kind()));
  }
  return writes;
}

class Workloads : public ::testing::TestWithParam<Expected> {
 protected:
  const Controller controller = GetParam().controller();
};

TEST_P(Workloads, Converge) {
  Scenario scenario({controller});
  controller.workload(scenario, {8, 0});
  scenario.settle();
  for (const std::string_view line : split(GetParam().converged, '\n')) {
    const size_t space = line.find(' ');
    const size_t equals = line.rfind('=');
    EXPECT_EQ(scenario.get(line.substr(0, space), line.substr(space + 1, equals - space - 1)), line.substr(equals + 1))
        << line << ": " << scenario.waits_for(line.substr(0, space));
  }
}

TEST_P(Workloads, ChangesMakeTheReducersWriteAndNeverFail) {
  const std::multiset<std::string> calm = writes_in(workload_records(controller, {8, 0}));
  const std::multiset<std::string> busy = writes_in(workload_records(controller, {8, 300}));
  for (const std::string& write : GetParam().work) EXPECT_GT(busy.count(write), calm.count(write)) << write;
}

TEST_P(Workloads, SeldomWaitForABackOff) {
  Scenario scenario({controller});
  controller.workload(scenario, {40, 400});
  const auto blocked = std::ranges::count_if(scenario.records(), [](const Record& record) {
    return record.as<Decision>() != nullptr && record.as<Decision>()->blocked;
  });
  EXPECT_LT(blocked * 10, std::ranges::count_if(scenario.records(), &Record::as<Decision>));
}

TEST_P(Workloads, DependOnTheSeedAlone) {
  const std::vector<Record> first = workload_records(controller, {8, 30, 1});
  EXPECT_TRUE(first == workload_records(controller, {8, 30, 1}));
  EXPECT_FALSE(first == workload_records(controller, {8, 30, 2}));
}

TEST_P(Workloads, GrowInProportion) {
  const auto records = [&](int objects) {
    return static_cast<double>(workload_records(controller, {objects, 2 * objects}).size());
  };
  EXPECT_NEAR(records(48) / records(16), 3, 1);
}

INSTANTIATE_TEST_SUITE_P(Each, Workloads, ::testing::ValuesIn(kExpected), [](const auto& row) {
  std::string name(row.param.controller().name);
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace reckon
