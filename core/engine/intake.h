#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/decide/rivals.h"
#include "core/engine/events.h"
#include "core/engine/input.h"
#include "core/engine/recorder.h"

namespace reckon {

// The key of an object of the scope's type.
Key key_in(const Key& scope, const Value& object);

// Turns inputs into records. It drops what is stale or already known, and finds what a list lacks, so the
// log holds only news and the view never steps back. Its own state is lost at a restart, which lists everything again.
class Intake {
 public:
  explicit Intake(Recorder& recorder) : recorder_(recorder) {}

  void step(const Input& input) {
    std::visit([this](const auto& one) { take(one); }, input);
  }

  // The source was opened anew or closed: a list that began earlier no longer counts.
  void abandon_list(const Source& source) {
    lists_.erase(source);
    watched_since_.erase(source);
  }

  // Ends the write unsent if another manager keeps undoing it, and returns whether it did.
  bool hold_back(const WriteRequest& request, bool with_event);

  std::vector<EventRequest> take_events() { return std::exchange(events_, {}); }

 private:
  struct List {
    Seq began = 0;
    std::unordered_set<Value, ValueHash> uids;
  };

  void take(const Started& started) { recorder_.commit(started); }
  void take(const Configured& configured);
  void take(const LeadershipChanged& change);
  void take(const input::ListBegan& began);
  void take(const input::Listed& listed);
  void take(const input::ListEnded& ended);
  void take(const input::Changed& changed);
  void take(const input::Deleted& deleted);
  void take(const input::Gap& gap);
  void take(const input::Failed& failure);
  void take(const WriteOutcome& outcome);
  void take(const Answered& answered);
  void take(const Noted& noted) { recorder_.commit(noted); }

  const State& state() const { return recorder_.state(); }
  bool is_open(const Source& source) const { return state().sources().phase(source) != SourcePhase::kWanted; }
  Value normalized(const Key& scope, Value object) const;

  // What a request returned is the truth about all that happened before record `asked_after`.
  // A watch continues its list, so its events have the list's.
  void see(const Source& source, Origin origin, const Value& object, Seq asked_after);
  void lose(const ObjectState& known, const Source& source, Origin origin, bool deleted,
            const Value& resource_version = {});
  void take_reply(const WriteOutcome& outcome, const OpenWrite& sent, WriteFinished& finished);
  void send_event(const TaskId& task, const Value& object, const Value& event);
  void bury(const Value& uid, Seq seq);

  Recorder& recorder_;
  std::unordered_map<Source, List, SourceHash> lists_;
  std::unordered_map<Source, Seq, SourceHash> watched_since_;  // When each source's last whole list began.

  // Recently deleted UIDs and when, so that a late event or reply cannot bring one back.
  std::unordered_map<Value, Seq, ValueHash> graves_;
  std::deque<Value> grave_order_;

  Rivals rivals_;
  EventAggregator aggregator_;
  std::vector<EventRequest> events_;
};

}  // namespace reckon
