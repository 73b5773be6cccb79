#include "core/log/record.h"

namespace reckon {
namespace {

template <typename Index>
std::string_view pick(Index index, std::initializer_list<std::string_view> names) {
  return static_cast<size_t>(index) < names.size() ? names.begin()[static_cast<size_t>(index)] : "unknown";
}

}  // namespace

std::string_view name_of(const RecordBody& body) {
  return pick(body.index(), {"start", "config", "turn", "leadership", "source", "object", "delete", "timer", "answer",
                             "outcome", "note", "decision"});
}

std::string_view name_of(SourceEvent event) { return pick(event, {"opened", "synced", "gap", "failed", "closed"}); }
std::string_view name_of(Origin origin) { return pick(origin, {"watch", "list", "reply", "read", "import"}); }
std::string_view name_of(Verb verb) {
  return pick(verb, {"create", "patch", "patch-status", "delete", "scale", "evict"});
}

std::string_view name_of(WriteResult result) {
  return pick(result, {"stored", "conflict", "refused", "throttled", "unknown", "dropped"});
}

std::string_view name_of(Cause cause) {
  return pick(cause, {"start", "change", "source", "answer", "timer", "outcome", "settings", "leadership"});
}

}  // namespace reckon
