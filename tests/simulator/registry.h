#pragma once

#include <functional>
#include <map>
#include <vector>

#include "reckon/key.h"
#include "tests/simulator/world.h"

namespace reckon::sim {

inline std::string_view name_in(const Value& object) { return object.member("metadata").member("name").str(); }
inline std::string_view namespace_in(const Value& object) {
  return object.member("metadata").member("namespace").str();
}
inline Value uid_in(const Value& object) { return object.member("metadata").member("uid"); }
inline bool is_deleting(const Value& object) { return static_cast<bool>(object["metadata"]["deletionTimestamp"]); }

// Throws on bad YAML.
std::vector<Value> documents(std::string_view yaml_text);

// etcd, and the API server's rules for storing objects in it. All versions of a kind show the same objects.
class Registry {
 public:
  struct Change {
    Key key;
    Value before;
    Value after;  // Absent for a deletion.
  };

  explicit Registry(World& world) : world_(world) {}

  void serve(const Kind& kind);
  const std::vector<Kind>& kinds() const { return kinds_; }

  // Where an object is stored. Absent if no version of the kind is served.
  Key key_for(std::string_view api_version, std::string_view kind, std::string_view ns, std::string_view name) const;
  Key key_of(const Value& object) const;

  Value get(const Key& key) const;
  const std::map<Key, Value>& objects() const { return objects_; }

  // By the kind's name alone. An empty namespace means any.
  std::vector<Value> all(std::string_view kind, std::string_view ns = {}) const;
  Value find(std::string_view kind, std::string_view name, std::string_view ns = {}) const;

  // Creates or replaces, status included, and returns what the API server would answer.
  Value put(Value object);
  void remove(const Value& object);

  // Change number N made revision N + 1, so that none is 0.
  int64_t revision() const { return static_cast<int64_t>(history_.size()) + 1; }
  const Change& change_to(int64_t revision) const { return history_[revision - 2]; }
  std::map<Key, Value> snapshot(const Value& type, int64_t at_revision) const;
  void restore(int64_t to_revision);

  std::function<Value(const Value& object)> with_defaults;
  std::function<void(const Change&)> changed;

 private:
  void commit(const Key& key, const Value& before, const Value& after);

  World& world_;
  std::vector<Kind> kinds_;
  std::map<Key, Value> objects_;
  std::vector<Change> history_;
};

}  // namespace reckon::sim
