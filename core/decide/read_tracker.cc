#include "core/decide/read_tracker.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/same_text.h"
#include "core/log/list_selector.h"

namespace reckon {

template <typename T>
std::optional<uint32_t> ReadTracker::begin_read(const Key& key, const Value& selector, IfUnknown if_unknown,
                                                Attempt<T>& attempt) {
  // What a reducer reads after a made-up absence could open sources that it has no business with.
  if (!suspended_on_.empty()) return std::nullopt;
  auto noted =
      std::ranges::find_if(reads_, [&](const Noted& n) { return n.read.key == key && n.read.selector == selector; });
  if (noted == reads_.end()) {
    reads_.reserve(8);
    noted = reads_.insert(reads_.end(), {{key, selector}, state_.settings().source_for(key, selector), {}});
  }
  noted->read.handles_unknown |= if_unknown == IfUnknown::kGoOn;

  const SourceState* source = state_.sources().find(noted->source);
  if (source != nullptr && source->phase == SourcePhase::kSynced) {
    attempt.state = Attempt<T>::State::kKnown;
    return static_cast<uint32_t>(noted - reads_.begin());
  }
  noted->read.unknown = true;
  if (source != nullptr && source->phase == SourcePhase::kFailed) {
    attempt = {Attempt<T>::State::kFailed, std::move(attempt.value), source->reason, source->message};
  }
  if (if_unknown == IfUnknown::kSuspend) {
    suspended_on_ = noted->source.to_string();
    if (attempt.failed()) suspended_on_ += fmt::format(", which fails: {}", attempt.message.str());
  }
  return std::nullopt;
}

Object ReadTracker::make_object(const Key& key, const Value& body, uint32_t read, bool has_status) {
  Object object;
  object.tracker_ = this;
  object.read_ = read;
  object.has_status_ = has_status;
  object.key_ = key;
  object.body_ = body;
  return object;
}

const VersionTable* ReadTracker::table_of(const Kind& kind) const {
  if (controller_ == nullptr) return nullptr;
  const auto found = std::ranges::find_if(controller_->versions, [&](const VersionTable& table) {
    return same_text(table.declared.item(1).str(), kind.kind) &&
           same_text(table.declared.item(0).str(), kind.api_version);
  });
  return found == controller_->versions.end() ? nullptr : &*found;
}

Value ReadTracker::types_of(const Kind& kind) const {
  const VersionTable* table = table_of(kind);
  return table != nullptr ? table->types : Value::array({type_of(kind)});
}

bool ReadTracker::is_missing(const Kind& kind, std::string_view ns, std::string_view name) {
  const VersionTable* table = table_of(kind);
  if (table != nullptr ? !table->missing : name.empty()) return false;
  const Key key = key_for(kind, ns.empty() ? task_.id.key.ns() : ns, name);
  const Value selector = name.empty() ? Value("") : Value();
  const SourceState* source = state_.sources().find(state_.settings().source_for(key, selector));
  if (source == nullptr || source->reason.str() != kNotServed) return table != nullptr;
  Attempt<Object> attempt;
  begin_read(key, selector, IfUnknown::kGoOn, attempt);
  for (Noted& noted : reads_) noted.needed |= noted.read.key == key && noted.read.unknown;
  return true;
}

// A reducer mostly reads what it read last time, in the same order, which saves looking the texts up.
Key ReadTracker::key_for(const Kind& kind, std::string_view ns, std::string_view name) const {
  const VersionTable* table = kind.versions.empty() ? nullptr : table_of(kind);
  const std::string_view api_version = table != nullptr ? table->in_use.item(0).str() : kind.api_version;
  if (kind.scope == Scope::kCluster) ns = "";
  if (reads_.size() < task_.reads.size()) {
    const Key& last = task_.reads[reads_.size()].key;
    if (!name.empty() && same_text(last.name(), name) && same_text(last.kind(), kind.kind) &&
        same_text(last.api_version(), api_version) && last.cluster().empty() && last.ns_value().is_string() &&
        same_text(last.ns(), ns)) {
      return last;
    }
  }
  return {type_of(api_version, kind.kind), ns, name};
}

Attempt<Object> ReadTracker::get(const Key& key, bool has_status, IfUnknown if_unknown) {
  Attempt<Object> attempt;
  attempt.value.key_ = key;
  if (key.name_value().empty()) {
    attempt.state = Attempt<Object>::State::kKnown;
  } else if (const std::optional<uint32_t> read = begin_read(key, {}, if_unknown, attempt)) {
    const auto imagined = overlay_.find(key);
    attempt.value = make_object(key, imagined != overlay_.end() ? imagined->second : state_.objects().object(key),
                                *read, has_status);
  }
  return attempt;
}

Attempt<std::vector<Object>> ReadTracker::list(const Key& scope, std::string_view selector, bool has_status,
                                               IfUnknown if_unknown) {
  Attempt<std::vector<Object>> attempt;
  const std::optional<uint32_t> read = begin_read(scope, selector, if_unknown, attempt);
  if (!read) return attempt;
  const ListSelector parsed = ListSelector::parse(selector);
  const auto consider = [&](const Key& key, const Value& body) {
    if (body && parsed.matches(body)) {
      attempt.value.push_back(make_object(key, body, *read, has_status));
    }
  };
  for (const ObjectState* stored : state_.objects().in(scope)) {
    if (!overlay_.contains(stored->key)) consider(stored->key, stored->object);
  }
  for (const auto& [key, body] : overlay_) {
    if (key.type() == scope.type() && (scope.ns().empty() || key.ns() == scope.ns())) consider(key, body);
  }
  if (!overlay_.empty())
    std::ranges::sort(attempt.value, [](const Object& a, const Object& b) { return a.key() < b.key(); });
  return attempt;
}

void ReadTracker::note_field(uint32_t read, const Value& pointer) {
  std::vector<Value>& fields = reads_[read].fields;
  fields.reserve(24);
  if (std::ranges::find(fields, pointer) == fields.end()) fields.push_back(pointer);
}

const Refusal* ReadTracker::refusal_of(const Write& write) const {
  const auto found = std::ranges::find_if(task_.refusals, [&](const Refusal& refusal) {
    return refusal.write.key == write.key && refusal.write.verb == write.verb && refusal.write.body == write.body;
  });
  return found == task_.refusals.end() ? nullptr : &*found;
}

bool ReadTracker::awaits_a_read() const {
  return std::ranges::any_of(reads_, [&](const Noted& noted) {
    if (!noted.read.unknown || is_action(noted.read.key)) return false;
    const SourceState* source = state_.sources().find(noted.source);
    return source == nullptr || source->phase != SourcePhase::kFailed;
  });
}

std::vector<Read> ReadTracker::reads() const {
  std::vector<Read> reads;
  reads.reserve(reads_.size());
  for (const Noted& noted : reads_) {
    reads.push_back(noted.read);
    if (noted.needed) reads.back().handles_unknown = false;
    const size_t index = reads.size() - 1;
    const bool same = index < task_.reads.size() && task_.reads[index].fields &&
                      std::ranges::equal(task_.reads[index].fields.children(), noted.fields);
    reads.back().fields = same ? task_.reads[index].fields : Value::array(noted.fields);
  }
  if (suspended_on_.empty()) return reads;
  // It will get further soon. Until then, keep what it read before, or those sources and answers would be dropped.
  // But an action that is under way may undo what an earlier one did, so the answer of that one no longer stands.
  const bool acts = std::ranges::any_of(reads, [](const Read& read) { return read.unknown && is_action(read.key); });
  for (const Read& earlier : task_.reads) {
    const auto same = [&](const Read& read) { return read.key == earlier.key && read.selector == earlier.selector; };
    const bool superseded = earlier.key.is_question() && (earlier.unknown || (acts && is_action(earlier.key)));
    if (!superseded && std::ranges::none_of(reads, same))
      reads.push_back({earlier.key, earlier.selector, Value::array()});
  }
  return reads;
}

}  // namespace reckon
