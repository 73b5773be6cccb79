#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/log/source.h"
#include "core/state/versions.h"
#include "reckon/controller.h"
#include "reckon/settings.h"

namespace reckon {

// How a process was set up. It is in the log, so that folding the log needs no controller's code.
struct EngineSettings : Settings {
  struct ControllerInfo {
    Value name;
    std::vector<Value> primaries;  // Types whose every object is a task.
    std::vector<Key> fixed;        // Further tasks.
    std::vector<Value> eager;      // Types that are listed before any task runs.
    std::vector<VersionTable> versions = {};

    // The types above are those in use, so they change with the table.
    void use_version(VersionTable& table, const Value& type);
  };

  struct KindInfo {
    Value type;
    Value resource;
    Value short_names;
    bool namespaced = true;
    bool whole = false;  // One source serves every read of it.
    Value sensitive;     // Patterns: see Use.
    Value dropped;
    mutable Source everywhere = {};  // A cache for source_for().
  };

  std::string version;
  std::string cluster_uid;
  std::vector<ControllerInfo> controllers;
  std::vector<KindInfo> kinds;
  std::vector<Source> recorded;  // Kept open although no reducer reads them.

  // Adds these controllers and their kinds. Set `config` first.
  void add_controllers(std::span<const Controller> added);

  // Adds only what they say about kinds, so that a recording masks what they would.
  void add_kinds_of(std::span<const Controller> declaring);

  // The entry for a type, added if need be.
  KindInfo& kind_entry(const Value& type);
  const KindInfo* find_kind(const Value& type) const;

  const ControllerInfo* find_controller(const Value& name) const;

  // See VersionTable.
  bool is_served_offline(const Value& type, FunctionRef<bool(const Value& type)> at_hand) const;

  bool in_scope(const Key& key) const;
  Source source_for(const Key& key, const Value& selector) const;
  std::vector<Source> whole_sources(const Value& type) const;

  Value to_value() const;
  static EngineSettings from_value(const Value& value);
};

}  // namespace reckon
