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
    surveyed_ = {};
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

Result<Masking> ServedHistory::masking_for(Seq first, Seq last, const Scopes& scopes) {
  const bool goes_on = surveyed_.second != 0 && first >= surveyed_.first && first <= surveyed_.second + 1;
  if (needs_no_more_survey_ || (goes_on && last <= surveyed_.second)) return masking();
  RECKON_TRY(survey_.read(history_, {{goes_on ? surveyed_.second + 1 : first, {}}, {last, {}}}, scopes));
  if (scopes == everything()) {
    surveyed_ = {goes_on ? surveyed_.first : first, last};
    return masking();
  }
  // The scopes may have objects and no records.
  const Result<Moment> end = history_.at({last, {}}, scopes);
  RECKON_TRY(end);
  return masking_for(*end);
}

Masking ServedHistory::masking_for(const Moment& moment) {
  if (!needs_no_more_survey_) survey_.read(moment);
  return masking();
}

Masking ServedHistory::masking() { return masking_for_others(history_, of_secrets_, survey_.search()); }

}  // namespace reckon
