#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/redact/redact.h"
#include "replay/history/moment.h"
#include "replay/serve/list_options.h"
#include "replay/serve/watch_cache.h"

namespace reckon {

// One moment of a history as a read-only Kubernetes API: discovery, get, list and watch. The moment can move on.
// It holds only text, already masked, so any thread may ask it.
class KubernetesApi {
 public:
  struct Reply {
    int status = 200;
    std::string json;

    // For a watch. Each call waits a moment at most, and gives more lines, or none, or nothing at the end.
    std::function<std::optional<std::string>()> more = {};
  };

  // Replaces all objects. Watches get the difference.
  void show(const Moment& moment, const Redactor& redactor);

  // Absent if the object went.
  void set(const Key& key, const Value& masked, const EngineSettings& settings);

  // Ages count up to this.
  void set_time(Time now) { now_ = now; }

  Reply get(std::string_view path, const Query& query, std::string_view accept) const;
  size_t objects() const;

  // A Status, as the API server gives for an error.
  static Reply refusal(int status, std::string_view reason, std::string_view message);

 private:
  using Name = std::pair<std::string, std::string>;  // With its namespace first.
  struct Collection {
    std::string api_version;
    std::string kind;
    std::string short_names;  // JSON.
    bool namespaced = true;
    std::map<Name, std::string> objects;  // JSON.
  };
  using Resources = std::map<std::string, Collection, std::less<>>;
  class Watch;

  Collection& collection_for(const Value& type, const EngineSettings& settings);
  void add_builtin_kinds(const EngineSettings& settings);
  void store(Collection& collection, const Name& name, std::string text);
  Value groups() const;
  static Value resource_list(std::string_view api_version, const Resources& resources);
  static std::vector<Value> selected(const Collection& collection, const ListOptions& selection);
  Reply read(const Resources& resources, std::span<const std::string_view> steps, const Query& query,
             std::string_view accept) const;
  Reply watch(const Collection& collection, const ListOptions& selection, const Query& query) const;
  Reply missing(const Collection& collection, std::string_view resource, std::string_view name) const;

  mutable std::shared_mutex mutex_;                         // For the next two.
  std::map<std::string, Resources, std::less<>> versions_;  // By API version. No collection ever goes.
  bool has_begun_ = false;
  WatchCache changes_;
  std::atomic<Time> now_ = 0;
};

}  // namespace reckon
