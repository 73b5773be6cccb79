// Finds trouble in a history. docs/history.md gives the rules and the keys of a finding.
#pragma once

#include <string>
#include <vector>

#include "replay/query/object_query.h"
#include "replay/query/timeline.h"

namespace reckon {

struct DiagnoseOptions {
  Period period = {};
  ObjectQuery query = {};
  std::string source = "SOURCE";  // As the next command should spell it.
  Duration stuck_after = 5 * kMinute;

  // A quiet cluster adds no records, so a deletion's age counts up to this time if the period has no end.
  Time now = 0;

  std::string program = "reckon";
  std::string connection = {};  // The flags that lead kubectl to a live cluster, each after a space.

  Seq earliest = 0;  // No cause is looked for before this record, which must not be later than `period.from`.
};

// An array of findings, masked.
Result<Value> diagnose(History& history, const DiagnoseOptions& options, const Masking& masking);

std::string display_findings(const Value& findings, const Palette& palette);

}  // namespace reckon
