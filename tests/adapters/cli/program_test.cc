#include "reckon/program.h"

#include <gmock/gmock.h>

#include "adapters/config/configuration.h"
#include "adapters/system/event_loop.h"
#include "adapters/webhooks/webhook_server.h"
#include "controllers/aks_pool/aks_pool.h"
#include "controllers/aks_pool/family.h"
#include "reckon/admission.h"
#include "replay/bench/workload.h"
#include "store/data_directory.h"
#include "store/io/files.h"
#include "tests/support/recording.h"
#include "tests/support/temporary_directory.h"
#include "tests/support/widget.h"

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

std::pair<int, std::string> run_with(const Controller& controller, std::vector<std::string> words,
                                     std::span<const AnswerFunction> answers = {}) {
  words.insert(words.begin(), "reckon");
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  ::testing::internal::CaptureStdout();
  const int status = run_program(static_cast<int>(argv.size()), argv.data(), {&controller, 1}, answers);
  return {status, ::testing::internal::GetCapturedStdout()};
}

std::pair<int, std::string> replay_with(const Controller& controller, const TemporaryDirectory& root) {
  return run_with(controller, {"replay", root / "data", "--key-file", root / "key"});
}

constexpr QuestionType kDouble{"double", QuestionType::Mode::kPure};

// Someone else's controller, with a setting and a question of its own.
Controller counter() {
  Controller controller = widget_controller([](const View& view, const Key& key) {
    const Value twice = view.ask(question(kDouble, Value::object({{"n", view.setting("ZONES").size()}})))["n"];
    return Plan().then(Change::ensure(view.get(kPart, key.ns(), key.name())).set("/spec/size", twice));
  });
  controller.questions = {kDouble};
  controller.config = {{"ZONES", "a,b,c", ConfigKey::Type::kList, "Where to build", "zones"}};
  return controller;
}

Value answer_double(const Value& arguments, const Value& /*secret*/) {
  return Value::object({{"n", 2 * arguments["n"].integer()}});
}

TEST(Program, HasTheFlagsAndAnswersOfItsOwnControllers) {
  EXPECT_THAT(run_with(counter(), {"run", "--help"}).second,
              AllOf(HasSubstr("--zones LIST"), ::testing::Not(HasSubstr("--credentials-file"))));

  const TemporaryDirectory root;
  ASSERT_TRUE(write_file(root / "widget.yaml", kOneWidget));
  const AnswerFunction answers[] = {{kDouble.name, answer_double}};
  EXPECT_THAT(run_with(counter(), {"plan", "-f", root / "widget.yaml"}, answers).second, HasSubstr("size: 6"));
}

TEST(Program, ServesAnyControllersWebhooksOnlyWithACertificateFolder) {
  Controller controller = widget_controller();
  controller.admissions = {{kWidget, nullptr, [](const AdmissionRequest&) { return Verdict(); }}};
  EXPECT_THAT(run_with(controller, {"run", "--help"}).second, HasSubstr("--webhook-cert-dir"));

  const TemporaryDirectory root;
  const auto start = [&](const std::string& folder) {
    const ConfigLayer flags{.texts = {{"OPERATOR_NAMESPACE", "ops"}, {"WEBHOOK_CERT_DIR", folder}}};
    EngineSettings settings;
    settings.config = merge_configuration({&controller, 1}, {&flags, 1}).value().values;
    EventLoop loop;
    const auto server = WebhookServer::start({"127.0.0.1", 0}, {&controller, 1}, settings, loop);
    return server ? "" : server.error().text();
  };
  EXPECT_THAT(start(""), HasSubstr("--webhook-cert-dir"));
  EXPECT_EQ(start(root / "."), "");
}

TEST(ReplayCommand, ReadsASettingAsItsKeyDeclares) {
  Controller controller = widget_controller([](const View& view, const Key& key) {
    const Object part = view.get(kPart, key.ns(), key.name());
    return Plan().then(Change::ensure(part).set("/spec/zones", view.setting("ZONES")));
  });
  controller.config = counter().config;
  Scenario cluster({controller});
  cluster.given(kOneWidget).settle();
  const TemporaryDirectory root;
  write_records(cluster.records(), open_data_directory(root / "data", root / "key", Access::kWrite).value());
  const auto replay_setting = [&](const std::string& setting) {
    return run_with(controller, {"replay", root / "data", "--key-file", root / "key", "--set", setting}).first;
  };
  EXPECT_EQ(replay_setting("ZONES=a,b,c"), 0);
  EXPECT_EQ(replay_setting("ZONES=a,b"), 1);
}

TEST(ReplayCommand, AnAlteredReducerExitsOneWithTheFirstDivergence) {
  const TemporaryDirectory root;
  write_records(workload_records(aks_pool::controller(), {8, 50}),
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
