#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "controllers/aks_pool/spec.h"
#include "controllers/aks_pool/version.h"
#include "reckon/quantity.h"
#include "reckon/scenario.h"

namespace reckon::aks_pool {
namespace {

using ::testing::HasSubstr;

SpecInputs inputs(std::string_view pool_spec, std::string_view stored_spec = "") {
  return {yaml(pool_spec), "web", "shop-aks", "/subnet", 3, "", "", yaml(stored_spec)};
}

Value spec(std::string_view pool_spec, std::string_view stored_spec = "") {
  return build_spec(inputs(pool_spec, stored_spec)).value();
}

TEST(AksVersion, EveryPairGivesUpstreamsResult) {
  std::ostringstream text;
  text << std::ifstream("tests/data/aks_pool/versions.json").rdbuf();
  const Value pairs = yaml(text.str())["cases"];
  ASSERT_EQ(pairs.size(), 29) << "run the tests from the project's root";
  for (const Value& pair : pairs.items()) {
    SpecInputs given = inputs("mode: User");
    given.machine_pool_version = pair["poolVersion"].str();
    given.auto_upgrade_version = pair["autoUpgradeVersion"].str();
    EXPECT_EQ(build_spec(given).value()["orchestratorVersion"], pair["expected"].unless_empty()) << pair;
  }
}

TEST(AksVersion, OrdersAsSemanticVersioningDoes) {
  const std::vector<std::string_view> rising = {"1.0.0-2",    "1.0.0-10",     "1.0.0-a",       "1.0.0-a.1", "1.0.0-a.b",
                                                "1.0.0-b+01", "1.0.0-b-c.11", "1.0.0+x-y.007", "1.1",       "v2"};
  for (size_t low = 0; low < rising.size(); ++low) {
    for (size_t high = low + 1; high < rising.size(); ++high) {
      EXPECT_EQ(higher_version(rising[low], rising[high]), rising[high]);
      EXPECT_EQ(higher_version(rising[high], rising[low]), rising[high]);
    }
  }
  for (const std::string_view invalid : {"9.0.0-", "9.0.0+", "9.0.0-01", "9.0.0-a..b", "9.0.0+a+b", "9+a", "v", " 9"}) {
    EXPECT_EQ(higher_version(invalid, "0"), "0") << invalid;
  }
}

TEST(AksVersion, NeverGoesDown) {
  EXPECT_EQ(choose_version("v1.27.3", "", "1.29.0"), "1.29.0");
  EXPECT_EQ(choose_version("v1.27.3", "", "v1.29.0"), "v1.29.0");
  EXPECT_EQ(choose_version("v1.30.0", "", "1.29.0"), "1.30.0");
  EXPECT_EQ(choose_version("", "", "junk"), "junk");
}

TEST(AksSpotPrice, IsTheNearestDouble) {
  const std::pair<std::string_view, double> prices[] = {{"9m", 0.009},
                                                        {"125m", 0.125},
                                                        {"0.3", 0.3},
                                                        {"5e-1", 0.5},
                                                        {"-1", -1},
                                                        {"+.5", 0.5},
                                                        {"2.", 2},
                                                        {"1E", 1e18},
                                                        {"1E+2", 100},
                                                        {"1.5Ki", 1536},
                                                        {"1Ei", 0x1p60},
                                                        {"0.0000000001Ki", 103e-9},
                                                        {"7n", 7e-9},
                                                        {"0.1n", 1e-9},
                                                        {"-1e-999999", -1e-9},
                                                        {"0.9999999991", 1},
                                                        {"0e-999999", 0},
                                                        {"12u", 12e-6},
                                                        {"0.1000000000", 0.1}};
  for (const auto& [text, price] : prices) EXPECT_EQ(parse_quantity(text), price) << text;
  for (const std::string_view text : {"", ".", "m", "1e", "1e1.5", "1K", "1 ", "+-1", "1e999", "1e99999999999"}) {
    EXPECT_EQ(parse_quantity(text), std::nullopt) << text;
  }
  EXPECT_EQ(spec("spotMaxPrice: -1")["spotMaxPrice"], -1);
  EXPECT_THAT(build_spec(inputs("spotMaxPrice: cheap")).error().message, HasSubstr("spec.spotMaxPrice"));
}

TEST(AksSpec, FillsInDefaults) {
  EXPECT_EQ(spec("{mode: User, name: '', taints: [], nodeLabels: {}, availabilityZones: []}"), yaml(R"(
{azureName: web, owner: {name: shop-aks}, type: VirtualMachineScaleSets, mode: User, osType: Linux, count: 3,
 enableAutoScaling: false, osDiskSizeGB: 0, vnetSubnetReference: {armId: /subnet}})"));
}

TEST(AksSpec, TranslatesNamesAndKeepsFalseAndZero) {
  EXPECT_EQ(spec(R"(
{name: batch, mode: System, sku: D8, osType: Windows, scaling: {minSize: 0, maxSize: 9}, additionalTags: {a: b},
 enableFIPS: false, maxPods: 0, availabilityZones: ["3", "1"], nodePublicIPPrefixID: /prefix, spotMaxPrice: 9m,
 taints: [{key: k, value: v, effect: NoExecute}, {key: e, value: "", effect: NoSchedule}],
 kubeletConfig: {failSwapOn: false, allowedUnsafeSysctls: []},
 linuxOSConfig: {swapFileSizeMB: 1, sysctls: {vmSwappiness: 0, netIpv4TCPkeepaliveIntvl: 7, netIpv4TCPTwReuse: false}}})"),
            yaml(R"(
{azureName: batch, mode: System, vmSize: D8, osType: Windows, enableAutoScaling: true, minCount: 0, maxCount: 9,
 tags: {a: b}, enableFIPS: false, maxPods: 0, availabilityZones: ["3", "1"], spotMaxPrice: 0.009,
 nodePublicIPPrefixReference: {armId: /prefix}, nodeTaints: ["k=v:NoExecute", "e=:NoSchedule"],
 kubeletConfig: {failSwapOn: false},
 linuxOSConfig: {swapFileSizeMB: 1, sysctls: {vmSwappiness: 0, netIpv4TcpkeepaliveIntvl: 7, netIpv4TcpTwReuse: false}},
 owner: {name: shop-aks}, type: VirtualMachineScaleSets, count: 3, osDiskSizeGB: 0,
 vnetSubnetReference: {armId: /subnet}})"));
}

TEST(AksSpec, KeepsSomeStoredFieldsAndRemovesOthers) {
  const std::string kept = R"(vmSize: D2, spotMaxPrice: -1, kubeletConfig: {podMaxPids: 5}, powerState: {code: Stopped},
      linuxOSConfig: {swapFileSizeMB: 1}, nodePublicIPPrefixReference: {armId: /p}, orchestratorVersion: 1.28.5)";
  const Value built = spec("sku: ''", "{tags: {a: b}, nodeTaints: [x], minCount: 1, maxPods: 9, " + kept + "}");
  for (const auto& [name, value] : yaml("{" + kept + "}").members()) EXPECT_EQ(built[name], value) << name;
  for (const std::string_view name : {"tags", "nodeTaints", "minCount", "maxPods"}) EXPECT_FALSE(built[name]) << name;
}

TEST(AksSpec, AnEmptyBlockIsAValue) {
  const Value built = spec("{scaling: {}, kubeletConfig: {}, linuxOSConfig: {}}", "kubeletConfig: {podMaxPids: 5}");
  EXPECT_EQ(built["enableAutoScaling"], true);
  EXPECT_EQ(built["kubeletConfig"], Value::object());
  EXPECT_EQ(built["linuxOSConfig"], Value::object());
}

TEST(AksSpec, PreviewOnlyFieldsAreNotKept) {
  SpecInputs given = inputs("mode: User", "{messageOfTheDay: aGk=, osSKU: Ubuntu}");
  given.preview = true;
  EXPECT_FALSE(build_spec(given).value()["messageOfTheDay"]);
  EXPECT_EQ(build_spec(given).value()["osSKU"], "Ubuntu");
}

TEST(AksPatches, ABadOneIsNamedByItsIndex) {
  for (const std::string_view bad : {" {spec: {}}", "a: [", "- a", ""}) {
    const Value pool = Value::object({{"asoManagedClustersAgentPoolPatches", Value::array({"spec: {}", bad})}});
    const Result<std::vector<Value>> patches = parse_user_patches(pool);
    ASSERT_FALSE(patches) << bad;
    EXPECT_THAT(patches.error().message, HasSubstr("patch at index 1"));
  }
}

}  // namespace
}  // namespace reckon::aks_pool
