// Records as the page reads them. page/data.js gives the types.
#pragma once

#include <unordered_map>
#include <vector>

#include "replay/cause/references.h"
#include "replay/query/timeline.h"

namespace reckon {

// A key without its API version. Absent for an absent key.
Value subject_value(const Key& key);

// Makes rows, masked.
class RowMaker {
 public:
  RowMaker(History& history, diagnosis::References& references) : history_(history), references_(references) {}

  // One for each of the record's events that is wanted. A version that makes no event has a row without one.
  using Wanted = FunctionRef<bool(const TimelineEntry&)>;
  std::vector<Value> rows_of(const Record& record, const Moment& before, const Redactor& redactor, Wanted wanted);

  // {subject, state, object}, for an object that is masked already, or absent if it went.
  Value version_row(const Key& key, const Value& object);

 private:
  struct Known {
    Value subject;
    Value spec;
    Value references;
  };

  Value event_row(TimelineEntry entry, const Record& record, const Moment& before, const Version* version,
                  const Redactor& redactor);
  Value decision_value(const PastDecision& made, const Redactor& redactor);
  Value state_of(const Key& key, const Value& object);
  Known& known(const Key& key);

  History& history_;
  diagnosis::References& references_;
  std::unordered_map<Key, Known, KeyHash> known_;
};

}  // namespace reckon
