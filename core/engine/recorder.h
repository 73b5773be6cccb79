#pragma once

#include "core/state/state.h"

namespace reckon {

// Where records go. `before` is the state that the record is about to change.
class Journal {
 public:
  virtual ~Journal() = default;
  virtual void append(const Record& record, const State& before) = 0;
};

// Numbers records, and hands each to the journal and then to the state. Nothing else changes a live state.
class Recorder {
 public:
  Recorder(State state, Journal& journal) : state_(std::move(state)), journal_(&journal), now_(state_.now()) {}

  // A turn that commits nothing leaves no record.
  void begin_turn(Time now);
  void commit(RecordBody body);

  const State& state() const { return state_; }
  Time now() const { return now_; }

  // Writes the turn's record, if that is still to do, so that the state has the turn's time.
  void mark_turn();

 private:
  void append(RecordBody body);

  State state_;
  Journal* journal_;
  Time now_;
  bool turn_marked_ = true;
};

}  // namespace reckon
