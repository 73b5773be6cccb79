#include "replay/serve/watch_cache.h"

#include <chrono>
#include <utility>

#include "reckon/json.h"

namespace reckon {
namespace {

constexpr size_t kMostCachedBytes = size_t{128} << 20;
constexpr size_t kMostChangesAtOnce = 256;

}  // namespace

bool has_resource_version(std::string_view json, std::string_view resource_version) {
  return json.find(resource_version) != std::string_view::npos &&
         parse_json(json).value_or(Value()).at("/metadata/resourceVersion") == resource_version;
}

void WatchCache::add(Change change) {
  const std::scoped_lock lock(mutex_);
  bytes_ += change.before.size() + change.after.size();
  changes_.push_back(std::move(change));
  for (; bytes_ > kMostCachedBytes; ++dropped_until_) {
    bytes_ -= changes_.front().before.size() + changes_.front().after.size();
    changes_.pop_front();
  }
  added_.notify_all();
}

uint64_t WatchCache::revision() const {
  const std::scoped_lock lock(mutex_);
  return dropped_until_ + changes_.size();
}

std::optional<std::vector<WatchCache::Change>> WatchCache::read(const void* collection, uint64_t& revision,
                                                                Duration patience) const {
  std::unique_lock lock(mutex_);
  const auto has_more = [&] { return revision < dropped_until_ + changes_.size(); };
  added_.wait_for(lock, std::chrono::microseconds(patience), has_more);
  if (revision < dropped_until_) return std::nullopt;
  std::vector<Change> found;
  while (has_more() && found.size() < kMostChangesAtOnce) {
    const Change& change = changes_[revision++ - dropped_until_];
    if (change.collection == collection) found.push_back(change);
  }
  return found;
}

std::optional<uint64_t> WatchCache::revision_of(const void* collection, std::string_view resource_version) const {
  const std::scoped_lock lock(mutex_);
  const auto has_it = [&](size_t index, const std::string& json) {
    return changes_[index].collection == collection && has_resource_version(json, resource_version);
  };
  for (size_t i = 0; i < changes_.size(); ++i) {
    if (has_it(i, changes_[i].after)) return dropped_until_ + i + 1;
    // It is from the first list.
    if (dropped_until_ == kFirstRevision && has_it(i, changes_[i].before)) return kFirstRevision;
  }
  return std::nullopt;
}

}  // namespace reckon
