#include "adapters/runtime/run_loop.h"

#include <optional>

#include "adapters/external/host.h"
#include "tests/adapters/kube/fakes.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class OperatorTest : public ManualServerTest, public Journal {
 protected:
  void append(const Record& record, const State& before) override {
    log.writer->append(record, before);
    if (const auto* outcome = record.as<WriteFinished>()) results.push_back(outcome->result);
    if (const auto* decision = record.as<Decision>(); decision != nullptr && !decision->writes.empty()) {
      last_writing_decision = record.seq;
    }
  }

  // Lists this many Widgets, each of which first needs a patch for its finalizer.
  void start(int widgets, size_t most_writes = Writer::kMostInFlight) {
    log = std::move(*LogWriter::open(memory_log(), {.threading = Threading::kInline}));
    EngineSettings settings;
    settings.add_controllers(controllers);
    running.emplace(controllers, State(), settings,
                    Operator::World{server, {}, answerers, *log.writer, *this, {}, {}, most_writes});
    running->set_leader(true);
    reply("/apis/test.dev/v1", {200, kTestResources});
    std::string items = widget_json("w", 1);
    for (int i = 1; i < widgets; ++i) items += "," + widget_json("w" + std::to_string(i), 1);
    reply("widgets?limit=500", {200, list_json(1, items)});
    reply("parts?limit=500", {200, list_json(1)});
  }

  std::vector<Method> open_methods() const {
    std::vector<Method> methods;
    for (const auto& [id, call] : transport.open) {
      if (!call.request.is_watch) methods.push_back(call.request.method);
    }
    return methods;
  }

  std::vector<Controller> controllers = {widget_controller()};
  LogWriter::Opened log;
  Answerers answerers;
  std::vector<WriteResult> results;
  Seq last_writing_decision = 0;
  std::optional<Operator> running;
};

TEST_F(OperatorTest, AWriteStartsOnlyOnceItsDecisionIsDurable) {
  start(1);
  EXPECT_THAT(open_methods(), ElementsAre(Method::kPatch));
  EXPECT_GT(last_writing_decision, 0);
  EXPECT_GE(log.writer->durable(), last_writing_decision);
}

TEST_F(OperatorTest, TurnsWithoutEffectsAreSyncedWithinASecond) {
  start(1);
  running->note({}, Value::object({{"type", "test"}}));
  loop.advance();
  EXPECT_LT(log.writer->durable(), log.writer->appended());
  loop.advance(kSecond);
  EXPECT_EQ(log.writer->durable(), log.writer->appended());
}

TEST_F(OperatorTest, AnUnknownOutcomeIsReadUntilThatWorksAndNeverResent) {
  start(1);
  reply("widgets/w", {.error = "the connection broke"});
  for (int i = 0; i < 3; ++i) {
    await("widgets/w");
    EXPECT_THAT(open_methods(), ElementsAre(Method::kGet));
    reply("widgets/w", {503});
  }
  EXPECT_THAT(results, IsEmpty());
  reply("widgets/w", {200, widget_json("w", 7)});
  EXPECT_THAT(results, ElementsAre(WriteResult::kUnknown));
  EXPECT_THAT(transport.open.at(await("widgets/w")).request.body, testing::HasSubstr(R"("resourceVersion":"7")"));
}

TEST_F(OperatorTest, AMissingKindIsNotADeletedObject) {
  start(1);
  reply("widgets/w", {409});
  reply("widgets/w", {404, "404 page not found"});
  EXPECT_TRUE(running->state().objects().object(Key(kWidget, "a", "w")));
}

TEST_F(OperatorTest, ThrottlingHoldsBackTheQueue) {
  start(Writer::kMostInFlight + 5);
  EXPECT_THAT(open_methods(), SizeIs(Writer::kMostInFlight));
  reply("widgets/w", {.status = 429, .retry_after = 2 * kSecond});
  loop.advance(kSecond);
  EXPECT_THAT(open_methods(), SizeIs(Writer::kMostInFlight - 1));
  loop.advance(kSecond);
  EXPECT_THAT(open_methods(), SizeIs(Writer::kMostInFlight));
  EXPECT_THAT(results, ElementsAre(WriteResult::kThrottled));
}

TEST_F(OperatorTest, TheCapOnObjectsHoldsUntilAConflictIsReadAgain) {
  start(5, 2);
  EXPECT_THAT(open_methods(), ElementsAre(Method::kPatch, Method::kPatch));
  reply("widgets/w", {409});
  EXPECT_THAT(open_methods(), ElementsAre(Method::kPatch, Method::kGet));
  EXPECT_EQ(running->writer().objects_under_way("widget"), 2);
  EXPECT_EQ(running->writer().objects_under_way("other"), 0);
  reply("widgets/w", {403});
  EXPECT_THAT(open_methods(), ElementsAre(Method::kGet, Method::kPatch));
}

TEST_F(OperatorTest, LosingLeadershipDropsWhatWasNotSent) {
  start(Writer::kMostInFlight + 5);
  running->set_leader(false);
  EXPECT_TRUE(transport.open.at(await("widgets/w")).withdrawn);
  reply("widgets/w", {.error = "withdrawn", .sent = false});
  loop.advance(kMinute);
  EXPECT_THAT(results, SizeIs(6));
  EXPECT_THAT(results, Each(WriteResult::kDropped));
  EXPECT_THAT(open_methods(), SizeIs(Writer::kMostInFlight - 1));
}

TEST_F(OperatorTest, ACleanStopWaitsForWritesInFlightAndStartsNoMore) {
  start(1);
  running->stop();
  loop.advance(kSecond);
  EXPECT_FALSE(running->stopped());
  reply("widgets/w", {200, widget_json("w", 2)});
  EXPECT_TRUE(running->stopped());
  EXPECT_THAT(results, ElementsAre(WriteResult::kStored));
  EXPECT_THAT(transport.open, IsEmpty());
}

TEST_F(OperatorTest, AStopDoesNotWaitForEver) {
  start(1);
  running->stop();
  loop.advance(Operator::kLongestStop + kSecond);
  EXPECT_TRUE(running->stopped());
}

}  // namespace
}  // namespace reckon
