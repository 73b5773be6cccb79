// Which version of each kind a controller works with.
#pragma once

#include <string>
#include <vector>

#include "reckon/function_ref.h"
#include "reckon/key.h"

namespace reckon {

// What the log says of a kind in one version.
enum class Served : uint8_t { kUnknown, kYes, kNo };

// One for each kind that a controller lists whole. The choice follows from the sources' records, so a replay makes it
// again.
struct VersionTable {
  Value declared;  // The type of the Kind constant.
  Value types;     // An array, newest first.
  Value in_use;
  bool missing = false;  // None is served.

  static VersionTable of(const Kind& kind);
  static VersionTable from_value(const Value& value);
  Value to_value() const;
  bool operator==(const VersionTable&) const = default;

  // It leaves a version that is served only for a newer one that has been listed, so an outage changes nothing.
  VersionTable updated(FunctionRef<Served(const Value& type)> served) const;

  // The types whose sources stay open, to notice when the cluster begins to serve one.
  std::vector<Value> awaited() const;

  // With no cluster to ask, the versions that are at hand count as served; if none is, the declared one does.
  bool is_served_offline(const Value& type, FunctionRef<bool(const Value& type)> at_hand) const;
};

// "the cluster does not serve Gadget in example.com/v2 or v1"
std::string not_served_message(const Value& types);

}  // namespace reckon
