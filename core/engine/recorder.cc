#include "core/engine/recorder.h"

namespace reckon {

void Recorder::begin_turn(Time now) {
  now_ = now;
  turn_marked_ = false;
}

void Recorder::mark_turn() {
  if (!std::exchange(turn_marked_, true)) append(TurnBegan{now_});
}

void Recorder::commit(RecordBody body) {
  mark_turn();
  append(std::move(body));
}

void Recorder::append(RecordBody body) {
  const Record record{state_.last_seq() + 1, now_, std::move(body)};
  journal_->append(record, state_);
  state_.apply(record);
}

}  // namespace reckon
