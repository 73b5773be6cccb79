// All engine state between two turns, as a stream: the head, then sources, then objects, then tasks.
// The tables hold these same structs, beside indexes that restoring rebuilds. Enumerators are part of the format.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "core/log/record.h"

namespace reckon {

struct SnapshotHead {
  Seq last_seq = 0;
  Time now = 0;
  Value settings;
  bool leader = false;
  Value active_controllers;
  uint64_t last_ticket = 0;
  uint64_t decisions = 0;
  bool operator==(const SnapshotHead&) const = default;
};

enum class SourcePhase : uint8_t { kWanted, kListing, kSynced, kFailed };

struct SourceState {
  Source source;
  SourcePhase phase = SourcePhase::kWanted;
  Value reason;
  Value message;
  Time idle_since = 0;  // When its last reader left.
  bool operator==(const SourceState&) const = default;
};

// An object, or the answer to a question.
struct ObjectState {
  Key key;
  Value object;
  Value holders;  // The sources that delivered it.
  Value memory;   // See write_memory.h.
  Seq seq = 0;    // Of its latest record.
  bool operator==(const ObjectState&) const = default;
};

struct OpenWrite {
  Write write;
  Value base;  // The object that it was computed from.
  bool operator==(const OpenWrite&) const = default;
};

struct Refusal {
  Write write;
  int code = 0;
  Value message;
  bool operator==(const Refusal&) const = default;
};

// A write that another manager keeps undoing: see rivals.h.
struct HeldWrite {
  Write write;
  Value rival;  // Its name in managedFields, or absent if they do not tell.
  Time until = 0;
  bool operator==(const HeldWrite&) const = default;
};

// Work that a start or a widely read object caused must not hold up the rest.
enum class Lane : uint8_t { kPrompt, kBulk };

struct TaskState {
  TaskId id;
  std::vector<Read> reads;
  std::vector<OpenWrite> open_writes;
  std::vector<Refusal> refusals;
  Trigger trigger;      // Its seq is 0 unless the task is due.
  uint64_t ticket = 0;  // Its place in the queue, or 0.
  Seq last_decision = 0;
  Time timer = 0;
  Time retry_at = 0;
  Value waits_for;
  Value gauges;
  uint16_t failures = 0;
  uint16_t write_streak = 0;  // Decisions in a row that wrote.
  Lane lane = Lane::kPrompt;
  bool resting = false;  // It must not run before retry_at.
  std::vector<HeldWrite> held = {};
  bool operator==(const TaskState&) const = default;
};

using SnapshotItem = std::variant<SnapshotHead, SourceState, ObjectState, TaskState>;

}  // namespace reckon
