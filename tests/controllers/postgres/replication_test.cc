// No failover and no switchover by hand may lose a write that was promised to survive.
#include "tests/controllers/postgres/story.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class PostgresQuorum : public PostgresStory {
 protected:
  void start_with(std::string_view synchronous) {
    healthy_cluster(fmt::format("postgresql: {{synchronous: {{{}}}}}", synchronous));
  }
  void set(std::string_view synchronous) {
    change(fmt::format("spec: {{postgresql: {{synchronous: {}}}}}", synchronous));
  }

  Value quorum() const { return yaml(condition("SynchronousQuorum").str()).without("/configuration"); }

  void expect_held_for(std::string_view holders) {
    EXPECT_THAT(targets, ElementsAre("db-1"));
    EXPECT_THAT(status("phaseReason").str(), HasSubstr(fmt::format("no failover, since only {} may hold", holders)));
  }
};

TEST_F(PostgresQuorum, AStandbyOutsideTheClusterMayAloneHoldAWrite) {
  start_with("method: first, number: 1, standbyNamesPre: [dr]");
  crash("db-1");
  expect_held_for("dr");
  set("{standbyNamesPre: null}");
  expect_held_for("dr");
  change("status: {targetPrimary: db-2}");
  EXPECT_EQ(status("currentPrimary"), "db-2");
  EXPECT_EQ(quorum(), yaml("number: 1"));
}

TEST_F(PostgresQuorum, ItCountsTogetherWithTheInstancesThatAreDown) {
  start_with("method: any, number: 2, standbyNamesPre: [dr], standbyNamesPost: [DR, db-2]");
  crash("db-3");
  crash("db-1");
  expect_held_for("db-3, dr");
  world.crashed = {"db-1"};
  run();
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresQuorum, AnyNumberOfStandbysMatchAStar) {
  start_with("method: any, number: 2, standbyNamesPost: ['*']");
  crash("db-1");
  expect_held_for("*");
}

TEST_F(PostgresQuorum, NoEditAfterThePrimaryIsLostChangesWhatItRanWith) {
  start_with("method: any, number: 1");
  restarting = true;
  crash("db-3");
  crash("db-1");
  for (const std::string_view edit : {"{number: 2}", "{dataDurability: preferred}", "null"}) {
    set(edit);
    expect_held_for("db-3");
  }
}

TEST_F(PostgresQuorum, ARaisedNumberCountsOnceThePrimaryRunsWithIt) {
  start_with("method: any, number: 1");
  say("db-1", "loadedConfigurationHash: old");
  set("{number: 2}");
  EXPECT_EQ(quorum(), yaml("number: 1"));
  world.lagging = {"db-2"};
  world.step(scenario.now());
  world.edit_status = {};
  run();
  EXPECT_EQ(quorum(), yaml("number: 1"));  // db-3 alone may hold the earlier writes.
  world.lagging = {};
  run();
  crash("db-3");
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresQuorum, ARaiseThatNoInstanceHasLoadedDoesNotCount) {
  world.edit_status = [](std::string_view, const Value& status) {
    return status["error"] ? status : status.with_member("loadedConfigurationHash", "same");
  };
  start_with("method: any, number: 1");
  set("{number: 2}");
  crash("db-3");
  crash("db-1");
  expect_held_for("db-3");
}

TEST_F(PostgresQuorum, NorDoesOneThatWasMadeBeforeATakeoverDuringTheOutage) {
  start_with("method: any, number: 1");
  crash("db-3");
  crash("db-1");
  change("{spec: {postgresql: {synchronous: {number: 2}}}, status: {conditions: null}}");
  expect_held_for("db-3");
}

TEST_F(PostgresQuorum, TheOlderFieldsCountAlthoughTheyAreRefused) {
  healthy_cluster();
  change("spec: {minSyncReplicas: 1, maxSyncReplicas: 1}");
  crash("db-3");
  crash("db-1");
  expect_held_for("db-3");
}

TEST_F(PostgresQuorum, ALoweredNumberCountsAtOnce) {
  start_with("method: any, number: 2");
  world.unreachable = {"db-1"};
  set("{number: 1}");
  set("{number: 2}");
  crash("db-3");
  crash("db-1");
  expect_held_for("db-3");
}

TEST_F(PostgresQuorum, ItIsForgottenOnceThePrimaryRunsWithoutOne) {
  start_with("method: any, number: 1");
  set("null");
  EXPECT_FALSE(condition("SynchronousQuorum"));
  crash("db-3");
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresQuorum, WhatThePrimaryPublishedCounts) {
  start_with("method: any, number: 2");
  set("{failoverQuorum: true}");
  scenario.patch("FailoverQuorum/db", "status: {primary: db-1, standbyNumber: 1, standbyNames: [db-2, db-3]}");
  crash("db-3");
  crash("db-1");
  expect_held_for("db-3");
}

class PostgresSwitchover : public PostgresStory {
 protected:
  static constexpr std::string_view kToSecond = "status: {targetPrimary: db-2}";

  void lag(std::string_view spec = "{}") {
    healthy_cluster(spec);
    world.lagging = {"db-2"};
    world.commit("a", "db");
    run();
    scenario.writes();
  }
};

TEST_F(PostgresSwitchover, ToAStandbyThatDoesNotStreamIsRefusedAndSetBack) {
  lag("postgresql: {synchronous: {method: any, number: 1}}");
  EXPECT_THAT(denial(kToSecond), HasSubstr("status.targetPrimary"));
  EXPECT_THAT(denial("status: {targetPrimary: nobody}"), HasSubstr("status.targetPrimary"));
  EXPECT_EQ(denial("status: {targetPrimary: db-3}"), "");
  change(kToSecond);
  EXPECT_EQ(status("targetPrimary"), "db-1");
  EXPECT_EQ(condition("SwitchoverRefused"), "db-2 does not stream from db-1");
  EXPECT_TRUE(std::ranges::any_of(
      scenario.events(), [](const EventRequest& event) { return event.object["reason"] == "SwitchoverRefused"; }));
  EXPECT_THAT(writes_starting("patch Pod"), IsEmpty());  // The -rw Service never lost its Pod.
  scenario.advance(2 * kMinute);
  EXPECT_FALSE(condition("SwitchoverRefused"));

  world.lagging = {};
  run();
  EXPECT_EQ(denial(kToSecond), "");
  change(kToSecond);
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresSwitchover, SoIsOneToAStandbyThatIsFarBehindOrHasJustStopped) {
  healthy_cluster();
  world.far_behind = {"db-2"};
  change(kToSecond);
  EXPECT_EQ(status("currentPrimary"), "db-1");
  EXPECT_EQ(role("db-1"), "primary");
}

TEST_F(PostgresSwitchover, SoIsOneThatIsFoundFarBehindOnlyAfterThePrimaryHasStopped) {
  healthy_cluster();
  scenario.patch("Cluster/db", kToSecond).settle();
  world.unreachable = {"db-1"};
  world.far_behind = {"db-2"};
  EXPECT_EQ(scenario.settle().get("Cluster/db", "/status/targetPrimary"), "db-1");
}

TEST_F(PostgresSwitchover, APrimaryThatAnswersIsAliveThoughNotReady) {
  lag();
  scenario.patch("Pod/db-1", "status: {conditions: [{type: Ready, status: 'False'}]}").settle();
  EXPECT_THAT(denial(kToSecond), HasSubstr("status.targetPrimary"));
}

TEST_F(PostgresSwitchover, APrimaryThatOnlyReckonCannotReachIsAlive) {
  lag();
  world.unreachable = {"db-1"};
  run();
  change(kToSecond);
  EXPECT_EQ(status("currentPrimary"), "db-1");
}

TEST_F(PostgresSwitchover, OneThatStoppedThePrimaryAndSoTheStreamGoesOn) {
  healthy_cluster();
  scenario.patch("Cluster/db", kToSecond).settle();
  world.unreachable = {"db-1"};
  say("db-2", "isWalReceiverActive: false");
  scenario.settle();
  EXPECT_EQ(status("targetPrimary"), "db-2");
}

TEST_F(PostgresSwitchover, WhoeverFencesThePrimaryAcceptsTheLoss) {
  lag();
  change(R"(metadata: {annotations: {cnpg.io/fencedInstances: '["db-1"]'}})");
  EXPECT_EQ(denial(kToSecond), "");
  change(kToSecond);
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresSwitchover, ARefusedStandbyThatPromotesItselfAnywayNeverServes) {
  lag();
  change(kToSecond);
  say("db-2", "{isPrimary: true, timeLineID: 2}");
  world.crashed = {"db-1"};
  world.step(scenario.now());
  scenario.patch("Cluster/db", "status: {currentPrimary: db-2}").settle();
  EXPECT_EQ(status("currentPrimary"), "db-1");
  EXPECT_EQ(status("targetPrimary"), "db-3");
  EXPECT_EQ(role("db-2"), "replica");
}

class PostgresDiverged : public PostgresSwitchover {
 protected:
  // It is refused, promotes itself, and is then a standby that streams, as after a pg_rewind that did nothing.
  void diverge(std::string_view spec = "{}") {
    lag(spec);
    change(kToSecond);
    volume = uid("PersistentVolumeClaim/db-2");
    world.crashed = {"db-1"};
    world.step(scenario.now());
    scenario.patch("Cluster/db", "status: {currentPrimary: db-2}").settle();
    world.lagging = {};
  }

  Value volume;
};

TEST_F(PostgresDiverged, ItIsClonedAgainOnceAPrimaryServes) {
  diverge();
  EXPECT_EQ(condition("StandbysDiverged"), "db-2");
  EXPECT_EQ(uid("PersistentVolumeClaim/db-2"), volume);
  world.crashed = {};
  run();
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_EQ(status("readyInstances"), 3);
  EXPECT_NE(uid("PersistentVolumeClaim/db-2"), volume);
  EXPECT_FALSE(condition("StandbysDiverged"));
}

TEST_F(PostgresDiverged, ItIsNeverElectedNorDeletedWhileItIsAllThatIsLeft) {
  diverge("instances: 2");
  run();
  scenario.advance(kHour);
  run();
  EXPECT_EQ(status("targetPrimary"), "db-1");
  EXPECT_EQ(uid("PersistentVolumeClaim/db-2"), volume);

  change(kToSecond);  // By hand, accepting the loss.
  EXPECT_EQ(role("db-2"), "primary");
  EXPECT_FALSE(condition("StandbysDiverged"));
}

TEST_F(PostgresDiverged, ItDoesNotCountAsStreamingWhileTheSpecKeepsItsVolume) {
  diverge();
  world.crashed = {};
  change("spec: {noSuchField: 1}");
  EXPECT_EQ(uid("PersistentVolumeClaim/db-2"), volume);
  EXPECT_EQ(condition("StandbysStreaming"), "db-2");
  EXPECT_THAT(denial(kToSecond), HasSubstr("status.targetPrimary"));
}

TEST_F(PostgresDiverged, APollShowsItToo) {
  lag();
  change(kToSecond);
  say("db-2", "{isPrimary: true, timeLineID: 2}");
  scenario.settle();
  EXPECT_EQ(condition("StandbysDiverged"), "db-2");
}

TEST_F(PostgresDiverged, ItDoesNotDisplaceAThirdInstanceThatWasElectedMeanwhile) {
  lag();
  change(kToSecond);
  crash("db-1");
  ASSERT_EQ(role("db-3"), "primary");
  scenario.patch("Cluster/db", "status: {currentPrimary: db-2}").settle();
  EXPECT_EQ(status("currentPrimary"), "db-3");
  EXPECT_EQ(role("db-3"), "primary");
  EXPECT_TRUE(scenario.get("PersistentVolumeClaim/db-2", "/metadata/deletionTimestamp"));
}

TEST_F(PostgresSwitchover, ThePrimaryHasTimeToRestartBeforeTheRefusedStandbyIsElected) {
  lag("instances: 2");
  change(kToSecond);
  crash("db-1");
  scenario.advance(119 * kSecond);
  EXPECT_EQ(status("targetPrimary"), "db-1");
  scenario.advance(kSecond);
  EXPECT_EQ(status("targetPrimary"), "db-2");
}

}  // namespace
}  // namespace reckon
