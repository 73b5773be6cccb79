#include "core/engine/intake.h"

#include <algorithm>

#include "core/decide/write_memory.h"
#include "core/engine/refusal_text.h"
#include "core/log/resource_version.h"
#include "core/redact/redact.h"

namespace reckon {
namespace {

constexpr size_t kMostGraves = 8192;

const Value& uid_of(const Value& object) { return object.member("metadata").member("uid"); }
const Value& version_of(const Value& object) { return object.member("metadata").member("resourceVersion"); }

// A delete answers with a Status, or with the object. Removing the last finalizer answers with a body never stored.
bool reply_means_gone(const Write& write, const Value& reply) {
  const Value metadata = reply["metadata"];
  const bool terminating = !metadata["deletionTimestamp"].empty();
  const bool held = !metadata["finalizers"].empty() || metadata["deletionGracePeriodSeconds"].integer() > 0 ||
                    (write.key.kind() == kNamespace.kind && !reply.at("/spec/finalizers").empty());
  if (write.verb == Verb::kDelete) return !terminating || !held;
  return terminating && !held && write.body.at("/metadata/finalizers");
}

}  // namespace

Key key_in(const Key& scope, const Value& object) {
  const Value& metadata = object.member("metadata");
  const Value& ns = metadata.member("namespace");
  return {scope.type(), ns.is_string() ? ns : Value(""), metadata.member("name")};
}

Value Intake::normalized(const Key& scope, Value object) const {
  if (!object.member("kind"))
    object = object.with_member("apiVersion", scope.api_version()).with_member("kind", scope.kind());
  const EngineSettings::KindInfo* kind = state().settings().find_kind(scope.type());
  return kind != nullptr && kind->dropped ? drop_parts(object, kind->dropped) : object;
}

void Intake::see(const Source& source, Origin origin, const Value& object, Seq asked_after) {
  const Key key = key_in(source.scope(), object);
  if (key.name().empty()) return;
  const ObjectState* known = state().objects().find(key);
  const Value& uid = uid_of(object);
  const bool same_uid = known != nullptr && uid_of(known->object) == uid;
  if (const auto grave = same_uid ? graves_.end() : graves_.find(uid); grave != graves_.end()) {
    if (grave->second > asked_after) return;
    graves_.erase(grave);  // A restored etcd has brought it back.
  }
  Value newest = object;
  // If a selector's watch has let the object go since we asked, nothing would tell us to do so again.
  const bool answered = origin == Origin::kReply || origin == Origin::kRead;
  if (answered && !source.selector().empty() && (known == nullptr || !known->holders.contains(source.value()))) return;
  // A list under way may be too old to hold this, unless the object was there before it and no label can hide it.
  if (const auto list = origin == Origin::kList ? lists_.end() : lists_.find(source); list != lists_.end()) {
    const bool there_before = same_uid && known->holders.contains(source.value()) && source.selector().empty();
    if (!there_before) list->second.uids.insert(uid);
  }
  if (known != nullptr) {
    const bool held = known->holders.contains(source.value());
    if (known->seq > asked_after && is_older_version(version_of(object).str(), version_of(known->object).str())) {
      if (!same_uid) return;
      newest = known->object;
    }
    if (held && newest == known->object) return;
    if (!same_uid) lose(*known, source, origin, true);
  }
  recorder_.commit(ObjectSeen{key, source, origin, std::move(newest)});
}

void Intake::lose(const ObjectState& known, const Source& source, Origin origin, bool deleted,
                  const Value& resource_version) {
  const Value uid = uid_of(known.object);
  recorder_.commit(ObjectGone{known.key, source, origin, deleted, resource_version});
  if (deleted) bury(uid, state().last_seq());
}

void Intake::bury(const Value& uid, Seq seq) {
  if (!uid) return;
  if (graves_.try_emplace(uid, seq).second) grave_order_.push_back(uid);
  if (grave_order_.size() <= kMostGraves) return;
  graves_.erase(grave_order_.front());
  grave_order_.pop_front();
}

void Intake::take(const Configured& configured) {
  if (configured.config != state().settings().config) recorder_.commit(configured);
}

void Intake::take(const LeadershipChanged& change) {
  if (change.leader != state().leader()) recorder_.commit(change);
}

// An observation is polled on after a failure. An action that has failed is opened anew before it is tried again.
void Intake::take(const Answered& answered) {
  const Source source(answered.question);
  const SourcePhase phase = state().sources().phase(source);
  if (phase == SourcePhase::kListing || (phase == SourcePhase::kFailed && !source.is_action()) ||
      (phase == SourcePhase::kSynced && state().objects().object(answered.question) != answered.answer)) {
    recorder_.commit(answered);
  }
}

void Intake::take(const input::ListBegan& began) {
  if (is_open(began.source)) lists_[began.source] = {began.cached ? 0 : state().last_seq(), {}};
}

void Intake::take(const input::Listed& listed) {
  const auto& [source, object] = listed;
  const auto list = lists_.find(source);
  if (list == lists_.end()) return;
  list->second.uids.insert(uid_of(object));
  see(source, Origin::kList, normalized(source.scope(), object), list->second.began);
}

void Intake::take(const input::ListEnded& ended) {
  const Source& source = ended.source;
  const auto list = lists_.extract(source);
  if (!list || !is_open(source)) return;
  watched_since_[source] = list.mapped().began;
  for (const ObjectState* known : state().objects().held_by(source)) {
    if (!list.mapped().uids.contains(uid_of(known->object))) {
      lose(*known, source, Origin::kList, source.selector().empty());
    }
  }
  if (state().sources().phase(source) != SourcePhase::kSynced)
    recorder_.commit(SourceChanged{source, SourceEvent::kSynced});
}

void Intake::take(const input::Changed& changed) {
  const auto& [source, object] = changed;
  if (!is_open(source)) return;
  const auto since = watched_since_.find(source);
  see(source, Origin::kWatch, normalized(source.scope(), object), since != watched_since_.end() ? since->second : 0);
}

void Intake::take(const input::Deleted& deleted) {
  const auto& [source, object] = deleted;
  if (!is_open(source)) return;
  const bool certain = source.selector().empty();
  const ObjectState* known = state().objects().find(key_in(source.scope(), object));
  const bool ours = known != nullptr && uid_of(known->object) == uid_of(object);
  if (ours && (certain || known->holders.contains(source.value()))) {
    lose(*known, source, Origin::kWatch, certain, version_of(object));
  } else if (certain) {
    bury(uid_of(object), state().last_seq() + 1);  // Later than every request made so far.
  }
}

void Intake::take(const input::Gap& gap) {
  const auto& [source, reason] = gap;
  if (state().sources().phase(source) == SourcePhase::kSynced)
    recorder_.commit(SourceChanged{source, SourceEvent::kGap, reason});
}

void Intake::take(const input::Failed& failure) {
  const auto& [source, reason, message] = failure;
  if (!is_open(source)) return;
  lists_.erase(source);
  const SourceState& current = *state().sources().find(source);
  if (current.phase == SourcePhase::kFailed && current.reason.str() == reason && current.message.str() == message)
    return;
  if (reason == kNotServed) {
    for (const ObjectState* known : state().objects().held_by(source)) lose(*known, source, Origin::kList, false);
  }
  recorder_.commit(SourceChanged{source, SourceEvent::kFailed, reason, message});
}

void Intake::send_event(const TaskId& task, const Value& object, const Value& event) {
  std::optional<EventRequest> request = aggregator_.record(task.controller.str(), object, event, recorder_.now());
  if (request) events_.push_back(std::move(*request));
}

bool Intake::hold_back(const WriteRequest& request, bool with_event) {
  const Write& write = request.write;
  const TaskState& task = *state().tasks().find(request.task);
  // The decision knew of that hold: it is over, or the plan cannot wait.
  if (hold_on(task, write) != nullptr) return false;
  const Value live = state().objects().object(write.key);
  std::optional<Rivals::Verdict> verdict = rivals_.judge(write, live, recorder_.now());
  if (!verdict) return false;
  // A rival that undoes now this and now that must not put the repair off for ever.
  for (const HeldWrite& held : task.held) {
    if (held.write.key == write.key && held.write.verb == write.verb) verdict->delay = held.until - recorder_.now();
  }
  if (verdict->delay <= 0) return false;

  const Value about = state().objects().object(request.task.key).or_else(live);
  const Value event = Value::object(
      {{"type", "Warning"},
       {"reason", "WriteUndone"},
       {"message", undoing_text(verdict->rival, write.verb, write.key) + ", so it is retried with back-off"}});
  if (with_event && about) send_event(request.task, about, event);
  recorder_.commit(WriteFinished{request.task, request.decision, write.key, WriteResult::kDropped, 0, verdict->rival,
                                 verdict->delay});
  return true;
}

void Intake::take_reply(const WriteOutcome& outcome, const OpenWrite& sent, WriteFinished& finished) {
  const Write& write = sent.write;
  const Value reply = normalized(write.key, outcome.reply);
  for (const Value& event : write.events.items()) send_event(finished.task, sent.base ? sent.base : reply, event);
  if (answers_with_other_kind(write.verb)) {
    // The object was read afterwards, so it may hold others' changes, and says nothing of what the server keeps.
    rivals_.stored(write, outcome.current, recorder_.now());
    finished.resource_version = version_of(reply);
    return;
  }
  rivals_.stored(write, reply, recorder_.now());
  if (reply_means_gone(write, reply)) {
    const ObjectState* known = state().objects().find(write.key);
    if (known != nullptr && uid_of(known->object) == write.uid) lose(*known, write.source, Origin::kReply, true);
    return;
  }
  finished.resource_version = version_of(reply);
  if (is_open(write.source)) see(write.source, Origin::kReply, reply, outcome.request.decision);
  const ObjectState* known = state().objects().find(write.key);
  if (write.verb == Verb::kDelete || known == nullptr || uid_of(known->object) != uid_of(reply)) return;
  const Value memory = remember_reply(known->memory, sent, reply);
  if (memory.unless_empty() != known->memory) finished.memory = memory;
}

void Intake::take(const WriteOutcome& outcome) {
  const WriteRequest& request = outcome.request;
  const Write& write = request.write;
  const TaskState* task = state().tasks().find(request.task);
  if (task == nullptr || task->last_decision != request.decision) return;
  const auto open = std::ranges::find(task->open_writes, write, &OpenWrite::write);
  if (open == task->open_writes.end()) return;

  WriteFinished finished{request.task, request.decision,   write.key, outcome.result, outcome.code,
                         {},           outcome.retry_after};
  if (outcome.result == WriteResult::kStored) {
    take_reply(outcome, OpenWrite(*open), finished);
  } else if (outcome.result != WriteResult::kDropped) {
    finished.message = refusal_text(outcome, Redactor(state().settings()).has_secrets(write.key));
  }
  if (outcome.needs_read()) {
    const ObjectState* known = state().objects().find(write.key);
    if (outcome.current && is_open(write.source)) {
      see(write.source, Origin::kRead, normalized(write.key, outcome.current), request.decision);
    } else if (!outcome.current && known != nullptr && uid_of(known->object) == write.uid) {
      lose(*known, write.source, Origin::kRead, true);
    }
  }
  recorder_.commit(std::move(finished));
}

}  // namespace reckon
