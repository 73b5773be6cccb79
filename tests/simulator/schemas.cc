#include "tests/simulator/schemas.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "reckon/patch.h"
#include "store/io/files.h"
#include "tests/simulator/registry.h"

namespace reckon::sim {
namespace {

constexpr std::array kTexts = {"", "a", "b", "1", "500m", "2Gi", "v1.29.0", "x/y.z", "{", "Grüße \"%s\"\n"};
constexpr std::array kNumbers = {-1, 0, 1, 2, 3, 5};

std::vector<std::string> yaml_files(const std::string& path) {
  if (!std::filesystem::is_directory(path)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".yaml") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

Value any_value(World& world, const Value& schema);

Value any_object(World& world, const Value& schema) {
  Value object = Value::object();
  for (const auto& [name, field] : schema["properties"].members()) {
    if (schema["required"].contains(name) || world.chance(30))
      object = object.with_member(name, any_value(world, field));
  }
  if (const Value values = schema["additionalProperties"]; values.is_object()) {
    for (const char* key : {"a", "example.com/b"}) {
      if (world.chance(50)) object = object.with_member(key, any_value(world, values));
    }
  }
  return object;
}

Value any_number(World& world, const Value& schema) {
  const int64_t number = kNumbers[world.index_below(kNumbers.size())];
  return std::min(std::max(number, schema["minimum"].integer(INT64_MIN)), schema["maximum"].integer(INT64_MAX));
}

Value any_value(World& world, const Value& schema) {
  const Value type = schema["type"];
  if (const Value choices = schema["enum"]) return choices.item(world.index_below(choices.size()));
  if (type.str() == "boolean") return world.chance(50);
  if (type.str() == "object") return any_object(world, schema);
  if (type.str() == "array") {
    Value items = Value::array();
    for (int64_t left = world.between(0, 2); left > 0; --left)
      items = items.appended(any_value(world, schema["items"]));
    return items;
  }
  // A field without a type is an integer or a string.
  if (type.str() == "string" || (!type && world.chance(50))) return kTexts[world.index_below(kTexts.size())];
  return any_number(world, schema);
}

}  // namespace

Value read_schemas(const std::string& path, Value known) {
  bool found = false;
  for (const std::string& file : yaml_files(path)) {
    const Result<std::string> text = read_file(file);
    if (!text) throw std::invalid_argument(text.error().message);
    for (const Value& crd : documents(*text)) {
      for (const Value& version : crd.at("/spec/versions").items()) {
        const std::string type = fmt::format("{}/{} {}", crd.at("/spec/group").str(), version["name"].str(),
                                             crd.at("/spec/names/kind").str());
        const Value schema = version.at("/schema/openAPIV3Schema/properties/spec");
        if (schema["properties"]) known = known.with_member(type, apply_merge_patch(known[type], schema));
        found = true;
      }
    }
  }
  if (!found) throw std::invalid_argument(path + " holds no CRD");
  return known;
}

Value spec_schema(const Value& schemas, const Value& object) {
  return schemas[fmt::format("{} {}", object["apiVersion"].str(), object["kind"].str())];
}

Value with_one_edit(World& world, const Value& schema, const Value& object) {
  const Value fields = schema["properties"];
  const size_t index = world.index_below(fields.size());
  const std::string_view name = fields.shape().children()[index].str();
  const Value& field = fields.children()[index];
  const Value old = object[name];
  if (old.is_object() && !field["properties"].empty() && world.chance(80))
    return object.with_member(name, with_one_edit(world, field, old));
  const bool removed = old && !schema["required"].contains(name) && world.chance(30);
  return object.with_member(name, removed ? field["default"] : any_value(world, field));
}

}  // namespace reckon::sim
