#include "replay/serve/served_history.h"

#include "replay/report/page_data.h"

namespace reckon {
namespace {

constexpr Seq kLongestShortHistory = 250'000;

}  // namespace

Result<ServedHistory> ServedHistory::open(History history, Masking of_secrets) {
  ServedHistory served(std::move(history), std::move(of_secrets));
  RECKON_TRY(served.read_new_records());
  return served;
}

Result<void> ServedHistory::reopen(History history, bool is_appended) {
  // An import into a data directory writes its log anew.
  const Result<Moment> then = history.at({last_seq_, {}}, {});
  if (!is_appended || !then || then->seq() != last_seq_ || then->time() != last_time_) {
    last_seq_ = 0;
    ++numbering_;
  }
  history_ = std::move(history);
  return read_new_records();
}

Result<void> ServedHistory::read_new_records() {
  const Result<Moment> last = history_.at({}, {});
  RECKON_TRY(last);
  if (of_secrets_(EngineSettings()).hides() && last->seq() > last_seq_) {
    if (history_.is_indexed() && last->seq() > history_.first_seq() + kLongestShortHistory)
      needs_no_more_survey_ = false;
    RECKON_TRY(survey_.read(history_, {{last_seq_ + 1, {}}, {}},
                            needs_no_more_survey_ ? everything() : Scopes{Key(type_of(kSecret), {}, "")}));
  }
  last_seq_ = last->seq();
  last_time_ = last->time();
  return {};
}

Result<Masking> ServedHistory::masking_for(const Period& period, const Scopes& scopes) {
  if (needs_no_more_survey_) return masking();
  RECKON_TRY(survey_.read(history_, period, scopes));
  const Result<Moment> last = history_.at(period.to, scopes);
  RECKON_TRY(last);
  return masking_for(*last);
}

Masking ServedHistory::masking_for(const Moment& moment) {
  if (!needs_no_more_survey_) survey_.read(moment);
  return masking();
}

Masking ServedHistory::masking() { return masking_for_others(history_, of_secrets_, survey_.search()); }

}  // namespace reckon
