#pragma once

#include <optional>
#include <string>

#include "reckon/http.h"
#include "tests/simulator/registry.h"

namespace reckon::sim {

// What a request's path and query name.
struct Target {
  Kind kind = {};  // Empty for discovery, and for what is not served.
  Key key = {};    // As stored. A collection has no name.
  bool status = false;
  std::map<std::string, std::string> query = {};

  std::string parameter(const std::string& name) const { return query.contains(name) ? query.at(name) : ""; }
};

// The API server as HTTP shows it, with no network. conformance.yaml holds it to a real one.
class ApiModel {
 public:
  struct Watch {
    Target target;
    bool metadata_only = false;
    int64_t cursor = 0;
    bool expired = false;
  };

  explicit ApiModel(World& world) : registry(world), world_(world) {}

  Target target_of(std::string_view path) const;

  // Anything but a watch.
  HttpResponse handle(const HttpRequest& request);

  Watch open_watch(const HttpRequest& request) const;
  std::string new_events(Watch& watch) const;
  std::string bookmark(const Watch& watch) const;

  // As a restart or a compaction does: no watch or list can go on from an older revision.
  void forget_history() { oldest_ = registry.revision(); }

  Registry registry;

 private:
  HttpResponse discovery(std::string_view path) const;
  HttpResponse list(const Target& target, bool metadata_only);
  HttpResponse create(const Target& target, const Value& object);
  HttpResponse update(const Target& target, const Value& stored, const Value& wanted);
  HttpResponse remove(const Target& target, const Value& stored, const Value& options);

  World& world_;
  int64_t oldest_ = 0;
};

HttpResponse failure(int code, std::string_view reason, const Value& details = {}, std::string_view message = {});

// Plays a conformance table, and returns what the model answered otherwise.
std::vector<std::string> conformance_problems(std::string_view table);

}  // namespace reckon::sim
