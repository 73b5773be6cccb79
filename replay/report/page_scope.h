// Which objects a page has.
#pragma once

#include <unordered_set>

#include "replay/cause/references.h"
#include "replay/diagnose/diagnose.h"

namespace reckon {

// Those that the query matches, and those that are added. If the query names an object, also its owners, all that it
// owns, what these name in their namespace, and the Events about any of them.
class PageScope {
 public:
  static Result<PageScope> of(History& history, const DiagnoseOptions& options, diagnosis::References& references);
  static PageScope only(const Key& key);

  void add(const Key& key);

  bool has(const Key& key, const EngineSettings& settings) const;
  bool has(const TimelineEntry& entry, const EngineSettings& settings) const;

  // What must be read for them.
  const Scopes& scopes() const { return scopes_; }

 private:
  const ObjectQuery* query_ = nullptr;
  std::unordered_set<Key, KeyHash> added_;  // By identity.
  Scopes scopes_;
};

}  // namespace reckon
