#include "controllers/aks_pool/spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "controllers/aks_pool/version.h"
#include "reckon/json.h"
#include "reckon/quantity.h"
#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon::aks_pool {
namespace {

using Members = std::vector<Value::Member>;

constexpr size_t kUsualFieldCount = 32;

// Copied under the same name, and removed when the pool has none.
constexpr std::string_view kMirroredFields[] = {
    "availabilityZones", "enableEncryptionAtHost",
    "enableFIPS",        "enableNodePublicIP",
    "enableUltraSSD",    "kubeletDiskType",
    "maxPods",           "mode",
    "nodeLabels",        "osDiskType",
    "scaleDownMode",     "scaleSetPriority",
};

// These last only while a patch supplies them.
constexpr std::string_view kPreviewOnlyFields[] = {"capacityReservationGroupID", "enableCustomCATrust",
                                                   "messageOfTheDay", "windowsProfile"};

constexpr std::string_view kKubeletFields[] = {
    "allowedUnsafeSysctls", "containerLogMaxFiles",  "containerLogMaxSizeMB",
    "cpuCfsQuota",          "cpuCfsQuotaPeriod",     "cpuManagerPolicy",
    "failSwapOn",           "imageGcHighThreshold",  "imageGcLowThreshold",
    "podMaxPids",           "topologyManagerPolicy",
};

struct Renaming {
  std::string_view in_pool;
  std::string_view in_agent_pool;
};

// All other sysctls keep their names.
constexpr Renaming kRenamedSysctls[] = {
    {"netIpv4IPLocalPortRange", "netIpv4IpLocalPortRange"},
    {"netIpv4TCPFinTimeout", "netIpv4TcpFinTimeout"},
    {"netIpv4TCPKeepaliveProbes", "netIpv4TcpKeepaliveProbes"},
    {"netIpv4TCPKeepaliveTime", "netIpv4TcpKeepaliveTime"},
    {"netIpv4TCPMaxSynBacklog", "netIpv4TcpMaxSynBacklog"},
    {"netIpv4TCPMaxTwBuckets", "netIpv4TcpMaxTwBuckets"},
    {"netIpv4TCPTwReuse", "netIpv4TcpTwReuse"},
    {"netIpv4TCPkeepaliveIntvl", "netIpv4TcpkeepaliveIntvl"},
};

Value kubelet_config(const Value& config) {
  if (!config.is_object()) return {};
  Members members;
  for (const std::string_view field : kKubeletFields) {
    const Value& value = config.member(field);
    members.push_back({field, value.is_array() ? value.unless_empty() : value});
  }
  return Value::object(members);
}

Value sysctls(const Value& settings) {
  if (!settings.is_object()) return {};
  Members members;
  for (const auto& [name, value] : settings.members()) {
    const auto* renamed = std::ranges::find(kRenamedSysctls, name, &Renaming::in_pool);
    members.push_back({renamed == std::end(kRenamedSysctls) ? name : renamed->in_agent_pool, value});
  }
  return Value::object(members);
}

Value linux_os_config(const Value& config) {
  if (!config.is_object()) return {};
  return Value::object({{"swapFileSizeMB", config["swapFileSizeMB"]},
                        {"sysctls", sysctls(config["sysctls"])},
                        {"transparentHugePageDefrag", config["transparentHugePageDefrag"]},
                        {"transparentHugePageEnabled", config["transparentHugePageEnabled"]}});
}

Value node_taints(const Value& taints) {
  std::vector<Value> texts;
  for (const Value& taint : taints.items()) {
    texts.emplace_back(fmt::format("{}={}:{}", taint["key"].str(), taint["value"].str(), taint["effect"].str()));
  }
  return texts.empty() ? Value() : Value::array(texts);
}

Value arm_reference(const Value& id) { return id.empty() ? Value() : Value::object({{"armId", id}}); }

Result<Value> spot_price(const Value& quantity) {
  if (quantity.empty() || quantity.is_number()) return quantity.unless_empty();
  if (const std::optional<double> price = parse_quantity(quantity.str())) return Value(*price);
  return fail("spec.spotMaxPrice is not a quantity such as 125m or 0.3");
}

// Adds the stored fields that `members` does not mention, not even as absent.
void keep_other_fields(const SpecInputs& inputs, Members& members) {
  const size_t mentioned = members.size();
  for (const auto& [name, value] : inputs.stored_spec.members()) {
    const std::span<const Value::Member> ours(members.data(), mentioned);
    if (std::ranges::find(ours, name, &Value::Member::key) != ours.end()) continue;
    if (inputs.preview && std::ranges::find(kPreviewOnlyFields, name) != std::end(kPreviewOnlyFields)) continue;
    members.push_back({name, value});
  }
}

}  // namespace

Result<Value> build_spec(const SpecInputs& inputs) {
  const Value& pool = inputs.pool_spec;
  const Value& scaling = pool.member("scaling");
  const Result<Value> price = spot_price(pool["spotMaxPrice"]);
  if (!price) return fail(price.error());
  const std::string_view version = choose_version(inputs.machine_pool_version, inputs.auto_upgrade_version,
                                                  inputs.stored_spec.member("orchestratorVersion").str());

  Members members;
  members.reserve(kUsualFieldCount);
  const auto set_or_remove = [&](std::string_view name, Value value) { members.push_back({name, std::move(value)}); };
  const auto set_or_keep = [&](std::string_view name, Value value) {
    if (value) set_or_remove(name, std::move(value));
  };
  for (const std::string_view name : kMirroredFields) set_or_remove(name, pool.member(name).unless_empty());
  set_or_remove("azureName", pool["name"].or_else(inputs.pool_name));
  set_or_remove("count", inputs.count);
  set_or_remove("enableAutoScaling", scaling.is_object());
  set_or_remove("maxCount", scaling["maxSize"]);
  set_or_remove("minCount", scaling["minSize"]);
  set_or_remove("nodeTaints", node_taints(pool["taints"]));
  set_or_remove("osDiskSizeGB", pool["osDiskSizeGB"].or_else(0));
  set_or_remove("osType", pool["osType"].or_else("Linux"));
  set_or_remove("owner", Value::object({{"name", inputs.control_plane_name}}));
  set_or_remove("tags", pool["additionalTags"].unless_empty());
  set_or_remove("type", "VirtualMachineScaleSets");
  set_or_remove("vnetSubnetReference", arm_reference(inputs.subnet_id));
  set_or_keep("kubeletConfig", kubelet_config(pool["kubeletConfig"]));
  set_or_keep("linuxOSConfig", linux_os_config(pool["linuxOSConfig"]));
  set_or_keep("nodePublicIPPrefixReference", arm_reference(pool["nodePublicIPPrefixID"]));
  set_or_keep("orchestratorVersion", Value(version).unless_empty());
  set_or_keep("spotMaxPrice", *price);
  set_or_keep("vmSize", pool["sku"].unless_empty());
  keep_other_fields(inputs, members);
  return Value::object(members);
}

Result<std::vector<Value>> parse_user_patches(const Value& pool_spec) {
  std::vector<Value> patches;
  for (const Value& text : pool_spec["asoManagedClustersAgentPoolPatches"].items()) {
    const Result<Value> patch = trim(text.str()).starts_with('{') ? parse_json(text.str()) : parse_yaml(text.str());
    if (!patch || !patch->is_object()) {
      return fail(fmt::format("cannot parse the patch at index {} of spec.asoManagedClustersAgentPoolPatches: {}",
                              patches.size(), patch ? "it is not an object" : patch.error().text()));
    }
    patches.push_back(*patch);
  }
  return patches;
}

}  // namespace reckon::aks_pool
