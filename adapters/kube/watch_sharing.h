#pragma once

#include <functional>

#include "core/log/source.h"

namespace reckon {

// One watch that serves many sources, its members. Like a Watcher it reports from the loop only.
class WatchSharing {
 public:
  // Takes back a source that cannot be served this way, for lack of rights. It must not destroy this object.
  using GiveUp = std::function<void(const Source&)>;

  virtual ~WatchSharing() = default;

  // Once refused, it takes no more sources.
  virtual bool refused() const = 0;
  virtual bool empty() const = 0;

  // Adding a member again starts it over, with a new list.
  virtual void add(const Source& source) = 0;
  virtual void remove(const Source& source) = 0;
};

}  // namespace reckon
