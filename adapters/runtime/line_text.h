// Texts for log lines, which are passed on freely: they name objects and paths, and never values.
#pragma once

#include <string>

#include "core/engine/input.h"
#include "core/redact/redact.h"
#include "core/state/state.h"

namespace reckon {

// [{field, change}], where a change is "add", "remove" or "replace".
Value changed_paths(const Write& write, const Value& before, const Redactor& redactor);

// The code, who refused, and the fields at fault. The server's sentences may quote anything, so none is used.
std::string failure_without_values(const WriteOutcome& outcome);

// The decision's error, less the server's refusals, all that is in quotes, and the strings of the objects that it read.
std::string error_without_values(const Decision& decision, const State& state);

}  // namespace reckon
