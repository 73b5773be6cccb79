#include "tests/controllers/crds.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <set>
#include <stdexcept>

#include "reckon/files.h"
#include "reckon/json.h"

namespace reckon {
namespace {

namespace fs = std::filesystem;

const std::map<std::string_view, std::string_view> kAreas = {{"aks-pool", "azure"},
                                                             {"postgres", "postgres"},
                                                             {"release-image", "releaseimage"},
                                                             {"telemetry", "openstack"},
                                                             {"vsphere", "vsphere"}};

std::string text_of(const std::string& path) {
  Result<std::string> text = read_file(path);
  if (!text) throw std::runtime_error(text.error().text());
  return std::move(*text);
}

Value schema_of(const Value& outline) {
  if (outline.is_array()) return Value::object({{"items", schema_of(outline.item(0))}});
  if (outline["*"]) return Value::object({{"additionalProperties", schema_of(outline["*"])}});
  std::vector<Value::Member> properties;
  for (const auto& [name, field] : outline.members()) properties.push_back({name, schema_of(field)});
  return Value::object({{"properties", Value::object(properties)}});
}

Value crd_of(const Value& outline) {
  const Value schema = Value::object({{"openAPIV3Schema", schema_of(outline["fields"])}});
  Value versions;
  for (const Value& name : outline["versions"].items())
    versions = versions.appended(Value::object({{"name", name}, {"schema", schema}}));
  return Value::object({{"kind", "CustomResourceDefinition"}})
      .with("/spec/group", outline["group"])
      .with("/spec/names/kind", outline["kind"])
      .with("/spec/versions", versions);
}

}  // namespace

std::string outlined_crds(std::string_view controller) {
  std::string crds;
  for (const Value& outline : yaml(text_of(fmt::format("tests/controllers/outlines/{}.yaml", controller))).items())
    crds += fmt::format("---\n{}\n", to_json(crd_of(outline)));
  return crds;
}

std::string upstream_crds(std::string_view controller) {
  const fs::path area = fs::path("../shared") / kAreas.at(controller);
  if (!fs::is_directory(area)) return {};
  std::set<std::string> files;
  for (const auto& folder : fs::directory_iterator(area)) {
    if (!folder.path().filename().string().starts_with("crds")) continue;
    for (const auto& file : fs::directory_iterator(folder)) files.insert(file.path());
  }
  std::string crds;
  for (const std::string& file : files) crds += fmt::format("---\n{}\n", text_of(file));
  return crds;
}

void check_paths(Scenario& scenario, std::string_view controller) {
  scenario.with_crds(outlined_crds(controller));
  if (const std::string upstream = upstream_crds(controller); !upstream.empty()) scenario.with_crds(upstream);
}

}  // namespace reckon
