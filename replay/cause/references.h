// The objects that one version of an object names.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "replay/cause/relations.h"

namespace reckon::diagnosis {

// The kind whose name ends the words, as Secret does "adminPasswordSecret": a built-in one, or one of `types`. The
// longest wins.
Value type_ending(std::span<const Value> types, const Key& from, std::string_view words, bool whole);

struct Naming {
  Value type;    // Absent if any kind may be meant.
  Value holder;  // What stands beside the name, such as its namespace.
};

// Whether a custom resource's field is one such as `issuerRef.name` or `secretName`.
std::optional<Naming> naming_at(std::span<const Value> types, const Key& from, std::string_view pointer,
                                const Value& holder, const Value& name);

// The rows of the table in relations.cc that need only the object itself.
std::vector<const Relation*> relations_by_name(const Key& key);

// Without its namespace if it is of a built-in kind that has none.
Key placed(const Key& key);

// What an Event is about. Absent for any other kind.
Key subject_of_event(const Key& key, const Value& event);

struct Reference {
  Key key;  // A custom kind is taken to have namespaces.
  std::string_view relation;
};

class References {
 public:
  explicit References(std::vector<Value> types) : types_(std::move(types)) {}

  // A workload has those of its Pod template.
  std::vector<Reference> in(const Key& key, const Value& object);

 private:
  std::vector<Value> types_;
  std::unordered_map<Value, std::vector<const Relation*>, ValueHash> relations_;
};

}  // namespace reckon::diagnosis
