// Backing off from a write that another manager keeps undoing.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/log/snapshot.h"

namespace reckon {

// Remembers what was written lately, to tell when the same is wanted again. Its verdicts go into the log, so it need
// not be part of the state: a restart only begins the count anew.
class Rivals {
 public:
  struct Verdict {
    Value rival;  // Absent if managedFields do not tell.
    Duration delay = 0;
  };

  void stored(const Write& write, const Value& reply, Time now);

  // Call it once for each write that is about to be sent. `live` is the object that the write was computed from.
  std::optional<Verdict> judge(const Write& write, const Value& live, Time now);

 private:
  struct Fight {
    Value rival;
    Value undone;  // Those of our writes, as one.
    int rounds = 0;
    Duration usual_pause = 0;  // From our write to its undoing.
  };
  struct Memory {
    Value exists;          // After our last creation or removal.
    Value patch;           // All our patches since, as one.
    Value managed_fields;  // After the last.
    Time written_at = 0;
    bool judged = false;  // Since the last.
    std::vector<Fight> fights;
  };

  Memory* find(const Key& key);

  // When the newer is full or old, it replaces the older.
  std::unordered_map<Key, Memory, KeyHash> newer_;
  std::unordered_map<Key, Memory, KeyHash> older_;
  Time newer_since_ = 0;
};

// The task's hold on this write, whether or not it is over; null if there is none.
const HeldWrite* hold_on(const TaskState& task, const Write& write);

// For a rival that managedFields do not name.
constexpr std::string_view kUnnamedWriter = "an unnamed writer";

// "argocd-controller keeps undoing the patch of Service shop/db-rw"
std::string undoing_text(const Value& rival, Verb verb, const Key& key);

// "held back for 4s, since argocd-controller keeps undoing it"
std::string held_back_text(const WriteFinished& outcome);

}  // namespace reckon
