#include "reckon/fake_cluster.h"

#include <fmt/core.h>

namespace reckon {
namespace {

constexpr std::string_view kUid = "/metadata/uid";
constexpr std::string_view kVersion = "/metadata/resourceVersion";
constexpr std::string_view kGeneration = "/metadata/generation";
constexpr std::string_view kDeletionTime = "/metadata/deletionTimestamp";

}  // namespace

Value FakeCluster::get(const Key& key) const {
  const auto found = objects_.find(key);
  return found == objects_.end() ? Value() : found->second;
}

std::vector<Value> FakeCluster::list(const Key& scope) const {
  std::vector<Value> items;
  const bool names_one = !scope.ns().empty() && !scope.name().empty();
  for (auto at = objects_.lower_bound(scope); at != objects_.end() && at->first.type() == scope.type(); ++at) {
    if (!scope.ns().empty() && at->first.ns() != scope.ns()) break;
    if (names_one && at->first.name() != scope.name()) break;
    if (scope.name().empty() || at->first.name() == scope.name()) items.push_back(at->second);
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

}  // namespace reckon
