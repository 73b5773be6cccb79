#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "controllers/release_image/controller.h"
#include "controllers/release_image/ignition.h"
#include "reckon/bcrypt.h"
#include "tests/controllers/stories.h"

namespace reckon {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kRelease = "InternalReleaseImage/cluster";
constexpr std::string_view kConfig = "ControllerConfig/machine-config-controller";
constexpr std::string_view kMaster = "MachineConfig/02-master-internalreleaseimage";
constexpr std::string_view kWorker = "MachineConfig/02-worker-internalreleaseimage";
constexpr std::string_view kAuth = "Secret/internal-release-image-registry-auth";
constexpr std::string_view kTls = "Secret/internal-release-image-tls";
constexpr std::string_view kPull = "Secret/pull-secret";
constexpr std::string_view kOperator = "openshift-machine-config-operator";
constexpr std::string_view kAlpha = "machineconfiguration.openshift.io/v1alpha1";
constexpr std::string_view kV1 = "machineconfiguration.openshift.io/v1";
constexpr const char* kPatchMaster = "patch MachineConfig 02-master-internalreleaseimage";

class ReleaseImage : public ControllerStory {
 protected:
  ReleaseImage() : ControllerStory(release_image::controller()) {
    cluster.given(R"(
apiVersion: machineconfiguration.openshift.io/v1alpha1
kind: InternalReleaseImage
metadata: {name: cluster}
spec: {releases: [{name: one}, {name: two}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: ControllerConfig
metadata: {name: machine-config-controller}
spec: {images: {dockerRegistryImage: "r.test/registry@sha256:11"}, rootCAData: Y2EK, dns: {spec: {baseDomain: a.test}},
       internalRegistryPullSecret: never-logged, proxy: {httpProxy: never-logged}, cloudProviderConfig: never-logged}
---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {image: release}}}
)");
    cluster.given_object(secret(kOperator, "internal-release-image-tls", "{tls.crt: crt, tls.key: canary-key}"));
    cluster.given_object(secret(kOperator, "internal-release-image-registry-auth", "password: canary-one"));
    cluster.given_object(secret("openshift-config", "pull-secret",
                                R"(.dockerconfigjson: '{"auths": {"m": {"auth": "x"}}, "k": null}')"));

    // Stands for bcrypt: the password, and a salt that is new each time.
    cluster.answerer = [this](const Key& question) {
      asked.push_back(question);
      const Value secret = question_secret(question);
      const std::string start = fmt::format("{:.<50.50}", secret["password"].str());
      if (question.kind() == kBcryptHash.name)
        return Value::object({{"secret", fmt::format("{}{:010}", start, asked.size())}});
      return Value::object({{"verifies", secret["hash"].str().starts_with(start)}});
    };
  }

  std::string data(std::string_view name, std::string_view key) const {
    return base64_decode(cluster.get(name)["data"][key].str()).value();
  }

  Scenario& set_data(std::string_view name, std::string_view key, std::string_view bytes) {
    return cluster.given_object(cluster.get(name).with(pointer_to("/data", key), base64_encode(bytes)));
  }

  Value file(std::string_view name, int index) const {
    return cluster.get(name, "/spec/config/storage/files").item(index).at("/contents/source");
  }

  Value auths() const { return parse_json(data(kPull, ".dockerconfigjson")).value()["auths"]; }

  void expect_held_back(const std::string& reason) {
    EXPECT_THAT(cluster.advance(kMinute).writes(), IsEmpty()) << reason;
    EXPECT_THAT(cluster.error("InternalReleaseImage/cluster"), HasSubstr(reason));
    EXPECT_THAT(cluster.error("InternalReleaseImage/cluster"), Not(HasSubstr("canary")));
  }

  std::vector<Key> asked;
};

TEST_F(ReleaseImage, InstallsInSixWritesAndThenIsSilent) {
  EXPECT_THAT(cluster.settle().writes(),
              ElementsAre("patch Secret openshift-machine-config-operator/internal-release-image-registry-auth",
                          "patch InternalReleaseImage cluster", "create MachineConfig 02-master-internalreleaseimage",
                          "create MachineConfig 02-worker-internalreleaseimage",
                          "patch Secret openshift-config/pull-secret", "patch-status InternalReleaseImage cluster"));
  EXPECT_EQ(file(kMaster, 0), "data:," + percent_encode(data(kAuth, "htpasswd")));
  EXPECT_EQ(cluster.get(kWorker, "/spec"), yaml(R"(config: {ignition: {version: 3.5.0}, storage: {files: [
      {contents: {source: "data:,ca"}, mode: 420, overwrite: true, path: /etc/pki/ca-trust/source/anchors/iri-root-ca.crt}]}})"));
  EXPECT_EQ(data(kPull, ".dockerconfigjson"),
            R"({"auths":{"api-int.a.test:22625":{"auth":"b3BlbnNoaWZ0OmNhbmFyeS1vbmU="},"m":{"auth":"x"}},"k":null})");
  EXPECT_EQ(cluster.get(kRelease, "/status/releases/1"),
            yaml(R"({name: two, image: release, conditions: [{type: Available,
      status: "True", reason: Installed, message: Release bundle is available, lastTransitionTime: "2026-01-01T00:00:00Z"}]})"));
  expect_silence();
}

TEST_F(ReleaseImage, NoQuestionIsAskedTwice) {
  const Value tls = cluster.settle().get(kTls);
  cluster.remove(kTls).advance(kHour).given_object(tls).settle().remove(kMaster).advance(kHour).restart().settle();
  ASSERT_EQ(asked.size(), 2);
  EXPECT_EQ(asked[0].kind(), "bcrypt-hash");
  EXPECT_EQ(asked[1].kind(), "bcrypt-verify");
}

TEST_F(ReleaseImage, RotationRollsTheControlPlaneOnce) {
  cluster.settle().writes();
  EXPECT_THAT(set_data(kAuth, "password", "a:b\n").settle().writes(),
              ElementsAre(HasSubstr("registry-auth"), kPatchMaster, HasSubstr("pull-secret")));
  EXPECT_EQ(auths()["api-int.a.test:22625"]["auth"], base64_encode("openshift:a:b\n"));
}

TEST_F(ReleaseImage, AMatchingHtpasswdIsKeptByteForByteAndAnyOtherReplaced) {
  cluster.settle();
  const std::string good = data(kAuth, "htpasswd");
  set_data(kAuth, "htpasswd", good + "\nother:x\n").settle();
  EXPECT_EQ(data(kAuth, "htpasswd"), good + "\nother:x\n");
  for (const std::string& bad : {"admin:" + good.substr(10), std::string("openshift:junk"), std::string()}) {
    set_data(kAuth, "htpasswd", bad).settle();
    EXPECT_EQ(data(kAuth, "htpasswd").substr(0, 60), good.substr(0, 60));
  }
}

TEST_F(ReleaseImage, AConflictIsDecidedAgainFromTheNewerObject) {
  cluster.settle().writes();
  set_data(kPull, ".dockerconfigjson", R"({"auths": {"theirs": {}}})").cluster().take_events();  // Not yet seen.
  EXPECT_THAT(set_data(kAuth, "password", "two").advance(kSecond).writes(),
              Contains("patch Secret openshift-config/pull-secret").Times(2));
  EXPECT_EQ(auths().shape(), yaml("['api-int.a.test:22625', theirs]"));
}

TEST_F(ReleaseImage, DeletionTakesOnlyWhatIsOursAndNeedsNoInput) {
  cluster.given("{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: theirs}}");
  cluster.patch(kRelease, "metadata: {finalizers: [theirs, example.com/keep]}").settle();
  EXPECT_EQ(cluster.get(kRelease, "/metadata/finalizers/2"), "02-master-internalreleaseimage");
  cluster.remove(kConfig).remove(kAuth).settle().writes();
  EXPECT_THAT(cluster.remove(kRelease).settle().writes(),
              ElementsAre("delete MachineConfig 02-master-internalreleaseimage",
                          "delete MachineConfig 02-worker-internalreleaseimage", "patch InternalReleaseImage cluster"));
  EXPECT_EQ(cluster.get(kRelease, "/metadata/finalizers"), yaml("[theirs, example.com/keep]"));
  EXPECT_TRUE(auths()["api-int.a.test:22625"]);
  expect_silence();
}

TEST_F(ReleaseImage, UpstreamsFinalizerGoesWithOurs) {
  cluster.patch(kRelease, "metadata: {finalizers: [internalreleaseimage.machineconfiguration.openshift.io]}").settle();
  EXPECT_EQ(cluster.get(kRelease, "/metadata/finalizers").size(), 3);
  EXPECT_FALSE(cluster.remove(kRelease).settle().get(kRelease));
  EXPECT_FALSE(cluster.get(kMaster));
}

TEST_F(ReleaseImage, ADeletionThatBeganUnderUpstreamIsFinished) {
  cluster.given(fmt::format("{{apiVersion: {}, kind: MachineConfig, metadata: {{name: {}}}}}", kV1,
                            "02-master-internalreleaseimage"));
  cluster.patch(kRelease, "metadata: {finalizers: [internalreleaseimage.machineconfiguration.openshift.io, a.test/b]}");
  EXPECT_THAT(cluster.remove(kRelease).settle().writes(),
              ElementsAre("delete MachineConfig 02-master-internalreleaseimage", "patch InternalReleaseImage cluster"));
  EXPECT_EQ(cluster.get(kRelease, "/metadata/finalizers"), yaml("[a.test/b]"));
}

TEST_F(ReleaseImage, ADeletionFoundOnlyByListingAgainIsAnOrdinaryOne) {
  cluster.settle().remove(kMaster).cluster().take_events();
  EXPECT_THAT(cluster.restart().settle().writes(), ElementsAre("create MachineConfig 02-master-internalreleaseimage"));
}

TEST_F(ReleaseImage, EachInputsArrivalIsATrigger) {
  const std::string_view inputs[] = {kConfig, kTls, kAuth, kPull, "ClusterVersion/version"};
  std::vector<Value> objects;
  for (const std::string_view name : inputs) {
    objects.push_back(cluster.get(name));
    cluster.remove(name);
  }
  for (const Value& object : objects) {
    EXPECT_THAT(cluster.settle().waits_for(kRelease), HasSubstr(Key::of(object).to_string()));
    EXPECT_FALSE(cluster.get(kRelease, "/status"));
    cluster.given_object(object);
  }
  EXPECT_EQ(cluster.settle().writes().size(), 6);
}

TEST_F(ReleaseImage, FollowsEveryFieldThatItReadsButKeepsItsStatus) {
  cluster.settle().patch(kConfig, "spec: {rootCAData: bmV3, dns: {spec: {baseDomain: b.test}}}");
  cluster.patch("ClusterVersion/version", "status: {desired: {image: newer}}").settle();
  EXPECT_EQ(file(kWorker, 0), "data:,new");
  EXPECT_EQ(auths().shape(), yaml("['api-int.a.test:22625', 'api-int.b.test:22625', m]"));
  EXPECT_EQ(cluster.get(kRelease, "/status/releases/0/image"), "release");
}

TEST_F(ReleaseImage, AReplacedPullSecretIsMergedAtOnceAndARightOneLeftAlone) {
  cluster.settle();
  set_data(kPull, ".dockerconfigjson", R"({"auths": {}})").settle().writes();
  const Value entry = auths()["api-int.a.test:22625"];
  ASSERT_TRUE(entry["auth"]);
  const Value spaced = Value().with("/auths/api-int.a.test:22625", entry.with("/email", "e"));
  EXPECT_THAT(set_data(kPull, ".dockerconfigjson", to_pretty_json(spaced)).settle().writes(), IsEmpty());
}

TEST_F(ReleaseImage, ABadPasswordIsFoundBeforeAnyWrite) {
  cluster.patch(kAuth, "data: null");
  expect_held_back("data.password is missing or empty");
  set_data(kAuth, "password", "");
  expect_held_back("data.password is missing or empty");
  set_data(kAuth, "password", std::string(73, 'x'));
  expect_held_back("data.password is longer than 72 bytes");
  set_data(kAuth, "password", std::string("canary\0x", 8));
  expect_held_back("data.password holds a NUL byte");
  EXPECT_EQ(set_data(kAuth, "password", std::string(72, 'x')).settle().writes().size(), 6);
}

TEST_F(ReleaseImage, AnImageThatCouldMeanMoreIsRefused) {
  for (const char* image : {"", "a b", "a\n", "a'", "a\"", "$(x)", "`x`", "a;b", "a|b", "a%n", "a\\", "--privileged"}) {
    cluster.given_object(cluster.get(kConfig).with("/spec/images/dockerRegistryImage", image));
    expect_held_back("spec.images.dockerRegistryImage");
  }
}

TEST_F(ReleaseImage, LaterBadInputStopsOnlyTheLaterSteps) {
  cluster.patch(kConfig, "spec: {dns: null}").settle().writes();
  EXPECT_TRUE(cluster.get(kWorker));
  expect_held_back("spec.dns.spec.baseDomain");
  cluster.patch(kConfig, "spec: {dns: {spec: {baseDomain: a.test}}}");
  for (const char* json : {"canary", "[]", "{}", R"({"auths": []})", R"({"auths": null})"}) {
    set_data(kPull, ".dockerconfigjson", json);
    expect_held_back(".dockerconfigjson");
  }
  cluster.patch(kTls, "data: {tls.key: null}");
  expect_held_back("tls.key");
}

TEST_F(ReleaseImage, ANamesakeInAnotherNamespaceIsNeverSeen) {
  cluster.settle().decisions();
  cluster.given_object(secret("elsewhere", "internal-release-image-registry-auth", "password: other")).settle();
  EXPECT_EQ(cluster.decisions(), 0);
  EXPECT_THAT(cluster.log_text(Scenario::Secrets::kShown), Not(HasSubstr("elsewhere")));
}

TEST_F(ReleaseImage, RestoresWhatItOwnsAndDropsTheVersionAnnotation) {
  const Value master = cluster.settle().get(kMaster);
  cluster.patch(kRelease, "{metadata: {finalizers: null}, status: null}");
  cluster
      .patch(kMaster, R"({spec: {fips: false, config: {passwd: {}}}, metadata: {labels: null, ownerReferences: null,
      annotations: {machineconfiguration.openshift.io/generated-by-controller-version: abc, mine: x}}})")
      .settle();
  for (const char* part : {"/metadata/labels", "/metadata/ownerReferences", "/spec/config"})
    EXPECT_EQ(cluster.get(kMaster, part), master.at(part));
  EXPECT_EQ(cluster.get(kMaster, "/metadata/annotations"), yaml("mine: x"));
  EXPECT_EQ(cluster.get(kMaster, "/spec/fips"), false);
  EXPECT_EQ(cluster.get(kRelease, "/metadata/finalizers").size(), 2);
  EXPECT_EQ(cluster.get(kRelease, "/status/releases").size(), 2);
}

TEST_F(ReleaseImage, EncodesAnyBytes) {
  set_data(kTls, "tls.key", " a\r\nb\r~*'()!%\xff\r\n\n");
  set_data(kTls, "tls.crt", "\n").settle();
  EXPECT_EQ(file(kMaster, 3), "data:,%20a%0Ab%0D~*'()!%25%FF");
  EXPECT_EQ(file(kMaster, 2), "data:,");
}

TEST_F(ReleaseImage, SecretsAreMaskedAndWhatItNeverReadsIsDropped) {
  cluster.settle();
  expect_masked("canary-key");
  expect_masked(base64_encode("canary-one").substr(0, 12));
  EXPECT_THAT(cluster.log_text(Scenario::Secrets::kShown), Not(HasSubstr("never-logged")));

  const Value theirs = cluster.get(kMaster).with("/spec/config/systemd/units/1", yaml("{name: x, contents: canary}"));
  const std::string shown = to_json(cluster.masked(theirs));
  EXPECT_THAT(shown, Not(HasSubstr("canary")));
  EXPECT_THAT(shown, HasSubstr("ExecStart="));
}

TEST_F(ReleaseImage, WhereBothVersionsAreServedOnlyV1Acts) {
  cluster.given_object(cluster.get(kRelease).with("/apiVersion", kV1));
  EXPECT_EQ(cluster.settle().writes().size(), 6);
  EXPECT_EQ(cluster.get(kMaster, "/metadata/ownerReferences/0/apiVersion"), kV1);
}

TEST_F(ReleaseImage, V1AloneIsEnough) {
  const Value release = cluster.get(kRelease);
  cluster.remove(kRelease).fail_sources("InternalReleaseImage", kNotServed, kAlpha);
  EXPECT_EQ(cluster.given_object(release.with("/apiVersion", kV1)).settle().writes().size(), 6);
}

// Another's condition is written back with ours.
TEST_F(ReleaseImage, PathsAreCheckedAgainstTheCrds) {
  cluster.patch(kRelease, "status: {conditions: [{type: Other, reasn: Odd}]}")
      .fail_sources("ClusterVersion", kNotServed);
  EXPECT_THAT([&] { cluster.settle(); }, throws_unknown_path("/reasn of InternalReleaseImage"));
}

class ReleaseImageWithout : public ReleaseImage, public ::testing::WithParamInterface<const char*> {};

TEST_P(ReleaseImageWithout, IsDegradedUntilTheKindIsServedAndThenInstalled) {
  const Value tls = cluster.get(kTls);
  cluster.remove(kTls).fail_sources(GetParam(), kNotServed).settle();
  const Value degraded = cluster.get(kRelease, "/status/conditions/[type=Degraded]");
  EXPECT_EQ(degraded["status"], "True");
  EXPECT_EQ(degraded["reason"], "KindNotServed");
  EXPECT_THAT(std::string(degraded["message"].str()), HasSubstr(fmt::format("does not serve {} in", GetParam())));
  EXPECT_EQ(cluster.get(kRelease, "/status/releases"), yaml("[{name: one}, {name: two}]"));
  cluster.given_object(tls).settle();
  expect_silence();

  cluster.fail_sources(GetParam(), "").settle();
  EXPECT_FALSE(cluster.get(kRelease, "/status/conditions"));
  EXPECT_EQ(cluster.get(kRelease, "/status/releases/1/image"), "release");
}

TEST_P(ReleaseImageWithout, KeepsItsReleasesAndCanBeDeleted) {
  const Value releases = cluster.settle().get(kRelease, "/status/releases");
  cluster.fail_sources(GetParam(), kNotServed).settle();
  EXPECT_EQ(cluster.get(kRelease, "/status/conditions/0/reason"), "KindNotServed");
  EXPECT_EQ(cluster.get(kRelease, "/status/releases"), releases);
  EXPECT_FALSE(cluster.remove(kRelease).settle().get(kRelease));
}

INSTANTIATE_TEST_SUITE_P(, ReleaseImageWithout,
                         ::testing::Values("ControllerConfig", "MachineConfig", "ClusterVersion"));

std::string golden(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream("tests/controllers/golden/" + name).rdbuf();
  return text.str();
}

// A change to either text, even to a comment, reboots every user's control plane. Say so in the release notes.
TEST(ReleaseImageGolden, TheUnitAndTheLoaderDoNotChange) {
  const std::string image = "images.example.com/ocp/registry@sha256:" + std::string(64, '1');
  EXPECT_EQ(release_image::registry_unit(image), golden("iri-registry.service"));
  EXPECT_EQ(release_image::image_loader(image), golden("load-registry-image.sh"));
}

}  // namespace
}  // namespace reckon
