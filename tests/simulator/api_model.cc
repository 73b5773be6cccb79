#include "tests/simulator/api_model.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/kube/resource.h"
#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon::sim {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escape = text[i] == '%';
    plain += escape ? static_cast<char>(std::stoi(std::string(text.substr(i + 1, 2)), nullptr, 16)) : text[i];
    if (escape) i += 2;
  }
  return plain;
}

int64_t number_in(const std::string& text) { return text.empty() ? 0 : std::stoll(text); }

bool is_built_in(const Kind& kind) {
  const std::string_view group = group_of(kind.api_version);
  return group.find('.') == std::string_view::npos || group == "coordination.k8s.io" || group.starts_with("rbac.");
}

Value shown(const Target& target, const Value& object, bool metadata_only = false) {
  if (!metadata_only) return object.with_member("apiVersion", target.kind.api_version);
  return Value::object(
      {{"apiVersion", "meta.k8s.io/v1"}, {"kind", "PartialObjectMetadata"}, {"metadata", object["metadata"]}});
}

bool selects(const Target& target, const Value& object) {
  if (!object || (!target.key.ns().empty() && target.key.ns() != namespace_in(object))) return false;
  const std::string field = target.parameter("fieldSelector");
  return (field.empty() || field == fmt::format("metadata.name={}", name_in(object))) &&
         selector_matches(target.parameter("labelSelector"), object["metadata"]["labels"]);
}

Value status_of(int code, std::string_view reason, const Value& details, std::string_view message) {
  return Value::object({{"apiVersion", "v1"},
                        {"kind", "Status"},
                        {"status", "Failure"},
                        {"code", code},
                        {"reason", reason},
                        {"message", message.empty() ? reason : message},
                        {"details", details}});
}

Value about(const Target& target, std::string_view name) {
  return Value::object({{"name", name}, {"kind", target.kind.resource}});
}

HttpResponse invalid(std::string_view field) {
  return failure(422, "Invalid", Value::object({{"causes", Value::array({Value::object({{"field", field}})})}}));
}

std::string event_line(std::string_view type, const Value& object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, to_json(object));
}

}  // namespace

HttpResponse failure(int code, std::string_view reason, const Value& details, std::string_view message) {
  return {code, to_json(status_of(code, reason, details, message))};
}

Target ApiModel::target_of(std::string_view path) const {
  Target target;
  const size_t mark = std::min(path.find('?'), path.size());
  for (const std::string_view pair : split(path.substr(std::min(mark + 1, path.size())), '&')) {
    const size_t equals = pair.find('=');
    target.query[std::string(pair.substr(0, equals))] = percent_decoded(pair.substr(equals + 1));
  }
  const std::vector<std::string_view> steps = split(path.substr(1, mark - 1), '/');
  size_t at = steps[0] == "api" ? 2 : 3;
  if (steps.size() <= at) return target;
  const std::string api_version = at == 2 ? std::string(steps[1]) : fmt::format("{}/{}", steps[1], steps[2]);
  std::string_view ns;
  if (steps[at] == "namespaces" && steps.size() > at + 2) {
    ns = steps[at + 1];
    at += 2;
  }
  for (const Kind& kind : registry.kinds()) {
    if (kind.resource != steps[at] || kind.api_version != api_version) continue;
    target.kind = kind;
    target.key =
        registry.key_for(api_version, kind.kind, ns, steps.size() > at + 1 ? percent_decoded(steps[at + 1]) : "");
    target.status = steps.size() > at + 2;
  }
  return target;
}

HttpResponse ApiModel::handle(const HttpRequest& request) {
  const Target target = target_of(request.path);
  if (!target.key) return discovery(request.path);
  const Value body = request.body.empty() ? Value() : parse_json(request.body).value();
  if (request.method == Method::kPost) return create(target, body);
  if (target.key.name().empty()) return list(target, request.accept == Accept::kMetadataList);

  const Value stored = registry.get(target.key);
  if (!stored && request.method == Method::kPut && target.kind.kind == "Lease") return create(target, body);
  if (!stored) return failure(404, "NotFound", about(target, target.key.name()));
  if (request.method == Method::kGet) return {200, to_json(shown(target, stored))};
  if (request.method == Method::kDelete) return remove(target, stored, body);
  return update(target, stored, request.method == Method::kPut ? body : apply_merge_patch(stored, body));
}

HttpResponse ApiModel::discovery(std::string_view path) const {
  if (path == "/apis") return {200, R"({"kind":"APIGroupList"})"};
  Value resources;
  for (const Kind& kind : registry.kinds()) {
    if (api_root(kind.api_version) != path) continue;
    resources = resources.appended(Value::object(
        {{"name", kind.resource}, {"kind", kind.kind}, {"namespaced", kind.scope == Scope::kNamespaced}}));
  }
  if (!resources) return {404, "404 page not found\n"};
  return {200, to_json(Value::object({{"kind", "APIResourceList"}, {"resources", resources}}))};
}

// A continue token is the snapshot's revision and the number of items already sent.
HttpResponse ApiModel::list(const Target& target, bool metadata_only) {
  const std::string token = target.parameter("continue");
  int64_t revision = token.empty() ? registry.revision() : number_in(token);
  if (revision < oldest_ || revision > registry.revision()) return failure(410, "Expired");
  if (target.parameter("resourceVersion") == "0" && world_.strikes(Fault::kStaleRead, 300))
    revision = world_.between(1, revision);
  const int64_t first = token.empty() ? 0 : number_in(token.substr(token.find('.') + 1));
  int64_t limit = number_in(target.parameter("limit"));
  if (limit > 1 && world_.strikes(Fault::kShortPage, 100)) limit = world_.between(1, 2);

  std::vector<Value> items;
  Value metadata = Value::object({{"resourceVersion", std::to_string(revision)}});
  int64_t position = 0;
  for (const auto& [key, object] : registry.snapshot(target.key.type(), revision)) {
    if (!selects(target, object) || position++ < first) continue;
    if (limit > 0 && std::ssize(items) == limit) {
      metadata = metadata.with_member("continue", fmt::format("{}.{}", revision, first + limit));
      break;
    }
    const Value item = shown(target, object, metadata_only);
    const bool bare = is_built_in(target.kind) && !metadata_only;
    items.push_back(bare ? item.with_member("apiVersion", {}).with_member("kind", {}) : item);
  }
  return {200, to_json(Value::object({{"apiVersion", target.kind.api_version},
                                      {"kind", fmt::format("{}List", target.kind.kind)},
                                      {"metadata", metadata},
                                      {"items", Value::array(items)}}))};
}

HttpResponse ApiModel::create(const Target& target, const Value& object) {
  if (registry.get(registry.key_of(object))) return failure(409, "AlreadyExists", about(target, name_in(object)));
  return {201, to_json(shown(target, registry.put(target.kind.has_status ? object.without("/status") : object)))};
}

HttpResponse ApiModel::update(const Target& target, const Value& stored, const Value& wanted) {
  const Value version = wanted.at("/metadata/resourceVersion");
  if (version && version != stored.at("/metadata/resourceVersion"))
    return failure(409, "Conflict", about(target, target.key.name()));
  Value next = stored.with_member("status", wanted["status"]);
  if (!target.status) {
    if (uid_in(wanted) && uid_in(wanted) != uid_in(stored)) return invalid("metadata.uid");
    for (const Value& finalizer : wanted.at("/metadata/finalizers").items()) {
      if (is_deleting(stored) && !stored.at("/metadata/finalizers").contains(finalizer))
        return invalid("metadata.finalizers");
    }
    next = target.kind.has_status ? wanted.with_member("status", stored["status"]) : wanted;
  }
  return {200, to_json(shown(target, registry.put(next)))};
}

HttpResponse ApiModel::remove(const Target& target, const Value& stored, const Value& options) {
  for (const auto& [field, expected] : options["preconditions"].members()) {
    if (stored["metadata"][field] != expected) return failure(409, "Conflict", about(target, target.key.name()));
  }
  registry.remove(stored);
  if (const Value held = registry.get(target.key)) return {200, to_json(shown(target, held))};
  const Value details = about(target, target.key.name()).with_member("uid", uid_in(stored));
  return {200, to_json(Value::object({{"kind", "Status"}, {"status", "Success"}, {"details", details}}))};
}

// A version from the future is accepted, and nothing comes until the server has passed it.
ApiModel::Watch ApiModel::open_watch(const HttpRequest& request) const {
  Watch watch{target_of(request.path), request.accept == Accept::kMetadata};
  watch.cursor = number_in(watch.target.parameter("resourceVersion"));
  watch.expired = watch.cursor < oldest_;
  return watch;
}

std::string ApiModel::new_events(Watch& watch) const {
  if (watch.expired) return event_line("ERROR", status_of(410, "Expired", {}, "too old resource version"));
  std::string lines;
  while (watch.cursor < registry.revision()) {
    const Registry::Change& change = registry.change_to(++watch.cursor);
    if (change.key.type() != watch.target.key.type()) continue;
    const bool was_in = selects(watch.target, change.before);
    if (selects(watch.target, change.after)) {
      lines += event_line(was_in ? "MODIFIED" : "ADDED", shown(watch.target, change.after, watch.metadata_only));
    } else if (was_in) {
      const Value last = change.before.with("/metadata/resourceVersion", std::to_string(watch.cursor));
      lines += event_line("DELETED", shown(watch.target, last, watch.metadata_only));
    }
  }
  return lines;
}

std::string ApiModel::bookmark(const Watch& watch) const {
  if (watch.cursor > registry.revision() || watch.target.parameter("allowWatchBookmarks") != "true") return {};
  const Value metadata = Value::object({{"resourceVersion", std::to_string(watch.cursor)}});
  return event_line("BOOKMARK", Value::object({{"kind", watch.target.kind.kind}, {"metadata", metadata}}));
}

}  // namespace reckon::sim
