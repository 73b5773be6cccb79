#include "controllers/postgres/cluster/fence.h"

#include <vector>

#include "controllers/postgres/protocol/names.h"
#include "reckon/json.h"

namespace reckon::postgres {
namespace {

// {backup, uid, pod}, in JSON.
constexpr std::string_view kFencedForAnnotation = "cnpg.io/reckonFencedFor";

}  // namespace

Value parse_fence(const Value& annotation) {
  return annotation.empty() ? Value() : parse_json(annotation.str()).value_or(Value());
}

Value fenced_names(const Object& cluster) {
  const Value names = parse_fence(cluster.annotation(kFenceAnnotation));
  return names.is_array() ? names : Value::array();
}

bool is_fenced(const Object& cluster, std::string_view pod) {
  const Value names = fenced_names(cluster);
  return names.contains(pod) || names.contains("*");
}

Change fence_for_backup(const Object& cluster, std::string_view pod, const Object& backup) {
  const Value note = Value::object({{"backup", backup.name()}, {"uid", backup.uid()}, {"pod", pod}});
  return Change::edit(cluster)
      .annotate(kFenceAnnotation, to_json(Value::array({pod})))
      .annotate(kFencedForAnnotation, to_json(note));
}

bool fenced_for_backup(const Object& cluster) { return !cluster.annotation(kFencedForAnnotation).empty(); }

bool fenced_for_backup(const Object& cluster, const Object& backup) {
  return parse_fence(cluster.annotation(kFencedForAnnotation))["uid"] == backup.uid();
}

Change lift_spent_fence(const View& view, const Object& cluster) {
  Change change = Change::edit(cluster);
  if (!fenced_for_backup(cluster)) return change;
  const Value note = parse_fence(cluster.annotation(kFencedForAnnotation));
  const Object backup = view.get_if_served(kBackup, cluster.ns(), note["backup"].str());
  if (backup.uid() == note["uid"] && backup.at("/status/phase") == "started" && !backup.deleting()) return change;
  const Value names = fenced_names(cluster);
  std::vector<Value> others(names.children().begin(), names.children().end());
  if (std::erase(others, note["pod"]) != 0) {
    change.annotate(kFenceAnnotation, others.empty() ? Value() : Value(to_json(Value::array(others))));
  }
  return change.annotate(kFencedForAnnotation, {});
}

}  // namespace reckon::postgres
