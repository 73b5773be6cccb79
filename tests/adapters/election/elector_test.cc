#include "adapters/election/elector.h"

#include <list>

#include "reckon/json.h"
#include "reckon/logging.h"
#include "tests/adapters/election/lease_fakes.h"

namespace reckon {
namespace {

class ElectorTest : public testing::Test {
 protected:
  struct Replica {
    Replica(ElectorTest& test, const std::string& name, uint64_t seed)
        : link(test.loop, test.store),
          server(test.loop, link, seed),
          elector(server, {"ns", "lease", name}, [&test, this](bool leading) {
            test.leaders += leading ? 1 : -1;
            EXPECT_LE(test.leaders, 1) << "at " << format_duration(test.loop.now());
            changes.push_back(test.loop.now());
          }) {
      elector.stand();
    }

    Link link;
    ApiServer server;
    Elector elector;
    std::vector<Duration> changes;
  };

  void SetUp() override { configure_logging({.level = Level::kError, .destination = quiet.get()}); }
  void TearDown() override { configure_logging({}); }

  Replica& join(uint64_t seed = 1) {
    Replica& replica =
        replicas.emplace_back(*this, "replica-" + std::to_string(replicas.size()), seed + replicas.size());
    loop.advance(5 * kSecond);
    return replica;
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> quiet{std::tmpfile(), std::fclose};
  ManualLoop loop;
  LeaseStore store;
  int leaders = 0;
  std::list<Replica> replicas;
};

TEST_F(ElectorTest, AResignationHandsOverWithinOneRetryPeriod) {
  Replica& first = join();
  Replica& second = join();
  loop.advance(kHour);
  ASSERT_TRUE(first.elector.leading());
  first.elector.resign();
  loop.advance(2 * kSecond + 10 * kMillisecond);
  EXPECT_TRUE(second.elector.leading());
  EXPECT_FALSE(first.elector.releasing());
  EXPECT_EQ(store.lease.at("/spec/leaseTransitions").integer(), 1);
}

TEST_F(ElectorTest, ALeaderThatIsCutOffStopsByTheDeadlineAndStandsAgain) {
  Replica& first = join();
  Replica& second = join();
  first.link.down = true;
  const Duration cut_at = loop.now();
  loop.advance(kMinute);
  EXPECT_THAT(first.changes.back() - cut_at, testing::AllOf(testing::Ge(8 * kSecond), testing::Le(10 * kSecond)));
  EXPECT_THAT(second.changes.back() - cut_at, testing::AllOf(testing::Ge(13 * kSecond), testing::Le(17 * kSecond)));
  first.link.down = false;
  second.elector.resign();
  loop.advance(10 * kSecond);
  EXPECT_TRUE(first.elector.leading());
}

TEST_F(ElectorTest, ANewProcessWaitsTheHoldersOwnTermHoweverOldTheRecordLooks) {
  store.lease =
      *parse_json(R"({"metadata":{"labels":{"a":"b"}},"spec":{"holderIdentity":"other","leaseDurationSeconds":60,
                                "renewTime":"2001-01-01T00:00:00.000000Z"}})");
  Replica& replica = join();
  loop.advance(54 * kSecond);
  EXPECT_FALSE(replica.elector.leading());
  loop.advance(2 * kSecond);
  EXPECT_TRUE(replica.elector.leading());
  EXPECT_EQ(store.lease.at("/metadata/labels/a").str(), "b");
}

TEST_F(ElectorTest, DeletingTheLeaseGivesNoSecondLeader) {
  Replica& first = join();
  Replica& second = join();
  second.link.down = true;
  loop.advance(kMinute);
  second.link.down = false;
  first.link.down = true;
  store.lease = {};
  loop.advance(kMinute);
  EXPECT_TRUE(second.elector.leading());
}

TEST_F(ElectorTest, ALeaderYieldsAsSoonAsItSeesAnotherHolder) {
  Replica& replica = join();
  store.lease = store.lease.with("/spec/holderIdentity", "other").with("/metadata/resourceVersion", "forced");
  loop.advance(2 * kSecond + 10 * kMillisecond);
  EXPECT_FALSE(replica.elector.leading());
  replica.elector.resign();
  loop.advance(kSecond);
  EXPECT_EQ(store.lease.at("/spec/holderIdentity").str(), "other");
}

TEST_F(ElectorTest, NeverTwoLeadersUnderRandomFaults) {
  Jitter dice(7);
  for (int i = 0; i < 3; ++i) join();
  for (int step = 0; step < 1500; ++step) {
    Replica& replica = *std::next(replicas.begin(), dice.between(0, 2));
    const Duration fault = dice.between(0, 5);
    replica.link.down = fault == 0;
    replica.link.delay = fault == 1 ? dice.between(1, 4 * kSecond) : kMillisecond;
    fault == 2 ? replica.elector.resign() : replica.elector.stand();
    loop.advance(dice.between(0, 8 * kSecond));
  }
  for (Replica& replica : replicas) {
    EXPECT_GT(replica.changes.size(), 40);
    replica.link.down = false;
    replica.link.delay = kMillisecond;
    replica.elector.stand();
  }
  loop.advance(kMinute);
  EXPECT_EQ(leaders, 1);
}

}  // namespace
}  // namespace reckon
