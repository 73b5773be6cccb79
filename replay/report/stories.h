// Findings as the page tells them. page/data.js gives the types.
#pragma once

#include <vector>

#include "core/redact/redact.h"

namespace reckon {

// From one of diagnose()'s findings: its steps from the cause to the symptom, and what else there is to say.
Value story_of(const Value& finding, const Redactor& redactor);

struct Mention {
  Key key;
  Seq seq = 0;  // Of the change, if it is one that a record shows.
};

// The objects that a finding's story names.
std::vector<Mention> mentions_in(const Value& finding);

}  // namespace reckon
