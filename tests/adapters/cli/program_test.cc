#include <gmock/gmock.h>

#include "adapters/cli/program.h"
#include "core/controllers/aks_pool/aks_pool.h"
#include "core/controllers/aks_pool/family.h"
#include "replay/bench/fleet.h"
#include "store/data_directory.h"
#include "tests/support/recording.h"
#include "tests/support/temporary_directory.h"

namespace reckon {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// The real reducer, but it gives one pool's agent pool a node too many.
Plan altered(const View& view, const Key& key) {
  Plan plan = aks_pool::controller().reconcilers.at(0).reduce(view, key);
  if (key.name() == "p3" && plan.stages.size() > 1) {
    Change& agent_pool = plan.stages[1].at(0);
    agent_pool.set("/spec/count", agent_pool.at("/spec/count").integer() + 1);
  }
  return plan;
}

std::pair<int, std::string> replay_with(const Controller& controller, const TemporaryDirectory& root) {
  std::vector<std::string> words = {"reckon", "replay", root / "data", "--key-file", root / "key"};
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  ::testing::internal::CaptureStdout();
  const int status = run_program(static_cast<int>(argv.size()), argv.data(), {&controller, 1});
  return {status, ::testing::internal::GetCapturedStdout()};
}

TEST(ReplayCommand, AnAlteredReducerExitsOneWithTheFirstDivergence) {
  const TemporaryDirectory root;
  write_records(generate_fleet_records({8, 50}),
                open_data_directory(root / "data", root / "key", Access::kWrite).value());
  Controller controller = aks_pool::controller();
  EXPECT_THAT(replay_with(controller, root), ::testing::Pair(0, HasSubstr("0 diverged, 0 unverifiable")));

  controller.reconcilers.at(0).reduce = altered;
  const auto [status, output] = replay_with(controller, root);
  EXPECT_EQ(status, 1);
  EXPECT_THAT(
      output,
      AllOf(
          ContainsRegex("First divergence: record [0-9]+ at .* aks-pool on AzureManagedMachinePool team-0/p3"),
          ContainsRegex("ManagedClustersAgentPool team-0/p3 /spec/count\n +recorded: +[0-9]+\n +recomputed: [0-9]+")));
}

}  // namespace
}  // namespace reckon
