#pragma once

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "reckon/key.h"
#include "reckon/time.h"

namespace reckon {

// An API server in memory, with the rules that controllers depend on: resource versions, generations, the status
// subresource, finalizers and preconditions. It has no schemas, no conversion and no garbage collector.
class FakeCluster {
 public:
  struct Event {
    Key key;
    Value before;
    Value after;  // Absent for a deletion.
  };

  // Stands for defaulting, pruning and webhooks. It returns what to store, or a Status to refuse the write with.
  std::function<Value(const Key& key, const Value& object)> admission;

  Value get(const Key& key) const;
  const std::map<Key, Value>& objects() const { return objects_; }
  std::vector<Value> list(const Key& scope) const;  // An empty namespace or name means all.

  // As someone else would, status included and with no admission. A missing UID or owner's UID is filled in.
  void put(const Key& key, Value object, Time now);
  void remove(const Key& key, Time now);

  // As put(), but owners are left as they are. Returns what an API server would reply.
  Value store(const Key& key, Value object, Time now);

  std::vector<Event> take_events() { return std::exchange(events_, {}); }

 private:
  std::map<Key, Value> objects_;
  std::vector<Event> events_;
  int64_t revision_ = 0;
};

}  // namespace reckon
