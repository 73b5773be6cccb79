#include "reckon/key.h"

#include <fmt/core.h>

#include <algorithm>

namespace reckon {

bool Kind::has_version(std::string_view version) const {
  return version == api_version || std::ranges::find(versions, version) != versions.end();
}

std::string_view group_of(std::string_view api_version) {
  const size_t slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

Value type_of(std::string_view api_version, std::string_view kind, std::string_view cluster) {
  return Value::array({api_version, kind, cluster});
}

std::string cluster_behind(std::string_view secret_namespace, std::string_view secret_name, std::string_view data_key) {
  return fmt::format("{}/{}/{}", secret_namespace, secret_name, data_key);
}

Key Key::of(const Value& object) {
  const Value& metadata = object.member("metadata");
  return {type_of(object["apiVersion"].str(), object["kind"].str()), metadata["namespace"].str(),
          metadata["name"].str()};
}

std::string Key::to_string() const {
  if (is_question()) return fmt::format("question {}", kind());
  std::string text = fmt::format("{} {}{}{}", kind(), ns(), ns().empty() ? "" : "/", name());
  if (!cluster().empty()) text += fmt::format(" in the cluster behind Secret {}", cluster());
  return text;
}

bool Key::operator<(const Key& other) const {
  if (type_ != other.type_) return compare(type_, other.type_) < 0;
  return ns_ != other.ns_ ? compare(ns_, other.ns_) < 0 : compare(name_, other.name_) < 0;
}

}  // namespace reckon
