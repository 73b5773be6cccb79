#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/time.h"

namespace reckon {

// The latest changes, which watches read at their own pace. Any thread may use it.
class WatchCache {
 public:
  // Lists count their resource versions from here. Objects keep the lower ones that their cluster gave them.
  static constexpr uint64_t kFirstRevision = 1'000'000'000'000'000'000;

  struct Change {
    const void* collection = nullptr;
    std::string before;  // JSON, or empty.
    std::string after;
  };

  void add(Change change);
  uint64_t revision() const;

  // Some of those after `revision`, which it moves on. It waits up to `patience` for one. Nothing if they are dropped.
  std::optional<std::vector<Change>> read(const void* collection, uint64_t& revision, Duration patience) const;

  // Where a watch goes on that last saw an object with this resource version, if a change has that.
  std::optional<uint64_t> revision_of(const void* collection, std::string_view resource_version) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable added_;
  std::deque<Change> changes_;
  uint64_t dropped_until_ = kFirstRevision;
  size_t bytes_ = 0;
};

// Whether an object's JSON has this resource version.
bool has_resource_version(std::string_view json, std::string_view resource_version);

}  // namespace reckon
