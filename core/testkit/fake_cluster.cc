#include "reckon/fake_cluster.h"

#include <fmt/core.h>

#include "reckon/patch.h"

namespace reckon {
namespace {

constexpr std::string_view kUid = "/metadata/uid";
constexpr std::string_view kVersion = "/metadata/resourceVersion";
constexpr std::string_view kGeneration = "/metadata/generation";
constexpr std::string_view kDeletionTime = "/metadata/deletionTimestamp";

Value status(int code, std::string_view reason) {
  return Value::object({{"kind", "Status"}, {"code", code}, {"reason", reason}, {"message", reason}});
}

}  // namespace

void deliver(const FakeCluster::Event& event, const Source& source, ClusterInputs& inputs) {
  if (source.covers(event.key, event.after)) {
    inputs.changed(source, event.after);
  } else if (source.covers(event.key, event.before)) {
    inputs.deleted(source, event.before);
  }
}

Value FakeCluster::get(const Key& key) const {
  const auto found = objects_.find(key);
  return found == objects_.end() ? Value() : found->second;
}

std::vector<Value> FakeCluster::list(const Source& source) const {
  std::vector<Value> items;
  const Key scope = source.scope();
  for (auto at = objects_.lower_bound(scope); at != objects_.end() && at->first.type() == scope.type(); ++at) {
    if (!scope.ns().empty() && at->first.ns() != scope.ns()) break;
    if (source.covers(at->first, at->second)) items.push_back(at->second);
  }
  return items;
}

Value FakeCluster::store(const Key& key, Value object, Time now) {
  const Value before = get(key);
  for (const std::string_view field : {"labels", "annotations", "finalizers", "ownerReferences"}) {
    const std::string pointer = fmt::format("/metadata/{}", field);
    object = object.with(pointer, object.at(pointer).unless_empty());
  }
  object = object.with(kUid, before.at(kUid).or_else(object.at(kUid)).or_else(fmt::format("uid-{}", revision_ + 1)))
               .with("/metadata/creationTimestamp", before.at("/metadata/creationTimestamp").or_else(format_time(now)))
               .with(kVersion, before.at(kVersion))
               .with(kGeneration, before.at(kGeneration));
  if (object == before) return object;
  if (!object.at(kDeletionTime).empty() && object.at("/metadata/finalizers").empty()) {
    objects_.erase(key);
    events_.push_back({key, before.with(kVersion, std::to_string(++revision_)), {}});
    return object;
  }
  if (!before || object["spec"] != before["spec"] || object.at(kDeletionTime) != before.at(kDeletionTime)) {
    object = object.with(kGeneration, before.at(kGeneration).integer() + 1);
  }
  object = object.with(kVersion, std::to_string(++revision_));
  events_.push_back({key, before, object});
  return objects_[key] = object;
}

void FakeCluster::put(const Key& key, Value object, Time now) {
  const Value owners = object.at("/metadata/ownerReferences");
  for (size_t i = 0; i < owners.size(); ++i) {
    const Value owner = owners.item(i);
    const Value type = type_of(owner["apiVersion"].str(), owner["kind"].str());
    const Value found = get({type, key.ns_value(), owner["name"]}).or_else(get({type, "", owner["name"]}));
    object = object.with(fmt::format("/metadata/ownerReferences/{}/uid", i), owner["uid"].or_else(found.at(kUid)));
  }
  store(key, object, now);
}

void FakeCluster::remove(const Key& key, Time now) {
  if (const Value object = get(key))
    store(key, object.with(kDeletionTime, object.at(kDeletionTime).or_else(format_time(now))), now);
}

WriteOutcome FakeCluster::serve(const WriteRequest& request, Time now) {
  const Write& write = request.write;
  const Value live = get(write.key);
  if (!live && write.verb != Verb::kCreate) return {request, WriteResult::kConflict, 404, status(404, "NotFound")};
  if (write.uid != live.at(kUid) || (write.resource_version && write.resource_version != live.at(kVersion))) {
    return {request, WriteResult::kConflict, 409, status(409, "Conflict"), live};
  }
  Value wanted = apply_merge_patch(live, write.body);
  if (admission) wanted = admission(write.key, wanted);
  if (wanted["kind"].str() == "Status")
    return {request, WriteResult::kRefused, static_cast<int>(wanted["code"].integer()), wanted};
  if (write.verb != Verb::kDelete) return {request, WriteResult::kStored, 200, store(write.key, wanted, now)};
  remove(write.key, now);
  return {request, WriteResult::kStored, 200, get(write.key).or_else(status(200, "Success"))};
}

}  // namespace reckon
