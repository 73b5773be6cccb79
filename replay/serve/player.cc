#include "replay/serve/player.h"

#include <algorithm>

namespace reckon {
namespace {

constexpr Seq kRecordsReadAhead = 20'000;

}  // namespace

Result<void> Player::jump_to(const When& when) {
  const Result<Moment> moment = served_.history().at(when, everything());
  RECKON_TRY(moment);
  api_.show(*moment, served_.masking_for(*moment)(moment->settings()));
  steps_.clear();
  seq_ = moment->seq();
  time_ = moment->time();
  numbering_ = served_.numbering();
  return {};
}

Result<bool> Player::play_until(Time time) {
  if (numbering_ != served_.numbering() || seq_ + 1 < served_.history().first_seq()) {
    RECKON_TRY(jump_to(time == INT64_MAX ? When() : When{{}, time}));
    return false;
  }
  if (steps_.empty() && seq_ < served_.last_seq()) RECKON_TRY(read_ahead());
  for (; !steps_.empty() && steps_.front().time <= time; steps_.pop_front()) {
    api_.set_time(steps_.front().time);
    api_.set(steps_.front().key, steps_.front().masked, settings_);
  }
  api_.set_time(std::min(time, time_));
  return steps_.empty() && seq_ < served_.last_seq();
}

Result<void> Player::read_ahead() {
  const Seq last = std::min(seq_ + kRecordsReadAhead, served_.last_seq());
  const Period period{{seq_ + 1, {}}, {last, {}}};
  const Result<Masking> masking = served_.masking_for(seq_ + 1, last, everything());
  RECKON_TRY(masking);
  Redactors redactors(*masking);
  const Result<Moment> end = served_.history().scan_all(period, [&](const Record& record, const Moment& before) {
    const Redactor& redactor = redactors.of(record, before);
    if (const auto* seen = record.as<ObjectSeen>())
      steps_.push_back({record.time, seen->key, redactor.object(seen->key, seen->object)});
    // An import also moves an object from one API version to another.
    const auto* gone = record.as<ObjectGone>();
    if (gone != nullptr && (before.ends_object(*gone) || gone->origin == Origin::kImport))
      steps_.push_back({record.time, gone->key, {}});
    seq_ = record.seq;
    time_ = record.time;
    return true;
  });
  RECKON_TRY(end);
  settings_ = end->settings();
  return {};
}

}  // namespace reckon
