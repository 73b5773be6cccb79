#include "replay/report/page_scope.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "replay/cause/workloads.h"
#include "replay/diagnose/scope.h"

namespace reckon {
namespace {

using Keys = std::unordered_set<Key, KeyHash>;
using Edges = std::unordered_map<Key, Keys, KeyHash>;

// Who ever owned or named whom, by identity.
struct Graph {
  Keys named;
  Edges owners;
  Edges children;
  Edges references;
  Edges events;

  void add(const Key& key, const Value& object, diagnosis::References& finder) {
    const Key own = identity_of(key);
    for (const Value& reference : object.at("/metadata/ownerReferences").items()) {
      const Key owner = identity_of(diagnosis::placed(diagnosis::owner_key(key, reference)));
      owners[own].insert(owner);
      children[owner].insert(own);
    }
    for (const diagnosis::Reference& reference : finder.in(key, object)) {
      if (reference.key.ns() == key.ns()) references[own].insert(identity_of(reference.key));
    }
    if (const Key about = diagnosis::subject_of_event(key, object)) events[identity_of(about)].insert(own);
  }
};

// The keys, and all that the edges lead to from them.
Keys reached(Keys keys, Edges& edges) {
  for (std::vector<Key> open(keys.begin(), keys.end()); !open.empty();) {
    const Key from = open.back();
    open.pop_back();
    for (const Key& next : edges[from]) {
      if (keys.insert(next).second) open.push_back(next);
    }
  }
  return keys;
}

}  // namespace

Result<PageScope> PageScope::of(History& history, const DiagnoseOptions& options, diagnosis::References& references) {
  const Result<diagnosis::Reading> reading = diagnosis::reading_for(history, options);
  RECKON_TRY(reading);
  PageScope scope;
  scope.query_ = &options.query;
  scope.scopes_ = reading->scopes;
  if (options.query.name.empty()) return scope;

  Graph graph;
  bool first = true;
  RECKON_TRY(history.scan(options.period, scope.scopes_, [&](const Record& record, const Moment& before) {
    const auto add = [&](const Key& key, const Value& object) {
      if (key.is_question()) return;
      if (options.query.matches(key, before.settings())) graph.named.insert(identity_of(key));
      graph.add(key, object, references);
    };
    if (std::exchange(first, false)) {
      for (const ObjectState* held : before.objects()) add(held->key, held->object);
    }
    if (const auto* seen = record.as<ObjectSeen>()) add(seen->key, seen->object);
    return true;
  }));
  Keys related = reached(reached(graph.named, graph.children), graph.references);
  related.merge(reached(graph.named, graph.owners));
  scope.added_ = reached(std::move(related), graph.events);
  return scope;
}

PageScope PageScope::only(const Key& key) {
  PageScope scope;
  scope.add(key);
  return scope;
}

void PageScope::add(const Key& key) {
  const auto is_read = [&](const Key& scope) { return std::ranges::find(scopes_, scope) != scopes_.end(); };
  if (added_.insert(identity_of(key)).second && !is_read(Key()) && !is_read({{}, key.ns_value(), {}}))
    scopes_.push_back(key);
}

bool PageScope::has(const Key& key, const EngineSettings& settings) const {
  if (!key || key.is_question()) return false;
  return (query_ != nullptr && query_->matches(key, settings)) || added_.contains(identity_of(key));
}

bool PageScope::has(const TimelineEntry& entry, const EngineSettings& settings) const {
  if (query_ == nullptr) return has(entry.key, settings);
  if (entry.key.is_question()) return query_->kinds.empty() && query_->ns.empty();
  return !entry.key || entry.event == "gap" || has(entry.key, settings);
}

}  // namespace reckon
