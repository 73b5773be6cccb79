#include <algorithm>
#include <optional>

#include "reckon/json.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon {
namespace {

// Where the API server does not simply take the field's text.
struct Special {
  std::string_view kind;
  std::string_view field;
  std::string_view path;
  std::string_view if_absent;
};

constexpr Special kSpecials[] = {
    {"Event", "source", "source.component", ""},
    {"Job", "status.successful", "status.succeeded", "0"},
    {"Node", "spec.unschedulable", "spec.unschedulable", "false"},
    {"Pod", "spec.hostNetwork", "spec.hostNetwork", "false"},
    {"ReplicaSet", "status.replicas", "status.replicas", "0"},
    {"ReplicationController", "status.replicas", "status.replicas", "0"},
};

std::string text_of(const Value& object, std::string_view field) {
  const auto* special = std::ranges::find_if(
      kSpecials, [&](const Special& row) { return row.field == field && row.kind == object["kind"].str(); });
  const bool is_special = special != std::end(kSpecials);
  Value value = object;
  for (const std::string_view step : split(is_special ? special->path : field, '.')) value = value[step];
  if (is_special && field == "source") value = value.unless_empty().or_else(object["reportingComponent"]);
  if (!value || value.is_null()) return std::string(is_special ? special->if_absent : "");
  return value.is_string() ? std::string(value.str()) : to_json(value);
}

// Up to the first comma that is not escaped.
std::string pop_value(std::string_view& selector) {
  std::string value;
  size_t at = 0;
  for (; at < selector.size() && selector[at] != ','; ++at) {
    if (selector[at] == '\\' && at + 1 < selector.size()) ++at;
    value += selector[at];
  }
  selector.remove_prefix(std::min(at + 1, selector.size()));
  return value;
}

}  // namespace

bool field_selector_matches(std::string_view selector, const Value& object) {
  while (!selector.empty()) {
    const size_t end = selector.find_first_of("!=,");
    if (end == 0 || end == std::string_view::npos) return false;
    const std::string_view field = selector.substr(0, end);
    selector.remove_prefix(end);
    const bool negated = selector.starts_with("!=");
    if (!negated && !selector.starts_with('=')) return false;
    selector.remove_prefix(negated || selector.starts_with("==") ? 2 : 1);
    if ((text_of(object, field) == pop_value(selector)) == negated) return false;
  }
  return true;
}

}  // namespace reckon
