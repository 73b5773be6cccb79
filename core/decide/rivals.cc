#include "core/decide/rivals.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/decide/managed_fields.h"
#include "core/decide/write_memory.h"
#include "core/redact/redact.h"
#include "reckon/patch.h"

namespace reckon {
namespace {

constexpr int kPromptRepairs = 4;
constexpr Duration kFirstDelay = kSecond;
constexpr Duration kLongestDelay = 5 * kMinute;

// A write that stands for this long, and for several of its rival's usual pauses, has ended the fight.
constexpr Duration kShortestPeace = 5 * kSecond;
constexpr int kPausesOfPeace = 4;

constexpr Duration kRememberedFor = 15 * kMinute;
constexpr size_t kMostRemembered = 16384;
constexpr size_t kMostRivals = 8;

// True for a creation, false for a removal, and absent for a patch.
Value existence_after(const Write& write) {
  return write.verb == Verb::kCreate || removes(write.verb) ? Value(write.verb == Verb::kCreate) : Value();
}

Value without_times(const Value& patch) {
  return replace_parts(patch, "/status/**/conditions/*/lastTransitionTime", [](const Value&) { return Value(); });
}

// What a write asks for, less what differs each time: a new object's random parts, and its conditions' times.
Value gist_of(const Write& write) {
  const Value exists = existence_after(write);
  return exists ? Value::object({{"exists", exists}}) : Value::object({{"patch", without_times(write.body)}});
}

// False for nearly every patch that is new, and it makes no value. It is true if `part` is one but for its times.
bool may_be_part_of(const Value& part, const Value& whole) {
  if (part == whole) return true;
  if (part.type() != whole.type() || (!part.is_object() && !part.is_array())) return false;
  if (part.is_array()) return std::ranges::equal(part.children(), whole.children(), may_be_part_of);
  for (const auto& [key, value] : part.members()) {
    if (key != "lastTransitionTime" && !may_be_part_of(value, whole.member(key))) return false;
  }
  return true;
}

// Nothing tells who deleted an object, and mostly nothing tells who removed a field.
Value rival_behind(const Write& write, const Value& live, const Value& managed_fields) {
  if (write.verb == Verb::kCreate) return {};
  if (removes(write.verb)) return live.at(kManagedFields).item(0)["manager"];
  const Value ours = apply_merge_patch(live, write.body).with(kManagedFields, managed_fields);
  for (const Difference& difference : diff(ours.without(kManagedFields), live.without(kManagedFields))) {
    if (Value manager = manager_of(ours, live, difference.pointer)) return manager;
  }
  return {};
}

}  // namespace

Rivals::Memory* Rivals::find(const Key& key) {
  if (const auto found = newer_.find(key); found != newer_.end()) return &found->second;
  auto old = older_.extract(key);
  return old ? &newer_.insert(std::move(old)).position->second : nullptr;
}

void Rivals::stored(const Write& write, const Value& reply, Time now) {
  if (newer_.size() >= kMostRemembered || now - newer_since_ > kRememberedFor) {
    older_ = std::exchange(newer_, {});
    newer_since_ = now;
  }
  Memory* known = find(write.key);
  Memory& memory = known != nullptr ? *known : newer_[write.key];
  if (const Value exists = existence_after(write)) {
    memory.exists = exists;
    memory.patch = {};
  } else {
    memory.patch = united(memory.patch, write.body);
  }
  memory.managed_fields = reply.at(kManagedFields);
  memory.written_at = now;
  memory.judged = false;
}

std::optional<Rivals::Verdict> Rivals::judge(const Write& write, const Value& live, Time now) {
  Memory* memory = find(write.key);
  if (memory == nullptr || now - memory->written_at > kRememberedFor) return std::nullopt;
  const Value exists = existence_after(write);
  const bool repeats = exists ? exists == memory->exists
                              : may_be_part_of(write.body, memory->patch) &&
                                    is_part_of(without_times(write.body), without_times(memory->patch));
  if (!repeats) return std::nullopt;

  const Value gist = gist_of(write);

  const Value rival = rival_behind(write, live, memory->managed_fields);
  auto fight = std::ranges::find(memory->fights, rival, &Fight::rival);
  if (fight == memory->fights.end()) {
    if (memory->fights.size() == kMostRivals) memory->fights.pop_back();
    fight = memory->fights.insert(memory->fights.begin(), {rival, {}});
  }
  // A write that is tried again, as after a conflict, was not undone again.
  if (!std::exchange(memory->judged, true)) {
    const Duration pause = now - memory->written_at;
    if (pause > std::max(kShortestPeace, kPausesOfPeace * fight->usual_pause)) *fight = {rival, {}};
    fight->usual_pause = std::max(pause, fight->usual_pause / 2);
    ++fight->rounds;
  }
  const bool contested = is_part_of(gist, fight->undone);
  fight->undone = united(fight->undone, gist);
  if (!contested || fight->rounds <= kPromptRepairs) return std::nullopt;
  return Verdict{rival, std::min(kFirstDelay << std::min(fight->rounds - kPromptRepairs - 1, 20), kLongestDelay)};
}

const HeldWrite* hold_on(const TaskState& task, const Write& write) {
  const auto found = std::ranges::find_if(task.held, [&](const HeldWrite& held) {
    return held.write.key == write.key && held.write.verb == write.verb && gist_of(held.write) == gist_of(write);
  });
  return found == task.held.end() ? nullptr : &*found;
}

std::string undoing_text(const Value& rival, Verb verb, const Key& key) {
  return fmt::format("{} keeps undoing the {} of {}", rival.or_else(kUnnamedWriter).str(), name_of(verb),
                     key.to_string());
}

std::string held_back_text(const WriteFinished& outcome) {
  return fmt::format("held back for {}, since {} keeps undoing it", format_duration(outcome.retry_after),
                     outcome.message.or_else(kUnnamedWriter).str());
}

}  // namespace reckon
