#include "adapters/election/election.h"

#include "reckon/logging.h"
#include "tests/adapters/election/lease_fakes.h"

namespace reckon {
namespace {

class ElectionTest : public testing::Test {
 protected:
  struct Replica {
    Replica(ElectionTest& test, const ElectionOptions& options)
        : link(test.loop, [&test](const HttpRequest& request) { return test.serve(request); }),
          server(test.loop, link, test.replicas.size() + 1),
          election(server, options, [&test, this](bool leading) {
            terms += leading ? 1 : 0;
            test.check_exclusion();
          }) {
      election.stand();
    }

    Link link;
    ApiServer server;
    Election election;
    int terms = 0;
  };

  void SetUp() override { configure_logging({.level = Level::kError, .destination = quiet.get()}); }
  void TearDown() override { configure_logging({}); }

  HttpResponse serve(const HttpRequest& request) {
    const bool is_own = request.path.ends_with("/own") || request.body.find("\"own\"") != std::string::npos;
    return (is_own ? own : upstream).serve(request);
  }

  Replica& join(const std::string& name, std::vector<std::string> further_names = {}) {
    ElectionOptions options{"ns", name, "replica-" + std::to_string(replicas.size())};
    options.further_names = std::move(further_names);
    Replica& replica = replicas.emplace_back(*this, options);
    if (!options.further_names.empty()) with_both.push_back(&replica);
    loop.advance(5 * kSecond);
    return replica;
  }

  void check_exclusion() {
    const auto leads = [](const Replica& replica) { return replica.election.leading(); };
    if (std::ranges::none_of(with_both, [&](const Replica* replica) { return leads(*replica); })) return;
    EXPECT_EQ(std::ranges::count_if(replicas, leads), 1) << "at " << format_duration(loop.now());
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> quiet{std::tmpfile(), std::fclose};
  ManualLoop loop;
  LeaseStore own;
  LeaseStore upstream;
  std::list<Replica> replicas;
  std::vector<Replica*> with_both;
};

TEST_F(ElectionTest, WaitsForTheHolderOfEitherLeaseAndThenExcludesBoth) {
  Replica& earlier_release = join("own");
  Replica& other_operator = join("upstream");
  Replica& replica = join("own", {"upstream"});
  for (Replica* holder : {&earlier_release, &other_operator}) {
    loop.advance(kMinute);
    EXPECT_FALSE(replica.election.leading());
    holder->election.resign();
  }
  loop.advance(3 * kSecond);
  EXPECT_TRUE(replica.election.leading());
  for (Replica* rival : {&earlier_release, &other_operator}) rival->election.stand();
  loop.advance(kMinute);
  EXPECT_TRUE(replica.election.leading());

  replica.election.resign();
  loop.advance(3 * kSecond);
  EXPECT_FALSE(replica.election.releasing());
  EXPECT_TRUE(earlier_release.election.leading() && other_operator.election.leading());
}

TEST_F(ElectionTest, AStandbyWaitsOneTermForACrashedLeaderAndNotOneForEachLease) {
  Replica& first = join("own", {"upstream"});
  Replica& second = join("own", {"upstream"});
  first.link.down = true;
  loop.advance(17 * kSecond);
  EXPECT_TRUE(second.election.leading());
}

TEST_F(ElectionTest, LosingEitherLeaseEndsTheLeadership) {
  Replica& replica = join("own", {"upstream"});
  for (LeaseStore* store : {&own, &upstream}) {
    ASSERT_TRUE(replica.election.leading());
    store->lease = store->lease.with("/spec/holderIdentity", "other").with("/metadata/resourceVersion", "forced");
    loop.advance(3 * kSecond);
    EXPECT_FALSE(replica.election.leading());
    loop.advance(20 * kSecond);
  }
  EXPECT_EQ(replica.terms, 3);
}

TEST_F(ElectionTest, NeverLeadsBesideAnotherUnderRandomFaults) {
  Jitter dice(11);
  for (int i = 0; i < 2; ++i) join("own", {"upstream"});
  for (const char* name : {"own", "upstream"}) join(name);
  for (int step = 0; step < 1500; ++step) {
    Replica& replica = *std::next(replicas.begin(), dice.between(0, 3));
    const Duration fault = dice.between(0, 4);
    replica.link.down = fault == 0;
    replica.link.delay = fault == 1 ? dice.between(1, 4 * kSecond) : kMillisecond;
    fault == 2 ? replica.election.resign() : replica.election.stand();
    loop.advance(dice.between(0, 8 * kSecond));
  }
  for (const Replica& replica : replicas) EXPECT_GT(replica.terms, 10);
}

}  // namespace
}  // namespace reckon
