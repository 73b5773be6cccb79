// KubernetesApi's watches.
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reckon/json.h"
#include "replay/serve/kubernetes_api.h"
#include "replay/serve/table.h"

namespace reckon {
namespace {

constexpr Duration kWatchPatience = 200 * kMillisecond;

std::string watch_line(std::string_view type, std::string_view object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
}

std::string expired() {
  return watch_line("ERROR", KubernetesApi::refusal(410, "Expired", "too old resource version; list again").json);
}

}  // namespace

class KubernetesApi::Watch {
 public:
  Watch(const KubernetesApi& api, const Collection& collection, ListOptions selection, uint64_t revision)
      : api_(api), collection_(collection), selection_(std::move(selection)), revision_(revision) {}

  std::optional<std::chrono::steady_clock::time_point> deadline;
  bool takes_bookmarks = false;

  std::string line(std::string_view type, const Value& object) const {
    const Key key(type_of(collection_.api_version, collection_.kind), {}, {});
    return watch_line(
        type,
        to_json(selection_.as_table ? table_of(key, {&object, 1}, api_.now_, selection_.with_whole_objects) : object));
  }

  std::string bookmark(const Value& annotations) const {
    const Value metadata =
        Value::object({{"resourceVersion", std::to_string(revision_)}, {"annotations", annotations}});
    const Value object = selection_.as_table
                             ? table_of({}, {}, 0, false)
                             : Value::object({{"apiVersion", collection_.api_version}, {"kind", collection_.kind}});
    return watch_line("BOOKMARK", to_json(object.with_member("metadata", metadata)));
  }

  std::optional<std::string> more() {
    if (has_ended_) return std::nullopt;
    const std::optional<std::vector<WatchCache::Change>> changes =
        api_.changes_.read(&collection_, revision_, kWatchPatience);
    has_ended_ = !changes || (deadline && std::chrono::steady_clock::now() >= *deadline);
    if (!changes) return expired();
    std::string lines;
    for (const WatchCache::Change& change : *changes) lines += lines_for(change);
    return has_ended_ && takes_bookmarks ? lines + bookmark({}) : lines;
  }

 private:
  // An object that enters or leaves the selection is added or deleted.
  std::string lines_for(const WatchCache::Change& change) const {
    const Value before = selection_.object_in(change.before);
    const Value after = selection_.object_in(change.after);
    if (before && after && before.at("/metadata/uid") == after.at("/metadata/uid")) return line("MODIFIED", after);
    return (before ? line("DELETED", before) : "") + (after ? line("ADDED", after) : "");
  }

  const KubernetesApi& api_;
  const Collection& collection_;
  ListOptions selection_;
  uint64_t revision_;
  bool has_ended_ = false;
};

KubernetesApi::Reply KubernetesApi::watch(const Collection& collection, const ListOptions& selection,
                                          const Query& query) const {
  const std::string_view version = parameter(query, "resourceVersion");
  const std::string_view timeout = parameter(query, "timeoutSeconds");
  uint64_t revision = 0;
  uint32_t seconds = 0;
  if ((!version.empty() && !absl::SimpleAtoi(std::string(version), &revision)) ||
      (!timeout.empty() && !absl::SimpleAtoi(std::string(timeout), &seconds)))
    return refusal(400, "BadRequest", "resourceVersion and timeoutSeconds take whole numbers");

  const bool ends_list = is_on(query, "sendInitialEvents");
  const bool lists = ends_list || (revision == 0 && !query.contains("sendInitialEvents"));
  if (lists || revision == 0) {
    revision = changes_.revision();
  } else if (revision < WatchCache::kFirstRevision) {
    const auto is_current = [&](const auto& held) { return has_resource_version(held.second, version); };
    const std::optional<uint64_t> changed = changes_.revision_of(&collection, version);
    if (!changed && std::ranges::none_of(collection.objects, is_current)) return {200, expired()};
    revision = changed.value_or(WatchCache::kFirstRevision);
  }
  if (revision > changes_.revision()) return {200, expired()};  // It is from an earlier process.

  const auto watch = std::make_shared<Watch>(*this, collection, selection, revision);
  if (seconds != 0) watch->deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  watch->takes_bookmarks = is_on(query, "allowWatchBookmarks");
  std::string first;
  for (const Value& object : lists ? selected(collection, selection) : std::vector<Value>())
    first += watch->line("ADDED", object);
  if (ends_list) first += watch->bookmark(Value::object({{"k8s.io/initial-events-end", "true"}}));
  return {200, std::move(first), [watch] { return watch->more(); }};
}

}  // namespace reckon
