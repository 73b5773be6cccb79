// Volumes, images, hibernation, major upgrades, replica clusters and adoption.
#include "controllers/postgres/protocol/questions.h"
#include "reckon/text.h"
#include "tests/controllers/postgres/story.h"

namespace reckon {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kStorage =
    "{walStorage: {size: 2Gi}, tablespaces: [{name: _Big_One, storage: {size: 1Gi}}]}";
constexpr std::string_view kFollows =
    "{replica: {enabled: true, source: s}, externalClusters: [{name: s, connectionParameters: {host: h}}]}";

using PostgresVolumes = PostgresStory;

TEST_F(PostgresVolumes, AreMadeGrownAndRemovedTogether) {
  restarting = true;
  healthy_cluster(kStorage);
  EXPECT_EQ(status("pvcCount"), 9);
  EXPECT_EQ(scenario.get("PersistentVolumeClaim/db-1-tbs-1big-one", "/metadata/labels/cnpg.io~1instanceRole"),
            "primary");
  EXPECT_EQ(scenario.get("Pod/db-2", "/spec/containers/0/volumeMounts/[name=tbs-1big-one]/mountPath"),
            "/var/lib/postgresql/tablespaces/_Big_One");
  change("spec: {instances: 2, walStorage: {size: 3Gi}}");
  EXPECT_EQ(status("pvcCount"), 6);
  EXPECT_EQ(scenario.get("PersistentVolumeClaim/db-2-wal", "/spec/resources/requests/storage"), "3Gi");
  EXPECT_EQ(scenario.get("PersistentVolumeClaim/db-2", "/spec/resources/requests/storage"), "1Gi");
}

TEST_F(PostgresVolumes, AreAddedToARunningClusterWithoutAClone) {
  healthy_cluster();
  change(fmt::format("spec: {}", kStorage));
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_TRUE(scenario.get("Pod/db-1", "/spec/volumes/[name=pg-wal]"));
  EXPECT_THAT(writes_starting("create Job"), IsEmpty());
}

TEST_F(PostgresVolumes, AStandbyThatLosesOneIsClonedAgain) {
  healthy_cluster(kStorage);
  const Value old = uid("PersistentVolumeClaim/db-2");
  scenario.remove("PersistentVolumeClaim/db-2-tbs-1big-one");
  run();
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_NE(uid("PersistentVolumeClaim/db-2"), old);
  EXPECT_THAT(writes_starting("create Job"), ElementsAre("create Job a/db-2-join"));
}

TEST_F(PostgresVolumes, OnesThatThePrimaryLosesWithoutAPodAreNeverReplacedByEmptyOnes) {
  healthy_cluster("{instances: 1, walStorage: {size: 1Gi}}");
  change("metadata: {annotations: {cnpg.io/hibernation: 'on'}}");
  scenario.remove("PersistentVolumeClaim/db-1-wal");
  run();
  scenario.restart();
  change("metadata: {annotations: null}");
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("db-1-wal is lost"));
  EXPECT_THAT(writes_starting("create"), IsEmpty());
}

TEST_F(PostgresVolumes, AreAddedDuringAHibernationWithoutAClone) {
  healthy_cluster();
  change("metadata: {annotations: {cnpg.io/hibernation: 'on'}}");
  change(fmt::format("spec: {}", kStorage));
  change("metadata: {annotations: null}");
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_THAT(writes_starting("create Job"), IsEmpty());
}

TEST_F(PostgresVolumes, OneThatIsKeptApartFromARunningClusterIsNotAdoptedLater) {
  healthy_cluster("instances: 1");
  const Value apart =
      scenario.get("PersistentVolumeClaim/db-1").without("/metadata/ownerReferences").without("/metadata/uid");
  scenario.given_object(apart.with("/metadata/name", "db-7"));
  scenario.remove("Pod/db-1");
  run();
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_TRUE(scenario.get("PersistentVolumeClaim/db-7"));
  EXPECT_FALSE(scenario.get("PersistentVolumeClaim/db-7", "/metadata/ownerReferences"));
}

TEST_F(PostgresVolumes, RestoredWithoutTheirOwnerAreAdopted) {
  healthy_cluster(kStorage);
  change("status: {targetPrimary: db-2}");
  world.commit("a", "db");
  const Value spec = scenario.get("Cluster/db", "/spec");
  scenario.set_leader(false).remove("Cluster/db");
  for (const char* kind : {"PersistentVolumeClaim", "Pod", "Service", "Secret"}) {
    for (const Value& object : scenario.cluster().list(Key(type_of("v1", kind), "a", "")))
      scenario.given_object(object.without("/metadata/ownerReferences"));
  }
  for (const char* name : {"Role/db", "RoleBinding/db", "PodDisruptionBudget/db", "PodDisruptionBudget/db-primary"})
    scenario.remove(name);
  create("Cluster", "db", spec);
  scenario.set_leader(true).settle().writes();
  run();
  EXPECT_THAT(scenario.waits_for("Cluster/db"), HasSubstr("init containers of the restored Pod"));

  for (const char* pod : {"Pod/db-1", "Pod/db-2", "Pod/db-3"})
    scenario.patch(
        pod, "status: {initContainerStatuses: [{name: bootstrap-controller, state: {terminated: {exitCode: 0}}}]}");
  run();
  EXPECT_EQ(status("phase"), kHealthy) << scenario.waits_for("Cluster/db");
  EXPECT_EQ(status("currentPrimary"), "db-2");
  EXPECT_EQ(world.position("a", "db-2"), 1);
  EXPECT_THAT(writes_starting("create"), Each(HasSubstr("create Pod")));
}

using PostgresHibernation = PostgresStory;

TEST_F(PostgresHibernation, StopsThePrimaryFirstAndWakesWithTheSame) {
  healthy_cluster();
  change("status: {targetPrimary: db-2}");
  scenario.writes();
  targets = {};
  change("metadata: {annotations: {cnpg.io/hibernation: 'on'}}");
  EXPECT_THAT(writes_starting("delete"), ElementsAre("delete Pod a/db-2", "delete Pod a/db-1", "delete Pod a/db-3"));
  EXPECT_EQ(status("conditions/[type=cnpg.io~1hibernation]/reason"), "Hibernated");
  EXPECT_THAT(scenario.restart().advance(kDay).writes(), IsEmpty());
  change("metadata: {annotations: {cnpg.io/hibernation: 'off'}}");
  EXPECT_EQ(status("readyInstances"), 3);
  EXPECT_THAT(targets, ElementsAre("db-2"));
}

using PostgresImages = PostgresStory;

TEST_F(PostgresImages, ComeFromACatalogWhoseLossStopsNothing) {
  create_cluster(
      "{imageName: null, imageCatalogRef: {kind: ImageCatalog, name: c, major: 15}, postgresql: {extensions: [{name: "
      "a_b, dynamic_library_path: [mine]}]}}");
  run();
  EXPECT_EQ(status("phaseReason"), "ImageCatalog c does not exist");
  create("ImageCatalog", "c",
         yaml("images: [{major: 15, image: pg, extensions: [{name: a_b, image: {reference: e}, dynamic_library_path: "
              "[lib]}]}]"));
  run();
  EXPECT_EQ(status("pgDataImageInfo/extensions"),
            yaml("[{name: a_b, image: {reference: e}, dynamic_library_path: [mine]}]"));
  scenario.remove("ImageCatalog/c").remove("Pod/db-3");
  run();
  EXPECT_EQ(scenario.get("Pod/db-3", "/spec/volumes/[name=ext-a-b]/image/reference"), "e");
  EXPECT_EQ(status("phase"), "Cluster has incomplete or invalid image catalog");
}

TEST_F(PostgresImages, AMajorUpgradeRunsOnThePrimaryAndClonesTheStandbys) {
  healthy_cluster(kStorage);
  world.commit("a", "db");
  restarting = true;
  const Value volume = uid("PersistentVolumeClaim/db-1");
  world.stuck = {"db-1-major-upgrade"};
  change("spec: {imageName: 'pg:17.1'}");
  EXPECT_FALSE(status("instancesStatus"));
  const Value job = scenario.get("Job/db-1-major-upgrade", "/spec/template/spec");
  EXPECT_EQ(job.at("/containers/0/image"), "pg:17.1");
  EXPECT_EQ(job.at("/initContainers/[name=prepare]/image"), "pg:15.1");
  const Value standby = uid("PersistentVolumeClaim/db-2-wal");
  world.stuck = {};
  run();
  EXPECT_EQ(status("phase"), kHealthy) << scenario.waits_for("Cluster/db");
  EXPECT_EQ(status("pgDataImageInfo/majorVersion"), 17);
  EXPECT_EQ(uid("PersistentVolumeClaim/db-1"), volume);
  EXPECT_NE(uid("PersistentVolumeClaim/db-2-wal"), standby);
  EXPECT_EQ(world.position("a", "db-3"), 1);
  EXPECT_THAT(targets, ElementsAre("db-1"));
}

TEST_F(PostgresImages, AFailedMajorUpgradeIsTakenBackWithEveryVolume) {
  healthy_cluster();
  world.stuck = {"db-1-major-upgrade"};
  change("spec: {imageName: 'pg:17.1'}");
  scenario.patch("Job/db-1-major-upgrade", "status: {conditions: [{type: Failed, status: 'True'}]}").settle();
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("set the old image again"));
  change("spec: {imageName: 'pg:15.1'}");
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_THAT(writes_starting("delete PersistentVolumeClaim"), IsEmpty());
}

TEST_F(PostgresImages, AMajorUpgradeThatHasSucceededIsNotTakenBackBeforeItsJobSaysSo) {
  healthy_cluster();
  world.stuck = {"db-1-major-upgrade"};
  change("spec: {imageName: 'pg:17.1', walStorage: {size: 1Gi}}");
  EXPECT_TRUE(scenario.get("PersistentVolumeClaim/db-1-wal"));
  scenario.given(R"({apiVersion: v1, kind: Pod, status: {phase: Succeeded}, metadata: {namespace: a, name: upgrader,
    labels: {cnpg.io/cluster: db, cnpg.io/instanceName: db-1, cnpg.io/jobRole: major-upgrade}}})");
  scenario.patch("Cluster/db", "spec: {imageName: 'pg:15.1'}").settle();
  EXPECT_TRUE(scenario.get("Job/db-1-major-upgrade"));
  scenario.patch("Job/db-1-major-upgrade", "status: {succeeded: 1}").settle();
  EXPECT_EQ(status("pgDataImageInfo/majorVersion"), 17);
  EXPECT_FALSE(scenario.get("Pod/db-1"));
}

class PostgresReplicaCluster : public PostgresStory {
 protected:
  void run_as_standbys() {
    world.edit_status = [](std::string_view /*pod*/, const Value& status) {
      return status["isPrimary"].is_true() ? status.with_member("isPrimary", false).with_member("receivedLsn", "0/1")
                                           : status;
    };
  }
};

TEST_F(PostgresReplicaCluster, ItsPrimaryIsReplacedOnlyWhenItIsDownAndNotWhileItIsPromoted) {
  healthy_cluster();
  run_as_standbys();
  change(fmt::format("spec: {}", kFollows));
  EXPECT_EQ(status("phase"), kHealthy);
  crash("db-1");
  EXPECT_THAT(targets, ElementsAre("db-1", "pending", "db-2"));
  world.crashed = {};
  change("spec: {replica: {enabled: false}}");
  EXPECT_EQ(status("targetPrimary"), "db-2");
}

TEST_F(PostgresReplicaCluster, ADemotionGivesItsTokenOnceTheLastWalIsArchived) {
  healthy_cluster();
  change(fmt::format("spec: {}", kFollows));
  EXPECT_EQ(scenario.get("Cluster/db", "/metadata/annotations/cnpg.io~1fencedInstances"), R"(["*"])");
  EXPECT_THAT(denial("spec: {replica: {enabled: false}}"), HasSubstr("being demoted"));
  bool archived = false;
  scenario.answerer = [&](const Key& question) {
    return question.kind() == postgres::kArchivePartialWal.name && !archived ? Value() : world.answer(question);
  };
  run_as_standbys();
  scenario.given_object(
      scenario.get("Cluster/db")
          .with("/status/conditions/[type=ReplicaClusterDesignatedPrimaryTransition]/status", "True"));
  run();
  EXPECT_FALSE(status("demotionToken"));
  archived = true;
  run();
  EXPECT_THAT(base64_decode(status("demotionToken").str()).value(),
              HasSubstr(R"("redoWalFile":"000000010000000000000003")"));
  EXPECT_EQ(status("conditions/[type=ReplicaClusterSwitch]/status"), "True");
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_THAT(targets, ElementsAre("db-1"));
}

}  // namespace
}  // namespace reckon
