#pragma once

#include <cstdint>
#include <utility>

#include "replay/credentials/credentials.h"
#include "replay/query/timeline.h"

namespace reckon {

// A history that a server keeps open, and what must be masked in its answers.
class ServedHistory {
 public:
  static Result<ServedHistory> open(History history, Masking of_secrets);

  // Takes the same source, opened again. Unless `is_appended`, its records may have new numbers.
  Result<void> reopen(History history, bool is_appended);

  History& history() { return history_; }
  Seq last_seq() const { return last_seq_; }

  // It counts up when records may have new numbers.
  uint64_t numbering() const { return numbering_; }

  // For an answer about these records, or about this moment. A short history is searched for credentials whole. Of a
  // long one, that is done for all Secrets, and for what has been asked about.
  Result<Masking> masking_for(Seq first, Seq last, const Scopes& scopes);
  Masking masking_for(const Moment& moment);

 private:
  ServedHistory(History history, Masking of_secrets)
      : history_(std::move(history)), of_secrets_(std::move(of_secrets)) {}
  Result<void> read_new_records();
  Masking masking();

  History history_;
  Masking of_secrets_;
  CredentialSurvey survey_;
  bool needs_no_more_survey_ = true;
  std::pair<Seq, Seq> surveyed_;  // The latest run of records that was searched whole.
  Seq last_seq_ = 0;
  Time last_time_ = 0;
  uint64_t numbering_ = 0;
};

}  // namespace reckon
