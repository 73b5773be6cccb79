// Causes as JSON and as text. The keys are public: docs/causes.md lists them.
#pragma once

#include "replay/cause/causes.h"
#include "replay/output/terminal.h"

namespace reckon::diagnosis {

// Masked.
Value root_change_value(const Change& change, const Redactor& redactor);
Value cause_value(const RootCause& cause, const Redactor& redactor, std::string_view connection);

// "alice changed ConfigMap shop/api /data/SIZE from 1 to 2", from either of those. It is not yet printable.
std::string change_sentence(const Value& change, size_t longest_value = 60);

}  // namespace reckon::diagnosis
