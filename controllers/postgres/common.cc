#include "controllers/postgres/common.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "reckon/config.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

// Removes one character, which may be escaped, from a non-empty glob.
char pop_literal(std::string_view& glob) {
  if (glob.front() == '\\' && glob.size() > 1) glob.remove_prefix(1);
  const char literal = glob.front();
  glob.remove_prefix(1);
  return literal;
}

// Removes `?`, a class or a literal from a non-empty glob, and says whether `c` fits it.
bool pop_and_match(std::string_view& glob, char c) {
  const char first = glob.front();
  if (first != '?' && first != '[') return pop_literal(glob) == c;
  glob.remove_prefix(1);
  if (first == '?') return c != '/';
  const bool negated = glob.starts_with('^');
  if (negated) glob.remove_prefix(1);
  bool found = false;
  while (!glob.empty() && glob.front() != ']') {
    const char low = pop_literal(glob);
    char high = low;
    if (glob.size() > 1 && glob.front() == '-') {
      glob.remove_prefix(1);
      high = pop_literal(glob);
    }
    found |= low <= c && c <= high;
  }
  if (glob.empty()) return false;
  glob.remove_prefix(1);
  return found != negated;
}

}  // namespace

Value setting(const View& view, const ConfigKey& key) {
  const Value value = view.setting(key.name);
  return value ? value : parse_config_value(key, key.fallback).value_or(Value());
}

AdmissionRequest admission_request(const View& view, const Object& object) {
  const Value metadata = Value::object({{"name", object.name()}, {"annotations", object.at("/metadata/annotations")}});
  return {Value::object({{"metadata", metadata}, {"spec", object.at("/spec")}}),
          {},
          Value::object({{"capabilities", view.setting("capabilities")}})};
}

std::string describe(const Verdict& verdict) {
  std::vector<std::string> lines;
  lines.reserve(verdict.problems.size());
  for (const auto& [field, message] : verdict.problems) lines.push_back(fmt::format("{}: {}", field, message));
  return join(lines, "; ");
}

bool reconciliation_disabled(const Object& object) {
  return object.annotation("cnpg.io/reconciliationLoop") == "disabled";
}

bool is_replica_cluster(const Value& replica, std::string_view cluster_name) {
  if (!replica.is_object()) return false;
  return replica["enabled"] ? replica["enabled"].is_true()
                            : replica["self"].or_else(cluster_name) != replica["primary"];
}

Object get_if_readable(const View& view, const Kind& kind, const Object& cluster, std::string_view name) {
  const Attempt<Object> attempt = view.try_get(kind, cluster.ns(), name);
  return attempt.failed() ? attempt.value : view.get(kind, cluster.ns(), name);
}

std::string certificate_secret_name(const Object& cluster, std::string_view field, std::string_view suffix) {
  const Value name = cluster.at(fmt::format("/status/certificates/{}", field))
                         .or_else(cluster.at(fmt::format("/spec/certificates/{}", field)));
  return name.empty() ? fmt::format("{}-{}", cluster.name(), suffix) : std::string(name.str());
}

Value including(const Value& array, const Value& item) {
  return item.empty() || array.contains(item) ? array : array.appended(item);
}

std::string cluster_selector(std::string_view cluster_name) {
  return fmt::format("{}={}", kClusterLabel, cluster_name);
}

bool glob_matches(std::string_view glob, std::string_view text) {
  for (; !glob.empty() && glob.front() != '*'; text.remove_prefix(1)) {
    if (text.empty() || !pop_and_match(glob, text.front())) return false;
  }
  if (glob.empty()) return text.empty();
  while (glob.starts_with('*')) glob.remove_prefix(1);
  for (; !glob_matches(glob, text); text.remove_prefix(1)) {
    if (text.empty() || text.front() == '/') return false;
  }
  return true;
}

Value inherited(const View& view, const ConfigKey& globs, const Value& metadata) {
  const Value patterns = setting(view, globs);
  std::vector<Value::Member> matching;
  for (const Value::Member& member : metadata.members()) {
    const auto matches = [&](const Value& glob) { return glob_matches(glob.str(), member.key); };
    if (std::ranges::any_of(patterns.children(), matches)) matching.push_back(member);
  }
  return Value::object(matching);
}

void add_labels(Change& change, const Value& labels) {
  for (const auto& [key, value] : labels.members()) change.label(key, value);
}

void add_annotations(Change& change, const Value& annotations) {
  for (const auto& [key, value] : annotations.members()) change.annotate(key, value);
}

std::string compact_time(Time time) {
  std::string text = format_time(time);
  std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
  return text;
}

Time time_at(const Object& object, std::string_view pointer) { return parse_time(object.str(pointer)).value_or(0); }

}  // namespace reckon::postgres
